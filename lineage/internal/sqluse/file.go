package sqluse

import (
	"path/filepath"
	"strings"
	"sync"

	"lakeplan/internal/input"
	"lakeplan/internal/sqlsyntax"
	"lakeplan/lakeschema"
	"lakeplan/lineage/internal/gather"
)

var setting = input.Pattern(`(?i)^(?:--|#|//|/\*)\s*(owner|dialect)\s*:\s*(.*?)\s*(?:\*/)?$`)

// File counts a file and returns a script for it, with no parts yet. The consumer is the file's path
// under its root. Comments at the top may give "owner:" and "dialect:".
func (s *Set) File(f *gather.File, kind, text string) *Script {
	script := &Script{Consumer: filepath.Base(f.Path), Origin: s.Origin(f.Root, kind), Locate: inFile(f.Path, text)}
	script.Origin.Files++
	if rel, ok := strings.CutPrefix(f.Path, f.Root+string(filepath.Separator)); ok {
		script.Consumer = filepath.ToSlash(rel)
	} else if rel, err := filepath.Rel(f.Root, f.Path); err == nil && rel != "." {
		script.Consumer = filepath.ToSlash(rel)
	}
	// One name in "ready" must not stand for two files.
	if s.consumers[script.Consumer] {
		script.Consumer = filepath.ToSlash(f.Path)
	}
	s.consumers[script.Consumer] = true
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" && !strings.ContainsAny(line[:1], "-#/") {
			break
		}
		switch m := setting().FindStringSubmatch(line); {
		case m == nil:
		case strings.EqualFold(m[1], "owner"):
			script.Owner = m[2]
		case Family(m[2]) != "":
			script.Dialect, script.Stated = m[2], true
		}
	}
	return script
}

func inFile(path, text string) func(int) lakeschema.Position {
	if len(text) <= 1024 { // too short to repay an index
		return func(offset int) lakeschema.Position { return input.Position(path, text, offset) }
	}
	lines := sync.OnceValue(func() *sqlsyntax.Lines { return sqlsyntax.NewLines(text) })
	return func(offset int) lakeschema.Position {
		line, column := lines().Position(offset)
		return lakeschema.Position{File: path, Line: line, Column: column}
	}
}

// At returns a Script.Locate that gives one position for every offset.
func At(pos lakeschema.Position) func(int) lakeschema.Position {
	return func(int) lakeschema.Position { return pos }
}
