package scaffold

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"lakeplan/internal/config"
	"lakeplan/internal/input"
	"lakeplan/internal/project"
	"lakeplan/lakeschema"
)

func configText(opts Options, existing *config.Config, tables []*Table) (string, error) {
	var b strings.Builder
	if existing.File != "" {
		text, err := input.ReadFile(existing.File)
		if err != nil {
			return "", err
		}
		b.WriteString(strings.TrimRight(text, "\n") + "\n\n")
	}
	b.WriteString("# Paths are relative to this file. A table's name is the one to use in SQL: check each.\n")
	for _, setting := range [][2]string{
		{"engine", "engine: " + input.Quote(cmp.Or(opts.Engine, "spark"))},
		{"catalog", "# The engine's catalog, if the tables are not in its default one.\n# catalog: lake"},
		{"lineage", "# Until lineage shows who reads a table, none of its fields can be dropped.\n" +
			"# List folders of SQL or code, dbt's target/manifest.json, OpenLineage events or a consumers.yaml.\n# lineage: [queries/]"},
		{"policy", "policy: {cooldown: 30d, order: append}"},
	} {
		if existing.Keys[setting[0]].Line == 0 {
			b.WriteString(setting[1] + "\n")
		}
	}
	warehouses := make([]string, len(opts.Warehouses))
	for i, pattern := range opts.Warehouses {
		warehouses[i] = seenFrom(opts.Dir, pattern)
	}
	fmt.Fprintf(&b, "warehouses: %s\n", input.QuoteList(warehouses))
	b.WriteString("# A dangerous change needs an intent. `lakeplan plan` prints it; list it under intents, in its table's entry.\ntables:\n")
	for _, t := range tables {
		fmt.Fprintf(&b, "  - name: %s\n    from: %s\n    to: %s\n",
			input.Quote(config.Literal(t.Name)), input.Quote(seenFrom(opts.Dir, t.Location)), input.Quote(t.File))
	}
	if existing.File != "" {
		if c, err := config.Parse(existing.File, []byte(b.String()), "", os.LookupEnv); err != nil || len(c.Tables) != len(tables) {
			return "", &lakeschema.InputError{Pos: lakeschema.Position{File: existing.File}, Problem: "tables cannot be added at the end of this file, and nothing was written",
				Remedy: "start each of its top keys on a line of its own"}
		}
	}
	return b.String(), nil
}

// seenFrom returns how a config in dir spells path. One that is absolute or remote stays so.
func seenFrom(dir, path string) string {
	if !filepath.IsAbs(path) && !project.Remote(path) && !strings.HasPrefix(path, "file:/") {
		base, _ := filepath.Abs(dir)
		path, _ = filepath.Abs(path)
		if relative, err := filepath.Rel(base, path); err == nil {
			path = relative
		}
	}
	return config.Literal(filepath.ToSlash(path))
}
