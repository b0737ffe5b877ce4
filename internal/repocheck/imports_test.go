package repocheck

import (
	"go/parser"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"testing"
)

// A layer limits what some packages may import of ours. "x/..." is x and all beneath it.
type layer struct {
	packages string
	may      []string
	// pure packages import only the standard library, and nothing of it that does I/O.
	pure bool
}

// layers are tried in order, and the first that fits a package holds for it.
var layers = []layer{
	{packages: "lakeschema", pure: true},
	{packages: "internal/sqlsyntax"},
	{packages: "planner/...", pure: true, may: []string{
		"lakeschema", "lineage", "planner/...",
		"internal/amount", "internal/clash", "internal/expr", "internal/known", "internal/marks", "internal/nesting", "internal/numbering", "internal/tablename",
	}},
	{packages: "lakeschema/...", may: []string{"lakeschema/...", "internal/..."}},
	{packages: "lineage/...", may: []string{"lakeschema/...", "lineage/...", "internal/..."}},
	{packages: "ddl/...", may: []string{"lakeschema", "ddl/...", "internal/..."}},
	{packages: "cmd/lakeplan", may: []string{"internal/cli"}},
}

// barred lists what a package may not reach, also by way of others.
var barred = map[string][]string{
	"lakeschema/...":        {"lineage/...", "planner/...", "ddl/..."},
	"internal/format/...":   {"lineage/...", "planner/...", "ddl/..."},
	"internal/language/...": {"lineage/...", "planner/...", "ddl/..."},
	"lineage/...":           {"planner/...", "ddl/..."},
	"planner/...":           {"ddl/..."},
	"ddl/...":               {"lineage/...", "planner/..."},
	"internal/report":       {"internal/project", "internal/config", "lakeschema/source"},
	"cmd/lakeplan":          {"internal/engines/...", "internal/laketest", "internal/storetest"},
	// A program that reads local tables and plans does not pay for what it does not use.
	".":                 heavy,
	"lakeschema/source": heavy,
	"internal/project":  heavy,
}

// heavy packages add tens of megabytes to a binary, and iceberg-go's about 100 ms to the start of a program in another module.
var heavy = []string{
	"github.com/apache/iceberg-go/table/...", "github.com/apache/iceberg-go/catalog/...", "github.com/apache/iceberg-go/view/...",
	"lakeschema/store/cloud", "lakeschema/connect",
}

var doesIO = []string{"os/...", "net/...", "syscall", "io/fs", "io/ioutil", "path/filepath", "log/...", "math/rand/...", "crypto/rand"}

func fits(name string, patterns ...string) bool {
	return slices.ContainsFunc(patterns, func(pattern string) bool {
		top, beneath := strings.CutSuffix(pattern, "/...")
		return name == top || beneath && strings.HasPrefix(name, top+"/")
	})
}

// graph maps each of our packages to its imports, tests apart. Ours have no module prefix.
type graph map[string][]string

func readGraph(t *testing.T) graph {
	t.Helper()
	g := graph{}
	for dir, names := range goFiles(t) {
		var imports []string
		for _, name := range names {
			for _, spec := range parse(t, name, read(t, name), parser.ImportsOnly).Imports {
				imports = append(imports, strings.TrimPrefix(importPath(spec), module+"/"))
			}
		}
		slices.Sort(imports)
		g[dir] = slices.Compact(imports)
	}
	return g
}

// faults returns every import that breaks layers or barred.
func (g graph) faults() []string {
	var faults []string
	for _, name := range slices.Sorted(maps.Keys(g)) {
		if i := slices.IndexFunc(layers, func(l layer) bool { return fits(name, l.packages) }); i >= 0 {
			for _, imported := range g[name] {
				if !g.allows(layers[i], imported) {
					faults = append(faults, name+" imports "+imported)
				}
			}
		}
		for pattern, banned := range barred {
			if !fits(name, pattern) {
				continue
			}
			if route := g.route(name, banned, map[string]bool{}); route != nil {
				faults = append(faults, name+" reaches "+strings.Join(route, ", then "))
			}
		}
	}
	return faults
}

func (g graph) allows(l layer, imported string) bool {
	if _, ours := g[imported]; ours {
		return fits(imported, l.may...)
	}
	host, _, _ := strings.Cut(imported, "/")
	return !l.pure || !strings.Contains(host, ".") && !fits(imported, doesIO...)
}

func (g graph) route(from string, to []string, seen map[string]bool) []string {
	for _, imported := range g[from] {
		if fits(imported, to...) {
			return []string{imported}
		}
		if !seen[imported] {
			seen[imported] = true
			if rest := g.route(imported, to, seen); rest != nil {
				return append([]string{imported}, rest...)
			}
		}
	}
	return nil
}

func TestImportsFlowOneWay(t *testing.T) {
	g := readGraph(t)
	for _, l := range layers {
		if _, found := g[strings.TrimSuffix(l.packages, "/...")]; !found {
			t.Errorf("the layer %s has no package", l.packages)
		}
	}
	for _, fault := range g.faults() {
		t.Error(fault)
	}
}

func TestWrongImportsAreFound(t *testing.T) {
	g := graph{
		"lakeschema":         {"github.com/google/uuid", "strings"},
		"lineage":            {"internal/helper"},
		"planner":            {"lakeschema", "os"},
		"internal/helper":    {"planner"},
		"internal/sqlsyntax": {"lakeschema"},
	}
	want := []string{
		"internal/sqlsyntax imports lakeschema",
		"lakeschema imports github.com/google/uuid",
		"lineage reaches internal/helper, then planner",
		"planner imports os",
	}
	if got := g.faults(); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestPlannerReadsNoClock(t *testing.T) {
	names, err := fs.Glob(repo, "planner/*.go")
	if err != nil || len(names) == 0 {
		t.Fatalf("found %d files: %v", len(names), err)
	}
	for _, name := range names {
		for _, call := range []string{"time.Now(", "time.Since(", "time.Until("} {
			if !strings.HasSuffix(name, "_test.go") && strings.Contains(read(t, name), call) {
				t.Errorf("%s calls %s); use Request.Now", name, call)
			}
		}
	}
}
