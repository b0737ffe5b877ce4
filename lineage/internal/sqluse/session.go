package sqluse

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"

	"lakeplan/internal/sqlsyntax"
	"lakeplan/lakeschema"
)

// session runs one script, and holds what was found.
type session struct {
	script  *Script
	catalog *catalog
	mysql   Translator

	defaults
	temporary map[string]*tempView
	variables map[string]bool
	// stamp tells the walks over the session's values apart.
	stamp int32
	// dialect and source are those of the statement being resolved.
	dialect sqlsyntax.Dialect
	source  string

	statements []*statement
	defined    []*tempView
	// unclear is set if any of the script was not understood.
	unclear bool
	// These count towards the limits. oversized is set once the text has passed them, and exportsCut once a view's columns have.
	size, begun, steps    int
	oversized, exportsCut bool
	placed                []placedUse
}

// defaults are what USE has set.
type defaults struct {
	catalogName string
	schema      lakeschema.Path
}

// tempView is a temporary view. Like a CTE, it reads only what is taken from it.
type tempView struct {
	session *session
	name    lakeschema.Path
	columns []column
	// private are the columns that do not yet count as used from outside its script.
	private []column
	// A view that is replaced before it is read may stand in another branch of a program.
	dropped, read, replaced bool
}

func tempKey(name lakeschema.Path) string {
	if len(name) == 1 {
		return lakeschema.FoldName(name[0])
	}
	return name.Key()
}

func (d defaults) qualify(name lakeschema.Path) lakeschema.Path {
	if len(name) == 1 && (d.schema == nil || strings.Trim(name[0], holes) == "") {
		return name // a placeholder may hold a whole dotted name
	}
	if len(name) == 1 {
		name = d.schema.Child(name...)
	}
	if len(name) == 2 && d.catalogName != "" {
		name = lakeschema.Path{d.catalogName}.Child(name...)
	}
	return name
}

func (s *session) useSchema(use *sqlsyntax.Use) {
	name := lakeschema.Path(use.Name.Parts())
	switch {
	case use.Catalog:
		s.defaults = defaults{catalogName: name[0]}
	case len(name) > 1:
		s.defaults = defaults{name[0], name[1:]}
	case s.catalog.catalogs[lakeschema.FoldName(name[0])]: // Spark's USE takes a catalog too
		s.defaults = defaults{}
	default:
		s.schema = name
	}
}

func runScript(script *Script, c *catalog, mysql Translator) *session {
	s := &session{script: script, catalog: c, mysql: mysql, defaults: defaults{script.Catalog, script.Schema},
		temporary: map[string]*tempView{}, variables: map[string]bool{}}
	for _, part := range script.Parts {
		switch {
		case !s.afford(len(part.SQL), countStatements(part.SQL)):
		case isTemplate(part.SQL):
			s.runTemplate(part)
		default:
			s.runText(part)
		}
	}
	s.defaults = defaults{script.Catalog, script.Schema} // which USE came before is not known
	s.doubtOpaque()
	s.checkDepends()
	s.temporary, s.variables, s.source = nil, nil, ""
	return s
}

func (s *session) runTemplate(text Text) {
	t := parseTemplate(text, s.script.Ref)
	variants, complete := t.variants(MaxScript - s.size)
	before, views, all := s.defaults, s.temporary, maps.Clone(s.temporary)
	for i, variant := range variants {
		if i > 0 && !s.afford(len(variant.SQL), countStatements(variant.SQL)) {
			break
		}
		s.defaults, s.temporary = before, maps.Clone(views)
		s.runText(variant)
		maps.Copy(all, s.temporary)
	}
	s.temporary = all
	if !complete {
		s.giveUp(text, fmt.Sprintf("the template has more than %d variants, or they come to more than %d MiB", maxVariants, MaxScript>>20), anywhere)
	}
	for _, tag := range t.hidden {
		s.suspect(doubt{text: tag, reason: "a template tag names it, and lakeplan does not run templates", where: inTags})
	}
}

func (s *session) doubtOpaque() {
	queried := sync.OnceValue(s.queried)
	for _, opaque := range s.script.Opaque {
		tables := opaque.FieldsOf
		if opaque.FieldsOfQueried {
			tables = queried()
		}
		if !s.afford(len(opaque.Text.SQL)*max(len(tables), 1), 0) {
			return
		}
		for _, name := range tables {
			s.suspect(doubt{name: name, pos: opaque.Text.Origin(0), words: opaque.Text.SQL, reason: opaque.Reason})
		}
		if opaque.FieldsOf == nil && !opaque.FieldsOfQueried && opaque.Text.SQL != "" {
			s.suspect(doubt{text: opaque.Text, reason: opaque.Reason, where: inCode, program: opaque.Program})
		}
	}
}

// queried returns the names of the targets that the script's statements read.
func (s *session) queried() (names []lakeschema.Path) {
	for _, st := range s.statements {
		for _, t := range st.tables {
			if t.matches != nil && t.name != nil && !slices.ContainsFunc(names, t.name.Equal) {
				names = append(names, t.name)
			}
		}
	}
	return names
}

// checkDepends doubts each dataset that the script is known to read and that its SQL did not show.
func (s *session) checkDepends() {
	if len(s.script.Depends) == 0 {
		return
	}
	seen := map[string]bool{}
	for _, st := range s.statements {
		for _, t := range st.tables {
			seen[t.name[max(len(t.name)-2, 0):].Key()] = true
		}
	}
	for _, name := range s.script.Depends {
		if !seen[name[max(len(name)-2, 0):].Key()] {
			s.suspect(doubt{name: name, reason: "it depends on " + name.String() + ", and no SQL shows which fields it uses"})
		}
	}
}

// suspect adds a doubt that belongs to no statement of the SQL.
func (s *session) suspect(d doubt) {
	d.defaults = s.defaults
	s.statements = append(s.statements, &statement{session: s, doubts: []doubt{d}, into: s.script.Defines})
}

func (s *session) giveUp(text Text, reason string, where scan) {
	s.unclear = true
	s.suspect(doubt{text: text, reason: reason, where: where})
}

func (s *session) newResolver() *resolver {
	s.stamp++
	return &resolver{statement: &statement{session: s, reads: make([]*read, 0, 8)}}
}

// resolve returns nil for a statement that did not parse.
func (s *session) resolve(text *Text, parsed sqlsyntax.Statement, d sqlsyntax.Dialect) *resolver {
	if parsed.Err != nil {
		return nil
	}
	s.dialect, s.source = d, text.SQL[parsed.Pos:parsed.End]
	r := s.newResolver()
	r.text, r.comments, r.problemPos = text, parsed.Comments, text.Origin(parsed.Pos)
	r.run(parsed.Stmt)
	return r
}

// keep takes a reading of a statement. If it has a problem, all that it touches is in doubt.
func (s *session) keep(r *resolver) {
	if r.commit != nil {
		r.commit()
	}
	r.prune()
	s.statements = append(s.statements, r.statement)
	if r.problem == "" {
		return
	}
	s.unclear = true
	reason := "the SQL cannot be resolved: " + r.problem
	// What it certainly names stays known. So do a write by position and a stored view's star, since
	// a possible use holds back no add or move.
	r.reads = slices.DeleteFunc(r.reads, func(rd *read) bool {
		return (rd.star || rd.node.parent == nil) && !rd.positional && (!r.view || !rd.whole)
	})
	for _, t := range r.tables {
		t.queried = false
		r.reads = append(r.reads, &read{statement: r.statement, table: t, node: t.root, pos: r.problemPos, whole: true, reason: reason})
	}
	for _, view := range r.views {
		r.doubts = append(r.doubts, doubt{view: view, pos: r.problemPos, reason: reason})
	}
}
