package code

import (
	"encoding/json"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/lineage/internal/sqluse"
)

var (
	cellMagic = input.Pattern(`^\s*(%%?)([\w-]+)`)
	// Some kernels let comments, or other magics, stand above the one that starts SQL.
	laterSQL = input.Pattern(`\n%%?sql[ \t]*\n`)
	// jupytextSQL is a SQL cell of a notebook that is kept as a script.
	jupytextSQL = input.Pattern(`(?m)^# %%(?:sql\b|.*language="sql").*(?:\n#.*)*`)
)

// notebookCell reads a cell in the notebook's language, unless a magic names another.
func (p *program) notebookCell(text sqluse.Text, lang language) {
	if at := laterSQL().FindStringIndex(text.SQL); at != nil && lang != sql && !strings.HasPrefix(strings.TrimSpace(text.SQL), "%md") {
		p.notebookCell(text.Slice(0, at[0]), lang)
		text = text.Slice(at[0]+1, len(text.SQL))
	}
	if m := cellMagic().FindStringSubmatch(text.SQL); m != nil {
		start := len(m[0])
		if m[1] == "%%" && strings.HasPrefix(text.SQL[start:], " -") { // its options, and perhaps more
			end := start + until(text.SQL[start:], "\n")
			p.opaque(text.Slice(start, end))
			start = end
		}
		text, lang = text.Slice(start, len(text.SQL)), languageOf(m[2])
	} else if sqluse.StartsAsSQL(text.SQL) { // the notebook may not say that it is SQL
		lang = sql
	}
	p.cell(text, lang)
}

func (p *program) jupyter(path, text string) error {
	var notebook struct {
		Cells []struct {
			Type   string          `json:"cell_type"`
			Source json.RawMessage `json:"source"`
		} `json:"cells"`
		Metadata struct {
			Kernel struct {
				Language string `json:"language"`
			} `json:"kernelspec"`
			Info struct {
				Name string `json:"name"`
			} `json:"language_info"`
		} `json:"metadata"`
	}
	if err := input.JSON(path, text, &notebook); err != nil {
		return err
	}
	if notebook.Cells == nil { // an older format
		p.cell(sqluse.Plain(text), other)
	}
	lang := python
	for _, name := range []string{notebook.Metadata.Info.Name, notebook.Metadata.Kernel.Language} {
		if name != "" {
			lang = languageOf(name)
		}
	}
	at := 0
	for _, cell := range notebook.Cells {
		raw := string(cell.Source)
		at += max(strings.Index(text[at:], raw), 0)
		if cell.Type == "code" {
			var b sqluse.Builder
			for _, t := range lex(raw, jvm) { // a string, or a list of them
				var line string
				if t.kind == literal && json.Unmarshal([]byte(`"`+t.text+`"`), &line) == nil {
					b.Add(strings.ReplaceAll(line, "\r\n", "\n"), at+t.pos)
				}
			}
			p.notebookCell(b.Text(sqluse.Plain(text)), lang)
		}
		at = min(at+len(raw), len(text))
	}
	return nil
}

var databricksLine = input.Pattern(`^(?:#|--|//) (?:MAGIC ?|(COMMAND -+|DBTITLE .*|(?:CELL|METADATA|MARKDOWN) \*+|\w+ notebook source)\s*$)`)

// isNotebookSource reports whether text is a notebook as Databricks or Fabric exports it.
func isNotebookSource(text string) bool {
	if !strings.Contains(text, "Databricks notebook") && !strings.Contains(text, "MAGIC %") && !strings.Contains(text, "COMMAND ---") && !strings.Contains(text, "CELL ***") {
		return false
	}
	for line := range strings.Lines(text) {
		if databricksLine().MatchString(line) {
			return true
		}
	}
	return false
}

// databricks reads a notebook that was exported as source, where other languages stand in comments.
func (p *program) databricks(text string, lang language) {
	b, at := new(sqluse.Builder), 0
	for line := range strings.Lines(text) {
		switch m := databricksLine().FindStringSubmatch(line); {
		case m == nil:
			b.Add(line, at)
		case m[1] == "":
			b.Add(line[len(m[0]):], at+len(m[0]))
		default:
			p.notebookCell(b.Text(sqluse.Plain(text)), lang)
			b = new(sqluse.Builder)
		}
		at += len(line)
	}
	p.notebookCell(b.Text(sqluse.Plain(text)), lang)
}
