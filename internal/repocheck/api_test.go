package repocheck

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"
)

// publicPackages returns the files of each package that another module can import, by its folder.
func publicPackages(t *testing.T) map[string][]string {
	t.Helper()
	files := goFiles(t)
	maps.DeleteFunc(files, func(dir string, _ []string) bool { return isInternal(dir) || fits(dir, "cmd/...") })
	return files
}

func isInternal(name string) bool { return slices.Contains(strings.Split(name, "/"), "internal") }

// api collects what packages export, one line to a name, without the names of parameters.
type api struct {
	lines []string
	// leaks are the lines that name a type or a constant which another module cannot.
	leaks []string

	// pkg and internal belong to the file at hand: its package, and its names for internal ones.
	pkg      string
	internal map[string]bool
}

func (a *api) addFile(pkg string, file *ast.File) {
	a.pkg, a.internal = pkg, map[string]bool{}
	for _, spec := range file.Imports {
		name := path.Base(importPath(spec))
		if spec.Name != nil {
			name = spec.Name.Name
		}
		a.internal[name] = isInternal(importPath(spec))
	}
	for _, decl := range file.Decls {
		switch d := decl.(type) {
		case *ast.FuncDecl:
			a.addFunc(d)
		case *ast.GenDecl:
			a.addDecl(d)
		}
	}
}

// add records a line, and looks through the types and values that it names.
func (a *api) add(line string, named ...ast.Expr) {
	line = a.pkg + ": " + strings.TrimSpace(line)
	a.lines = append(a.lines, line)
	if slices.ContainsFunc(named, func(e ast.Expr) bool { return e != nil && a.hidden(e) }) {
		a.leaks = append(a.leaks, line)
	}
}

func (a *api) hidden(typ ast.Node) (found bool) {
	ast.Inspect(typ, func(n ast.Node) bool {
		switch n := n.(type) {
		case *ast.Field:
			found = found || a.hidden(n.Type)
			return false
		case *ast.SelectorExpr:
			found = found || a.internal[types.ExprString(n.X)]
			return false
		case *ast.Ident:
			found = found || !n.IsExported() && types.Universe.Lookup(n.Name) == nil
		}
		return true
	})
	return found
}

func (a *api) addFunc(d *ast.FuncDecl) {
	name := "func " + d.Name.Name
	if d.Recv != nil {
		receiver := types.ExprString(d.Recv.List[0].Type)
		if !token.IsExported(strings.TrimPrefix(receiver, "*")) {
			return
		}
		name = fmt.Sprintf("method (%s) %s", receiver, d.Name)
	}
	if d.Name.IsExported() {
		a.add(name+typeParameters(d.Type.TypeParams)+strings.TrimPrefix(spell(d.Type), "func"), d.Type)
	}
}

func (a *api) addDecl(d *ast.GenDecl) {
	var typ ast.Expr // a constant with no value repeats the type of the one before
	for _, spec := range d.Specs {
		switch s := spec.(type) {
		case *ast.TypeSpec:
			if s.Name.IsExported() {
				a.addType(s)
			}
		case *ast.ValueSpec:
			if s.Type != nil || len(s.Values) > 0 {
				typ = s.Type
			}
			for i, name := range s.Names {
				if name.IsExported() {
					a.addValue(d.Tok, name.Name, typ, s.Values[min(i, len(s.Values)):])
				}
			}
		}
	}
}

func (a *api) addValue(kind token.Token, name string, typ ast.Expr, values []ast.Expr) {
	var value string
	var constant ast.Expr // if it is made of hidden ones, the listing would not show a change
	if len(values) > 0 && kind == token.CONST {
		value, constant = " = "+types.ExprString(values[0]), values[0]
	} else if len(values) > 0 {
		if literal, ok := values[0].(*ast.CompositeLit); ok {
			typ = cmp.Or(typ, literal.Type)
		}
	}
	a.add(strings.TrimSpace(fmt.Sprintf("%s %s %s", kind, name, spell(typ)))+value, typ, constant)
}

func (a *api) addType(s *ast.TypeSpec) {
	head := "type " + s.Name.Name + typeParameters(s.TypeParams) + " "
	var members *ast.FieldList
	switch typ := s.Type.(type) {
	case *ast.StructType:
		head, members = head+"struct", typ.Fields
	case *ast.InterfaceType:
		head, members = head+"interface", typ.Methods
	default:
		if s.Assign.IsValid() {
			head += "= "
		}
		a.add(head+spell(typ), typ)
		return
	}
	a.add(head)
	for _, member := range members.List {
		if len(member.Names) == 0 {
			a.add(head+", embedded "+spell(member.Type), member.Type)
		}
		for _, name := range member.Names {
			if name.IsExported() {
				a.add(head+", "+name.Name+" "+spell(member.Type), member.Type)
			}
		}
	}
}

// spell writes a type. It takes the names off parameters and results, since no caller depends on them.
func spell(typ ast.Expr) string {
	if typ == nil {
		return ""
	}
	ast.Inspect(typ, func(n ast.Node) bool {
		if f, ok := n.(*ast.FuncType); ok {
			f.Params, f.Results = unnamed(f.Params), unnamed(f.Results)
		}
		return true
	})
	return types.ExprString(typ)
}

func unnamed(fields *ast.FieldList) *ast.FieldList {
	if fields == nil {
		return nil
	}
	var list []*ast.Field
	for _, field := range fields.List {
		list = append(list, slices.Repeat([]*ast.Field{{Type: field.Type}}, max(len(field.Names), 1))...)
	}
	return &ast.FieldList{List: list}
}

func typeParameters(fields *ast.FieldList) string {
	if fields == nil {
		return ""
	}
	spelt := strings.TrimPrefix(types.ExprString(&ast.FuncType{Params: fields}), "func")
	return "[" + spelt[1:len(spelt)-1] + "]"
}

func readAPI(t *testing.T) *api {
	t.Helper()
	a := &api{}
	for dir, names := range publicPackages(t) {
		for _, name := range names {
			a.addFile(path.Join(module, dir), parse(t, name, read(t, name), 0))
		}
	}
	slices.Sort(a.lines)
	slices.Sort(a.leaks)
	a.lines = slices.Compact(a.lines) // files for different systems declare the same names
	return a
}

func TestAPIListingIsFresh(t *testing.T) {
	exported := readAPI(t).lines
	listed := strings.Split(strings.TrimSpace(generated(t, "docs/api.txt", strings.Join(exported, "\n")+"\n")), "\n")
	for _, line := range listed {
		if !slices.Contains(exported, line) {
			t.Errorf("gone, which breaks the programs that use it: %s", line)
		}
	}
	for _, line := range exported {
		if !slices.Contains(listed, line) {
			t.Errorf("not in docs/api.txt: %s", line)
		}
	}
	if t.Failed() {
		t.Log("if that is meant, run go test ./internal/repocheck -update")
	}
}

func TestAPINamesNoInternalType(t *testing.T) {
	for _, line := range readAPI(t).leaks {
		t.Errorf("names a type or a constant that another module cannot: %s", line)
	}
}

func TestPublicPackagesHaveExamples(t *testing.T) {
	for dir := range publicPackages(t) {
		if text, _ := fs.ReadFile(repo, path.Join(dir, "example_test.go")); !strings.Contains(string(text), "// Output:") {
			t.Errorf("%s has no example_test.go with an example that runs", dir)
		}
	}
}

func TestListingAndLeaks(t *testing.T) {
	a := &api{}
	a.addFile("p", parse(t, "p.go", `package p
import ("io"; in "lakeplan/internal/input")
const (A Kind = iota; B; c)
var V = []in.Node{}
type Alias = in.Node
type T struct { X, y int; Read func(w io.Writer) (n *in.Node); own in.Node }
func (t *T) M(a, b int) secret { return in.New() }
func (secret) M(in.Node) {}
func G[K comparable](k K) error { return in.Err }
const Max = 2 * in.Max`, 0))
	want := []string{
		"p: const A Kind = iota", "p: const B Kind", "p: var V []in.Node", "p: type Alias = in.Node",
		"p: type T struct", "p: type T struct, X int", "p: type T struct, Read func(io.Writer) *in.Node",
		"p: method (*T) M(int, int) secret", "p: func G[K comparable](K) error", "p: const Max = 2 * in.Max",
	}
	if !slices.Equal(a.lines, want) {
		t.Errorf("got %q, want %q", a.lines, want)
	}
	if leaks := []string{want[2], want[3], want[6], want[7], want[9]}; !slices.Equal(a.leaks, leaks) {
		t.Errorf("got the leaks %q, want %q", a.leaks, leaks)
	}
}
