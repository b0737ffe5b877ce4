package config

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"lakeplan/internal/intents"
	"lakeplan/internal/language"
	"lakeplan/lineage/sources"
)

func TestTheManualsExamplesParse(t *testing.T) {
	page, err := os.ReadFile("../../docs/configuration.md")
	if err != nil {
		t.Fatal(err)
	}
	examples := regexp.MustCompile("(?s)```yaml\\s+(.*?)```").FindAllSubmatch(page, -1)
	if len(examples) == 0 {
		t.Fatal("the page has no examples")
	}
	for _, example := range examples {
		data := example[1]
		switch key, _, _ := strings.Cut(string(data), ":"); key {
		case "apiVersion":
			_, err = language.Parse(key, data, language.Options{})
		case "intents":
			_, err = intents.Parse(key, data)
		case "consumers":
			file := filepath.Join(t.TempDir(), "consumers.yaml")
			written := os.WriteFile(file, data, 0o600)
			_, err = sources.Load(t.Context(), []string{file}, nil, sources.Options{})
			err = errors.Join(written, err)
		default:
			_, err = Parse(key, data, "", nil)
		}
		if err != nil {
			t.Error(err)
		}
	}
	for _, key := range policyKeys {
		if !strings.Contains(string(page), "`"+key+"`") {
			t.Errorf("the page lacks the policy key %s", key)
		}
	}
}
