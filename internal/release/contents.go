package main

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

const (
	mainPackage = "./cmd/lakeplan"
	// This tag of Google's storage client leaves out its gRPC service mesh. lakeplan reaches GCS by HTTP.
	tags = "-tags=disable_grpc_modules"
)

// file is one entry of an archive. Its name has slashes.
type file struct {
	name string
	mode fs.FileMode
	data []byte
}

// contents returns what an archive holds: the binary, others' licences, and the manual.
func (r release) contents(program string, env []string) ([]file, error) {
	binary, err := r.build(env)
	if err != nil {
		return nil, err
	}
	licences, err := licences(env)
	if err != nil {
		return nil, err
	}
	files := []file{{program, 0o755, binary}, {"THIRD_PARTY.txt", 0o644, licences}}
	tracked, err := output(nil, "git", "ls-files", "-z", "--", "README.md", "LICENSE*", "NOTICE*", "docs")
	if err != nil {
		return nil, err
	}
	for name := range strings.FieldsFuncSeq(tracked, func(r rune) bool { return r == 0 }) {
		data, err := os.ReadFile(name)
		if err != nil {
			return nil, err
		}
		files = append(files, file{name, 0o644, data})
	}
	return files, nil
}

func (r release) build(env []string) ([]byte, error) {
	dir, err := os.MkdirTemp("", "lakeplan-release-")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	binary := filepath.Join(dir, "lakeplan")
	_, err = output(env, "go", "build", tags, fmt.Sprintf("-trimpath=%t", r.trimpath), "-buildvcs=false",
		"-ldflags=-s -w -X lakeplan/internal/cli.releaseVersion="+r.version, "-o", binary, mainPackage)
	if err != nil {
		return nil, err
	}
	return os.ReadFile(binary)
}

var licenceName = regexp.MustCompile(`(?i)^(licen[cs]e|copying|notice|patents)`)

// licences joins the licence and notice files of Go and of every module in the binary. Most of them
// demand that their text goes with it.
func licences(env []string) ([]byte, error) {
	const format = "{{with .Module}}{{if not (or .Main .Replace)}}{{.Path}} {{.Version}}\t{{.Dir}}{{end}}{{end}}"
	listed, err := output(env, "go", "list", tags, "-deps", "-f", format, mainPackage)
	if err != nil {
		return nil, err
	}
	goRoot, err := output(nil, "go", "env", "GOROOT")
	if err != nil {
		return nil, err
	}
	modules := slices.Sorted(strings.FieldsFuncSeq("Go\t"+goRoot+"\n"+listed, func(r rune) bool { return r == '\n' }))
	text := []byte("The lakeplan binary holds code of the following projects, under their own licences.\n")
	for _, module := range slices.Compact(modules) {
		name, dir, _ := strings.Cut(module, "\t")
		entries, err := os.ReadDir(dir)
		if err != nil {
			return nil, err
		}
		entries = slices.DeleteFunc(entries, func(e fs.DirEntry) bool { return e.IsDir() || !licenceName.MatchString(e.Name()) })
		if len(entries) == 0 {
			text = fmt.Appendf(text, "\n==== %s comes with no licence file\n", name)
		}
		for _, entry := range entries {
			licence, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			text = fmt.Appendf(text, "\n==== %s: %s\n\n%s", name, entry.Name(), licence)
		}
	}
	return text, nil
}
