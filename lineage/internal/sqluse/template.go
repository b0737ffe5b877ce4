package sqluse

import (
	"strings"
	"unicode/utf8"

	"lakeplan/internal/input"
)

// template is SQL with Jinja and ${var} placeholders. It is never run: each combination of
// branches is rendered, the body of a loop once, and a placeholder as a hole.
type template struct {
	text Text
	ref  func(string, []string) string
	root *branch
	// code holds the variables that the text itself sets to something other than a number or a date.
	code map[string]bool
	// hidden are the tags that do not reach the SQL, and may name a table.
	hidden []Text
	// choices numbers the distinct conditions, and widths holds the most branches that each has.
	choices map[string]int
	widths  []int
}

type branch struct{ pieces []piece }

// piece is text, or a choice between branches.
type piece struct {
	sql      string
	origin   int
	branches []*branch
	choice   int
	// optional marks an if that has no else.
	optional bool
}

var (
	jinjaCall  = input.Pattern(`(?s)^([\w.]+)\s*\((.*)\)$`)
	jinjaArgs  = input.Pattern(`^\s*(?:\w+\s*=\s*)?['"]([\w .$-]+)['"]\s*(?:,\s*(?:\w+\s*=\s*)?['"]([\w .$-]+)['"]\s*)?(?:,\s*v(?:ersion)?\s*=\s*['"]?([\w.]+)['"]?\s*)?$`)
	jinjaValue = input.Pattern(`^(?:var|env_var|macros\.[\w.]+|[\w.]+\.(?:strftime|isoformat|format|date))$`)
	assignment = input.Pattern(`(?i)\bset\s+(?:\w+:)?([\w.]+)\s*=\s*([^;\n]*)`)
	plainValue = input.Pattern(`^(?:['"]?[\d-]|(?:var|env_var)\()`)
	firstWord  = input.Pattern(`^\w*`)
)

func isTemplate(sql string) bool {
	return strings.Contains(sql, "{{") || strings.Contains(sql, "{%") || strings.Contains(sql, "{#") || strings.Contains(sql, "${")
}

func parseTemplate(text Text, ref func(string, []string) string) *template {
	t := &template{text: text, ref: ref, root: &branch{}, code: map[string]bool{}, choices: map[string]int{}}
	sql := text.SQL
	for _, m := range assignment().FindAllStringSubmatch(sql, -1) {
		t.code[m[1]] = t.code[m[1]] || !plainValue().MatchString(m[2])
	}
	open := []*branch{t.root}
	closers := map[string]int{}
	for at := 0; at < len(sql); {
		start, end := nextTag(sql, at, closers)
		top := open[len(open)-1]
		top.pieces = append(top.pieces, piece{sql: sql[at:start], origin: at})
		if at = end; start == end {
			break
		}
		tag, spelled := sql[start:end], ""
		switch body := strings.Trim(tag[2:max(len(tag)-2, 2)], "-+ \t\n"); tag[:2] {
		case "${":
			name := tag[2 : len(tag)-1]
			spelled = t.variable(name[strings.IndexByte(name, ':')+1:])
		case "{{":
			spelled = t.expression(body, start, end)
		case "{%":
			spelled, open = t.control(body, open)
			t.hidden = append(t.hidden, text.Slice(start, end))
		}
		top = open[len(open)-1]
		top.pieces = append(top.pieces, piece{sql: spelled, origin: start})
	}
	return t
}

// nextTag finds the next closed tag, or returns the end of sql twice. closers keeps where each was
// last found, or the end of sql, so that no stretch is searched again.
func nextTag(sql string, from int, closers map[string]int) (start, end int) {
	for i := from; i+1 < len(sql); i++ {
		closer := ""
		switch sql[i : i+2] {
		case "${":
			closer = "}"
		case "{{":
			closer = "}}"
		case "{%":
			closer = "%}"
		case "{#":
			closer = "#}"
		}
		if closer == "" {
			continue
		}
		if closers[closer] < i+2 {
			body, _, _ := strings.Cut(sql[i+2:], closer)
			closers[closer] = i + 2 + len(body)
		}
		if at := closers[closer]; at < len(sql) && !crossesString(sql[i:i+2], sql[i+2:at]) {
			return i, at + len(closer)
		}
	}
	return len(sql), len(sql)
}

// crossesString tells that what looks like a tag is SQL between two strings, as in
// a LIKE '{%' AND b LIKE '%}'.
func crossesString(opener, body string) bool {
	const longestVariable = 1024
	first, _ := utf8.DecodeRuneInString(strings.TrimLeft(body, "-+ \t\n("))
	named := isNameRune(first)
	switch opener {
	case "{#":
		return strings.HasPrefix(body, "'")
	case "${":
		return !named || len(body) > longestVariable || strings.ContainsAny(body, "\n;")
	}
	return !named && (opener == "{%" || strings.HasPrefix(body, "'") && strings.HasSuffix(body, "'"))
}

func (t *template) variable(name string) string {
	if t.code[name] {
		return codeHole
	}
	return Hole
}

func (t *template) expression(body string, start, end int) string {
	call := jinjaCall().FindStringSubmatch(body)
	switch {
	case body == "this" && t.ref != nil && t.ref(body, nil) != "":
		return t.ref(body, nil)
	case call == nil && !strings.ContainsAny(body, `'"`):
		return t.variable(firstWord().FindString(body))
	case call != nil && (call[1] == "ref" || call[1] == "source"):
		if args := jinjaArgs().FindStringSubmatch(call[2]); args != nil {
			return t.table(call[1], args[1:])
		}
	case call != nil && call[1] == "config":
		if strings.Contains(body, "hook") {
			t.hidden = append(t.hidden, t.text.Slice(start, end))
		}
		return " "
	}
	t.hidden = append(t.hidden, t.text.Slice(start, end))
	if function, _, _ := strings.Cut(body, "("); jinjaValue().MatchString(function) {
		return Hole
	}
	return codeHole
}

// table spells ref(model), ref(package, model) or source(source, table). The third argument is a version.
func (t *template) table(function string, args []string) string {
	if t.ref != nil {
		if name := t.ref(function, args); name != "" {
			return name
		}
	}
	switch {
	case args[1] == "":
		return Hole + ".`" + args[0] + "`"
	case function == "ref":
		return Hole + ".`" + args[1] + "`"
	}
	return "`" + guessed + args[0] + "`.`" + args[1] + "`"
}

// control applies a {% tag %} to the stack of open branches, and returns what stands for it in the SQL.
func (t *template) control(body string, open []*branch) (string, []*branch) {
	top := len(open) - 1
	switch word := firstWord().FindString(body); word {
	case "for", "macro":
		names, _, _ := strings.Cut(body, " in ")
		for _, name := range strings.FieldsFunc(names, func(r rune) bool { return !isNameRune(r) }) {
			t.code[name] = true
		}
		fallthrough
	case "if":
		if _, known := t.choices[body]; !known {
			t.choices[body], t.widths = len(t.widths), append(t.widths, 1)
		}
		first := &branch{}
		open[top].pieces = append(open[top].pieces, piece{branches: []*branch{first}, choice: t.choices[body], optional: word == "if"})
		open = append(open, first)
	case "elif", "else":
		if top > 0 {
			choice := &open[top-1].pieces[len(open[top-1].pieces)-1]
			if word == "elif" { // another chain that starts alike may go on differently
				choice.choice, t.widths = len(t.widths), append(t.widths, 1)
			}
			open[top], choice.optional = &branch{}, choice.optional && word == "elif"
			choice.branches = append(choice.branches, open[top])
			t.widths[choice.choice] = max(t.widths[choice.choice], len(choice.branches))
		}
	case "endif", "endfor", "endmacro":
		open = open[:max(top, 1)]
	case "set":
		if !strings.Contains(body, "=") { // a block, whose text goes elsewhere
			t.code[firstWord().FindString(strings.TrimSpace(body[len(word):]))] = true
			return ";", open
		}
	case "endset":
		return ";", open
	case "include":
		return codeHole, open
	case "block", "call": // another template may replace or wrap the body
		return codeHole + " ", open
	}
	return "", open
}

// variants returns a rendering for each combination of branches, if there are at most maxVariants
// and those after the first fit in room bytes.
// Each is rendered with all the ifs that have no else, and with none: they mostly add SQL, but may
// also change a name, as in shop{% if dev %}_dev{% endif %}.orders.
func (t *template) variants(room int) (texts []Text, complete bool) {
	chosen, seen := make([]int, len(t.widths)), map[string]bool{}
	render := func(optional bool) {
		var b Builder
		t.root.render(&b, chosen, optional)
		if text := b.Text(t.text); !seen[text.SQL] {
			if texts != nil {
				room -= len(text.SQL)
			}
			if room >= 0 {
				seen[text.SQL], texts = true, append(texts, text)
			}
		}
	}
	for range maxVariants {
		render(true)
		if render(false); room < 0 {
			break
		}
		i := 0
		for ; i < len(chosen) && chosen[i]+1 == t.widths[i]; i++ {
			chosen[i] = 0
		}
		if i == len(chosen) {
			return texts, true
		}
		chosen[i]++
	}
	return texts, false
}

func (br *branch) render(b *Builder, chosen []int, optional bool) {
	for _, p := range br.pieces {
		if p.branches == nil {
			b.Add(p.sql, p.origin)
		} else if optional || !p.optional {
			p.branches[min(chosen[p.choice], len(p.branches)-1)].render(b, chosen, optional)
		}
	}
}
