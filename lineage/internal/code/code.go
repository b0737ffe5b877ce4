// Package code reads lineage from programs and notebooks. SQL that is given to sql(...) or stands
// in a SQL cell is resolved. Any other string that names a table makes the file a possible user.
package code

import (
	"context"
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

type language int

const (
	// other is searched as a whole, since its strings are not told from the rest.
	other language = iota
	python
	jvm
	sql
	markdown
)

var otherExtensions = []string{".r", ".rmd", ".sh", ".bash", ".js", ".ts", ".go", ".rb", ".rs", ".cs", ".groovy", ".zpln", ".lkml",
	".zsh", ".ksh", ".ps1", ".bat", ".php", ".pl", ".jl", ".jsx", ".tsx", ".mjs", ".qmd"}

func languageOf(name string) language {
	switch strings.ToLower(name) {
	case "py", "python", "python3", "pyspark":
		return python
	case "scala", "sc", "java", "kt", "kts", "kotlin":
		return jvm
	case "sql", "sparksql":
		return sql
	case "md", "md-sandbox", "markdown", "html":
		return markdown
	}
	return other
}

const notFollowed = "the code names it, and lakeplan follows only SQL"

func (s source) Read(f *gather.File) (bool, error) {
	lang := languageOf(strings.TrimPrefix(f.Ext, "."))
	isCode := lang == python || lang == jvm || f.Ext == ".ipynb" || slices.Contains(otherExtensions, f.Ext) || f.Ext == "" && strings.HasPrefix(f.Head, "#!")
	if !isCode && (lang != sql || !isNotebookSource(f.Head)) {
		return false, nil
	}
	read := f.Document
	if f.Ext == ".ipynb" { // which holds its pictures too
		read = f.Text
	}
	text, err := read()
	if err != nil {
		return true, err
	}
	p := program{script: s.set.File(f, "code", text), schemas: map[string]bool{}}
	switch {
	case strings.TrimSpace(text) == "":
	case f.Ext == ".ipynb":
		err = p.jupyter(f.Path, text)
	case isNotebookSource(text):
		p.databricks(text, lang)
	case !isGenerated(f.Head):
		p.cell(sqluse.Plain(text), lang)
	}
	p.finish(text, lang)
	p.script.Streaming = strings.Contains(text, "readStream")
	s.set.Add(p.script)
	return true, err
}

// isGenerated reports whether the comments at the top mark a job that lakeplan wrote.
func isGenerated(head string) bool {
	for line := range strings.Lines(head) {
		if !strings.HasPrefix(line, "#") {
			break
		}
		if sqluse.IsOwnMark(line) {
			return true
		}
	}
	return false
}

// Report has nothing to add: the set reports for all SQL.
func (source) Report(context.Context, *gather.Targets) error { return nil }

// program gathers the SQL and the other strings of one file.
type program struct {
	script *sqluse.Script
	// unnamed is where the program first opens a table, or runs SQL, that comes from elsewhere.
	unnamed *sqluse.Text
	// quoted are its strings that are not run as SQL.
	quoted []string
	// schemas are the statements and calls that set its default schema.
	schemas map[string]bool
}

// finish adds the doubts that need the whole file.
func (p *program) finish(text string, lang language) {
	// Which of several runs last is not known, so a bare name may be in any schema.
	if len(p.schemas) > 1 {
		p.script.Parts = slices.DeleteFunc(p.script.Parts, func(part sqluse.Text) bool { return p.schemas[part.SQL] })
	}
	if p.unnamed != nil && len(p.quoted) > 0 {
		var b sqluse.Builder
		b.Add(strings.Join(p.quoted, ","), p.unnamed.Origin(0))
		p.script.Opaque = append(p.script.Opaque, sqluse.Opaque{Text: b.Text(sqluse.Plain(text)), FieldsOf: []lakeschema.Path{{sqluse.Hole}},
			Reason: "the code names the field, and gets its table or SQL from elsewhere"})
	}
	if lang == python && strings.Contains(text, "# %%") {
		for _, span := range jupytextSQL().FindAllStringIndex(text, -1) {
			p.opaque(sqluse.Plain(text).Slice(span[0], span[1]))
		}
	}
}

var (
	ownStatement = input.Pattern(`^[^;']*/\* ` + lakeschema.OwnSQL + ` \*/[^;]*;?\s*$`)
	// noName finds comment lines and escaped blanks, and the paths of Windows, in which \t is none.
	noName = input.Pattern(`(?m)^[ \t]*(?:#|//) .*|\b[A-Za-z]:\\[^\n"']*|\\[nt]`)
	// notAPath tells C:\new\tables from "plan B:\nselect ...".
	notAPath      = input.Pattern(`(?i)(?:\s|\\[nt])(?:from|join|into|update|table)(?:\s|\\[nt])`)
	escapedBlanks = strings.NewReplacer(`\n`, "  ", `\t`, "  ")
)

func (p *program) opaque(text sqluse.Text) {
	if p.quoted = append(p.quoted, text.SQL); !ownStatement().MatchString(text.SQL) {
		p.script.Opaque = append(p.script.Opaque, sqluse.Opaque{Text: text, Reason: notFollowed})
	}
}

func (p *program) cell(text sqluse.Text, lang language) {
	switch lang {
	case sql:
		p.script.Parts = append(p.script.Parts, text)
	case python, jvm:
		if len(text.SQL) > sqluse.MaxScript || !p.literals(text, lang) {
			p.cell(text, other)
		}
	case other:
		if len(text.SQL) <= sqluse.MaxScript { // the set reads no more
			text.SQL = noName().ReplaceAllStringFunc(text.SQL, blankUnlessSQL)
		}
		p.script.Opaque = append(p.script.Opaque, sqluse.Opaque{Text: text, Reason: notFollowed, Program: true})
	}
}

func blankUnlessSQL(text string) string {
	switch onDrive := strings.HasPrefix(text[1:], `:\`); {
	case onDrive && notAPath().MatchString(text):
		return escapedBlanks.Replace(text)
	case onDrive, sqluse.StartsAsSQL(strings.TrimLeft(text, " \t#/")):
		return text
	}
	return strings.Repeat(" ", len(text))
}
