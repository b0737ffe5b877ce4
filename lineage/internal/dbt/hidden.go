package dbt

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
	"lakeplan/lineage/internal/sqluse"
)

var (
	plainCalls = input.Pattern(`\{\{-?\s*(?:ref|source)\([^()]*\)\s*-?\}\}|\b(?:ref|source)\([^()]*\)`)
	dottedName = input.Pattern(`[\pL_][\pL\pM\d_]*(?:\.[\pL_][\pL\pM\d_]*)*`)
	quoted     = input.Pattern(`['"]([^'"\\]+)\\?['"]`)
	inQuotes   = input.Pattern("`[^`\\n]*`|'[^'\\n]*'|\"[^\"\\n]*\"")
	runsSQL    = input.Pattern(`\b(?:run_query|statement)\s*\(`)
)

// notCompiled doubts the fields that a model's template names and its compiled SQL does not: in a
// branch that was not taken, as is_incremental() on a first run, or in a query that a macro runs.
func notCompiled(raw, compiled string, tables []lakeschema.Path) []sqluse.Opaque {
	if len(tables) == 0 || !strings.Contains(raw, "{%") && !strings.Contains(raw, "{{") {
		return nil
	}
	shown := map[string]bool{}
	compiled = uncommented(compiled)
	for _, name := range oddNames(compiled) {
		shown[strings.ToLower(name)] = true
	}
	for _, name := range dottedName().FindAllString(compiled, -1) {
		const mostQualifiers = 32
		rest, more := strings.ToLower(name), true
		for n := 0; more && n <= mostQualifiers; n++ {
			shown[rest] = true
			_, rest, more = strings.Cut(rest, ".")
		}
	}
	// A name that ends in a dot goes on in a placeholder, which compiling has filled.
	raw = plainCalls().ReplaceAllString(uncommented(raw), " ")
	names := slices.DeleteFunc(oddNames(raw), func(name string) bool { return shown[strings.ToLower(name)] })
	for _, span := range dottedName().FindAllStringIndex(raw, -1) {
		if name := raw[span[0]:span[1]]; !shown[strings.ToLower(name)] && !strings.HasPrefix(raw[span[1]:], ".") {
			names = append(names, name)
		}
	}
	if names == nil {
		return nil
	}
	return []sqluse.Opaque{{Text: sqluse.Plain(strings.Join(names, ",")), FieldsOf: tables, Reason: "its template names the field in a part that was not compiled"}}
}

// oddNames returns the quoted texts that may be names of more than one word, as `order date` is.
func oddNames(text string) (names []string) {
	for _, quoted := range inQuotes().FindAllString(text, -1) {
		if name := quoted[1 : len(quoted)-1]; dottedName().FindString(name) != name && !strings.Contains(name, "{") {
			names = append(names, name)
		}
	}
	return names
}

// uncommented returns a model's text with a blank for each comment of SQL or Jinja. A comment that is
// never closed stays, and so does what only looks like one in a string, such as '--' or 's3://a/*'.
func uncommented(text string) string {
	// A closer that is not found is not looked for again.
	closers := map[string]string{"--": "\n", "/*": "*/", "{#": "#}"}
	var kept strings.Builder
	for text += "\n"; ; {
		at := strings.IndexAny(text, `-/{'"`)
		if at < 0 {
			return kept.String() + text
		}
		opener, end := text[at:at+2], at+1
		if closer := closers[opener]; closer != "" {
			if _, after, closed := strings.Cut(text[at+2:], closer); closed {
				kept.WriteString(text[:at] + " ")
				text = after
				continue
			}
			delete(closers, opener)
		} else if quote := opener[:1]; quote == "'" || quote == `"` {
			if n := strings.IndexAny(text[end:], quote+"\n"); text[end+n] != '\n' {
				end += n + 1
			}
		}
		kept.WriteString(text[:end])
		text = text[end:]
	}
}

// withTables returns a hook's text with the table of each ref and source in the call's place.
func withTables(hook string, ref func(string, []string) string) string {
	return tableCall().ReplaceAllStringFunc(hook, func(call string) string {
		args := make([]string, 3)
		for i, m := range quoted().FindAllStringSubmatch(call, 2) {
			args[i] = m[1]
		}
		function, _, _ := strings.Cut(call, "(")
		if table := ref(function, args); table != "" {
			return table
		}
		return call
	})
}

// addMacros queues the macros that run SQL of their own, which no compiled model shows.
func (p *project) addMacros() {
	for _, id := range slices.Sorted(maps.Keys(p.Macros)) {
		m := p.Macros[id]
		if m.Package == "dbt" || strings.HasPrefix(m.Package, "dbt_") && m.Package != p.Metadata.Project || !runsSQL().MatchString(m.SQL) {
			continue
		}
		pos := lakeschema.Position{File: filepath.Join(p.dir, filepath.FromSlash(m.File))}
		p.set.Add(&sqluse.Script{Consumer: id, Origin: p.origin, Locate: sqluse.At(pos), Macros: true, Exposure: true,
			Opaque: []sqluse.Opaque{{Text: sqluse.Plain(withTables(m.SQL, p.ref(nil))), Reason: "the macro runs SQL, and names it"}}})
	}
}
