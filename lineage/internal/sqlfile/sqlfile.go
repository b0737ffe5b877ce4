// Package sqlfile reads lineage from files of SQL, which may hold Jinja and ${var} placeholders.
package sqlfile

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
	"lakeplan/lineage/internal/gather"
	"lakeplan/lineage/internal/sqluse"
)

// New returns the source, which queues what it reads in set.
func New(set *sqluse.Set) gather.Source { return source{set} }

type source struct{ set *sqluse.Set }

var (
	extensions = []string{"sql", "hql", "hiveql", "ddl", "dml", "sqlx", "sparksql", "trino", "presto", "athena", "mysql", "psql", "pgsql", "tsql", "bqsql"}
	wrappers   = []string{"j2", "jinja", "jinja2", "tpl", "tmpl", "template", "gz"}
	// definition is anchored, and a declaration ends with the text, so that no opener that lacks its closer is searched from twice.
	definition    = input.Pattern(`(?s)^(?:\{%-?\s*(?:macro|test|materialization)\s.*?\{%-?\s*end(?:macro|test|materialization)\s*-?%\}|\{#.*?#\}|--[^\n]*|/\*.*?\*/)`)
	declaration   = input.Pattern(`(?s)\{%-?\s*(?:(?:macro|test)\s.*?(?:%\}|$)|(?:set|for)\s+\w+)`)
	tableVariable = input.Pattern(`(?i)\b(?:from|join|into)\s+\{\{-?\s*(\w+)`)
	dbtModel      = input.Pattern(`\{\{-?\s*(?:ref|source|config)\s*\(`)
)

func (s source) Read(f *gather.File) (bool, error) {
	name := strings.Split(filepath.Base(f.Path), ".")
	for len(name) > 1 && slices.Contains(wrappers, strings.ToLower(name[len(name)-1])) {
		name = name[:len(name)-1]
	}
	known := len(name) > 1 && slices.Contains(extensions, strings.ToLower(name[len(name)-1]))
	if !known && (f.Ext == ".md" && f.Path != f.Root || !sqluse.StartsAsSQL(f.Head)) {
		return false, nil
	}
	text, err := f.Document()
	if err != nil {
		return true, err
	}
	script := s.set.File(f, "sql", text)
	script.Parts = []sqluse.Text{sqluse.Plain(text)}
	for _, part := range name[1:] { // daily.trino.sql
		if !script.Stated && sqluse.Family(part) != "" {
			script.Dialect, script.Stated = part, true
		}
	}
	if len(text) > sqluse.MaxScript { // the set will not read it
		s.set.Add(script)
		return true, nil
	}
	script.Macros = isMacros(text)
	if strings.Contains(text, "{{") && dbtModel().MatchString(text) {
		script.Defines = lakeschema.Path{name[0]}
		script.Ref = func(function string, _ []string) string {
			if function == "this" {
				return sqluse.Hole + "." + script.Defines.String()
			}
			return ""
		}
	}
	s.set.Add(script)
	return true, nil
}

// isMacros reports whether text only defines macros, which get all their tables from their callers.
func isMacros(text string) bool {
	if !strings.Contains(text, "{%") || strings.Contains(text, "var(") {
		return false
	}
	for rest := strings.TrimSpace(text); rest != ""; {
		found := definition().FindString(rest)
		if found == "" {
			return false
		}
		rest = strings.TrimSpace(rest[len(found):])
	}
	declared := strings.FieldsFunc(strings.Join(declaration().FindAllString(text, -1), " "), func(r rune) bool { return strings.ContainsRune(" \t\n(),=", r) })
	return !slices.ContainsFunc(tableVariable().FindAllStringSubmatch(text, -1), func(m []string) bool { return !slices.Contains(declared, m[1]) })
}

// Report has nothing to add: the set reports for all SQL.
func (source) Report(context.Context, *gather.Targets) error { return nil }
