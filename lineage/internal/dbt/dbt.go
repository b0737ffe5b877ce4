// Package dbt reads lineage from dbt's manifest.json: models, tests, sources, exposures and owners.
package dbt

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"lakeplan/internal/input"
	"lakeplan/internal/sqlsyntax"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/internal/gather"
	"lakeplan/lineage/internal/sqluse"
)

// New returns the source, which queues what it reads in set.
func New(set *sqluse.Set) gather.Source { return &source{set: set} }

type source struct {
	set    *sqluse.Set
	builds []build
}

// build is a table that dbt writes.
type build struct {
	table lakeschema.Path
	by    lineage.Flow
	// anew is set if each run creates the table again.
	anew bool
}

const oldestVersion = 4

var schemaVersion = input.Pattern(`"dbt_schema_version"\s*:\s*"[^"]*manifest\\?/v(\d+)`)

func (s *source) Read(f *gather.File) (bool, error) {
	if f.Ext != ".json" && f.Path != f.Root {
		return false, nil
	}
	head := f.Head
	if filepath.Base(f.Path) == "manifest.json" { // with sorted keys, the metadata comes late
		var err error
		if head, err = f.Text(); err != nil {
			return true, err
		}
		if strings.TrimSpace(head) == "" { // a failed run must not pass for a project with no models
			return true, &lakeschema.InputError{Pos: lakeschema.Position{File: f.Path}, Problem: "the manifest is empty", Remedy: "run dbt compile again"}
		}
	}
	at := strings.Index(head, `"dbt_schema_version"`)
	found := schemaVersion().FindStringSubmatch(head[max(at, 0):min(at+200, len(head))])
	if found == nil {
		return false, nil
	}
	if version, _ := strconv.Atoi(found[1]); version < oldestVersion {
		return true, &lakeschema.InputError{Pos: lakeschema.Position{File: f.Path},
			Problem: "manifest version " + found[1] + " is too old", Remedy: "run dbt compile with dbt 1.0 or later"}
	}
	text, err := f.Text()
	if err != nil {
		return true, err
	}
	p := project{source: s, origin: s.set.Origin(f.Root, "dbt"), refs: map[[3]string]*node{}, names: map[string]int{}}
	if err := input.JSON(f.Path, text, &p.manifest); err != nil {
		return true, err
	}
	p.origin.Files++
	if dir := filepath.Dir(f.Path); filepath.Base(dir) == "target" {
		p.dir = filepath.Dir(dir)
	}
	p.read()
	return true, nil
}

// Report tells the targets which of them dbt writes. The set reports who reads them.
func (s *source) Report(_ context.Context, targets *gather.Targets) error {
	for _, b := range s.builds {
		for _, m := range targets.ByName(b.table) {
			// An incremental run selects each of the table's columns from the model, so an add breaks it.
			m.Add(lineage.Use{Consumer: b.by.Name, Owner: b.by.Owner, Access: lineage.Writes, Positional: !b.anew, Pos: b.by.Pos})
			if b.anew && m.Certainty != gather.Maybe {
				m.Usage.RebuiltBy = &b.by
			}
		}
	}
	return nil
}

type project struct {
	*source
	manifest
	origin *sqluse.Origin
	// dir is the project's folder, if the manifest's place shows it.
	dir string
	// refs finds a node by the arguments of ref or source.
	refs  map[[3]string]*node
	names map[string]int
}

func (p *project) read() {
	all := map[string]*node{}
	for _, nodes := range []map[string]*node{p.Nodes, p.Sources, p.Exposures, p.Metrics, p.SemanticModels} {
		maps.Copy(all, nodes)
	}
	maps.DeleteFunc(all, func(_ string, n *node) bool { return n == nil })
	ids := slices.Sorted(maps.Keys(all))
	for _, id := range ids {
		n := all[id]
		p.names[n.Name]++
		switch {
		case n.Kind == "source":
			p.refs[[3]string{"source", n.SourceName, n.Name}] = n
		case n.table() != nil:
			versions := []string{""}
			if n.Version != nil {
				if versions = []string{fmt.Sprint(n.Version)}; versions[0] == fmt.Sprint(n.Latest) {
					versions = append(versions, "")
				}
			}
			for _, version := range versions {
				p.refs[[3]string{n.Name, "", version}], p.refs[[3]string{n.Package, n.Name, version}] = n, n
			}
		}
	}
	for _, id := range ids {
		p.add(id, all[id], all)
	}
	p.addMacros()
}

func (p *project) add(id string, n *node, all map[string]*node) {
	pos := lakeschema.Position{File: filepath.Join(p.dir, filepath.FromSlash(n.File))}
	script := &sqluse.Script{Consumer: n.Name, Owner: p.owner(n), Origin: p.origin, Locate: sqluse.At(pos),
		RowsOnly: n.Kind == "test", Ref: p.ref(n)}
	if p.names[n.Name] > 1 {
		script.Consumer = id
	}
	if sqluse.Family(p.Metadata.Adapter) != "" {
		script.Dialect = p.Metadata.Adapter
	}
	// A manifest keeps the line ends of a checkout on Windows.
	raw := strings.ReplaceAll(cmp.Or(n.RawCode, n.RawSQL), "\r\n", "\n")
	compiled := strings.ReplaceAll(cmp.Or(n.Compiled, n.CompiledSQL), "\r\n", "\n")
	for _, parent := range n.DependsOn.Nodes {
		// Compiled SQL holds an ephemeral model as a CTE.
		if name := all[parent].table(); name != nil && (compiled == "" || all[parent].Config.Materialized != "ephemeral") {
			script.Depends = append(script.Depends, name)
		}
	}
	if n.Kind != "source" {
		script.Defines = n.table()
	}
	how := n.Config.Materialized
	if script.View = how == "view" || how == "materialized_view"; script.Defines != nil && how != "ephemeral" {
		p.builds = append(p.builds, build{script.Defines, lineage.Flow{Name: script.Consumer, Owner: script.Owner, Pos: pos},
			how != "incremental" && how != "snapshot"})
	}
	sql := ""
	switch {
	case n.Kind == "source" && n.LoadedQuery != "":
		sql = n.LoadedQuery
	case n.Kind == "source" && n.LoadedAt != "":
		sql = "select " + n.LoadedAt + " from " + n.table().String() + " where " + cmp.Or(n.Freshness.Filter, "true")
	case n.Kind == "source", n.Kind == "seed":
		return
	case n.Kind == "exposure", n.Kind == "metric", n.Kind == "semantic_model":
		script.Exposure = true
	case n.Language == "python":
		script.Opaque = []sqluse.Opaque{{Text: sqluse.Plain(raw), Reason: "the Python model names it"}}
	case n.Kind == "operation" && compiled == "":
		script.Opaque = []sqluse.Opaque{{Text: sqluse.Plain(withTables(raw, script.Ref)), Reason: "a hook names it"}}
	case compiled != "":
		sql, script.Locate = compiled, inModel(pos.File, compiled, raw)
		if n.Test.Name == "" {
			script.Opaque = notCompiled(raw, compiled, ancestors(n, all, map[*node]bool{}))
		}
	case n.Test.Name != "":
		sql = n.testSQL()
	default:
		sql, script.Locate = raw, inModel(pos.File, raw, raw)
	}
	if sql != "" {
		script.Parts = []sqluse.Text{sqluse.Plain(sql)}
	}
	for _, hooks := range [][]byte{n.Config.PreHook, n.Config.PostHook} {
		if len(hooks) > len("null") {
			text := strings.NewReplacer(`\n`, " ", `\t`, " ").Replace(withTables(string(hooks), script.Ref))
			script.Opaque = append(script.Opaque, sqluse.Opaque{Text: sqluse.Plain(text), Reason: "a hook names it"})
		}
	}
	p.set.Add(script)
}

// ancestors returns the tables that a node reads, also through ephemeral models.
func ancestors(n *node, all map[string]*node, seen map[*node]bool) (tables []lakeschema.Path) {
	for _, id := range n.DependsOn.Nodes {
		switch parent := all[id]; {
		case parent.table() == nil || seen[parent]:
		case parent.Config.Materialized == "ephemeral":
			seen[parent] = true
			tables = append(tables, ancestors(parent, all, seen)...)
		default:
			seen[parent], tables = true, append(tables, parent.table())
		}
	}
	return tables
}

func (p *project) owner(n *node) string {
	owner := cmp.Or(person(n.Owner), person(n.Meta["owner"]), person(n.Config.Meta["owner"]))
	if group := p.Groups["group."+n.Package+"."+n.Group]; owner == "" && group != nil {
		return person(group.Owner)
	}
	return cmp.Or(owner, n.Group)
}

// ref fills ref, source and this in a node that dbt parsed and did not compile.
func (p *project) ref(this *node) func(string, []string) string {
	return func(function string, args []string) string {
		n := this
		switch function {
		case "source":
			n = p.refs[[3]string{function, args[0], args[1]}]
		case "ref":
			n = p.refs[[3]string(args)]
		}
		return n.table().String()
	}
}

var tableCall = input.Pattern(`(?:ref|source)\([^()]*\)`)

// testSQL returns queries that name what one of dbt's own tests names, or "" for any other test.
func (n *node) testSQL() string {
	arg := func(name string) string { text, _ := n.Test.Args[name].(string); return text }
	model := tableCall().FindString(arg("model"))
	if n.Test.Namespace != "" || model == "" || !slices.Contains([]string{"unique", "not_null", "accepted_values", "relationships"}, n.Test.Name) {
		return ""
	}
	sql := fmt.Sprintf("select 1 from {{ %s }} where %s group by %s", model, cmp.Or(n.Config.Where, "true"), arg("column_name"))
	if to := tableCall().FindString(arg("to")); to != "" {
		sql += fmt.Sprintf("; select 1 from {{ %s }} group by %s", to, arg("field"))
	}
	return sql
}

// inModel places an offset of compiled SQL in the model's file: on the nearest line that reads the
// same, else on the same line if compiling changed no line count, else on none.
func inModel(file, compiled, raw string) func(int) lakeschema.Position {
	type index struct {
		lines    *sqlsyntax.Lines
		compiled []string
		raw      map[string][]int
	}
	build := sync.OnceValue(func() index {
		ix := index{sqlsyntax.NewLines(compiled), strings.Split(compiled, "\n"), map[string][]int{}}
		for i, line := range strings.Split(raw, "\n") {
			ix.raw[line] = append(ix.raw[line], i+1)
		}
		return ix
	})
	sameCount := strings.Count(compiled, "\n") == strings.Count(raw, "\n")
	return func(offset int) lakeschema.Position {
		ix, pos := build(), lakeschema.Position{File: file}
		line, column := ix.lines.Position(offset)
		if sameCount {
			pos.Line = line
		}
		if same := ix.raw[ix.compiled[min(line, len(ix.compiled))-1]]; same != nil {
			next, _ := slices.BinarySearch(same, line)
			pos.Line = slices.MinFunc(same[max(next-1, 0):min(next+1, len(same))], func(a, b int) int { return max(a-line, line-a) - max(b-line, line-b) })
			pos.Column = column
		}
		return pos
	}
}
