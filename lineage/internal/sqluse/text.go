package sqluse

import (
	"sort"
	"strings"

	"lakeplan/internal/clash"
)

// Text is SQL that remembers where in a file each of its bytes came from.
type Text struct {
	SQL   string
	marks []mark
	// from is the text that the marks point into, or nil for the file.
	from *Text
}

type mark struct{ at, origin int }

// Plain returns text whose offsets are those of its file.
func Plain(sql string) Text { return Text{SQL: sql} }

// Origin returns the place in the file of an offset in t.
func (t *Text) Origin(offset int) int {
	for ; t != nil; t = t.from {
		if i := sort.Search(len(t.marks), func(i int) bool { return t.marks[i].at > offset }); i > 0 {
			offset += t.marks[i-1].origin - t.marks[i-1].at
		}
	}
	return offset
}

// Slice returns a part of t.
func (t Text) Slice(from, to int) Text {
	return Text{SQL: t.SQL[from:to], marks: []mark{{0, from}}, from: &t}
}

// Builder makes a Text from pieces of another.
type Builder struct {
	sql   strings.Builder
	marks []mark
}

// Add appends a piece that stands for what starts at origin.
func (b *Builder) Add(piece string, origin int) {
	if n := len(b.marks); n == 0 || b.marks[n-1].origin-b.marks[n-1].at != origin-b.sql.Len() {
		b.marks = append(b.marks, mark{b.sql.Len(), origin})
	}
	b.sql.WriteString(piece)
}

// Text returns what was built from pieces of from.
func (b *Builder) Text(from Text) Text { return Text{SQL: b.sql.String(), marks: b.marks, from: &from} }

// These letters stand in SQL for what a template fills in. The lexer takes them as parts of names.
const (
	// Hole stands for a variable, which is taken for a value where one is compared.
	Hole = "\u01c2"
	// codeHole stands for what may be any SQL.
	codeHole = "\u01c1"
	// guessed precedes the name of a dbt source, which is usually its schema.
	guessed = "\u01c3"
	holes   = Hole + codeHole + guessed
)

func hasHole(name string) bool {
	return strings.IndexByte(name, Hole[0]) >= 0 && strings.ContainsAny(name, holes)
}

var holeSpelling = strings.NewReplacer(Hole, "${...}", codeHole, "${...}", guessed, "")

// fitsPattern reports whether the holes in pattern can be filled so that it is name.
func fitsPattern(pattern, name string) bool {
	pattern, name = clash.Look(strings.ReplaceAll(pattern, codeHole, Hole)), clash.Look(name)
	pieces := strings.Split(pattern, Hole)
	if len(pieces) == 1 {
		return pattern == name
	}
	name, ok := strings.CutPrefix(name, pieces[0])
	for _, piece := range pieces[1 : len(pieces)-1] {
		if ok {
			_, name, ok = strings.Cut(name, piece)
		}
	}
	return ok && strings.HasSuffix(name, pieces[len(pieces)-1])
}
