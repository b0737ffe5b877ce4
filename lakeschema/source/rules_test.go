package source

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	catalogrules "lakeplan/internal/catalog/rules"
	"lakeplan/internal/language/schemafile"
)

// ruleIDs returns the ids in a file: constants named rule..., and the Rule of each literal. Any other
// way to give a finding its rule fails the test, so that none escapes it.
func ruleIDs(t *testing.T, file string) (ids []string) {
	t.Helper()
	tree, err := parser.ParseFile(token.NewFileSet(), file, nil, 0)
	if err != nil {
		t.Fatal(err)
	}
	isRule := func(e ast.Expr) bool {
		// Another package's constant, or the ID of a Rule.
		if selector, ok := e.(*ast.SelectorExpr); ok && (selector.Sel.Name == "ID" || types.ExprString(selector.X) == "rules") {
			e = selector.X
		} else if ok {
			e = selector.Sel
		}
		name, ok := e.(*ast.Ident)
		return ok && strings.HasPrefix(strings.ToLower(name.Name), "rule")
	}
	take := func(value ast.Expr) {
		if literal, ok := value.(*ast.BasicLit); ok {
			id, _ := strconv.Unquote(literal.Value)
			ids = append(ids, id)
		} else if !isRule(value) {
			t.Errorf("%s computes a rule's id", file)
		}
	}
	ast.Inspect(tree, func(node ast.Node) bool {
		switch n := node.(type) {
		case *ast.ValueSpec:
			if len(n.Values) == 1 && isRule(n.Names[0]) && n.Names[0].Name != "Rules" {
				take(n.Values[0])
			}
		case *ast.KeyValueExpr:
			if key, ok := n.Key.(*ast.Ident); ok && key.Name == "Rule" {
				take(n.Value)
			}
		case *ast.CallExpr:
			// The readers' note functions take the rule, then the severity.
			for i, arg := range n.Args {
				if severity, ok := arg.(*ast.SelectorExpr); ok && i > 0 && slices.Contains([]string{"Error", "Warning", "Info"}, severity.Sel.Name) {
					take(n.Args[i-1])
				}
			}
		}
		return true
	})
	return ids
}

func TestRulesListEveryFinding(t *testing.T) {
	made := map[string]bool{}
	// These findings are made from the Rule values themselves, or from the constants that are their ids.
	for _, rule := range slices.Concat(schemafile.Rules, catalogrules.All) {
		made[rule.ID] = true
	}
	for _, dir := range []string{"lakeschema", "internal/catalog", "internal/clash", "internal/format", "internal/language", "internal/plain"} {
		err := filepath.WalkDir(filepath.Join("../..", dir), func(file string, _ fs.DirEntry, err error) error {
			if strings.HasSuffix(file, ".go") && !strings.HasSuffix(file, "_test.go") {
				for _, id := range ruleIDs(t, file) {
					made[id] = true
				}
			}
			return err
		})
		if err != nil {
			t.Fatal(err)
		}
	}
	var listed []string
	for _, rule := range Rules() {
		listed = append(listed, rule.ID)
	}
	slices.Sort(listed)
	if want := slices.Sorted(maps.Keys(made)); !slices.Equal(listed, want) {
		t.Errorf("Rules has\n%q, and readers make\n%q", listed, want)
	}
}
