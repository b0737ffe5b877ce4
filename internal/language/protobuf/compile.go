// Package protobuf reads a Protobuf message as a table's schema, from .proto files or from descriptors.
package protobuf

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/bufbuild/protocompile"
	"github.com/bufbuild/protocompile/ast"
	"github.com/bufbuild/protocompile/parser"
	"github.com/bufbuild/protocompile/reporter"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protodesc"
	"google.golang.org/protobuf/reflect/protoreflect"
	"google.golang.org/protobuf/types/descriptorpb"

	"lakeplan/internal/input"
	"lakeplan/internal/language/schemafile"
	"lakeplan/lakeschema"
)

// Language is the Origin.Language of what this package reads.
const Language = "protobuf"

// builtIn resolves the files that come with protoc.
var builtIn = protocompile.WithStandardImports(protocompile.ResolverFunc(func(string) (protocompile.SearchResult, error) {
	return protocompile.SearchResult{}, fs.ErrNotExist
}))

// Parse reads a .proto file. The table is the message that opts names, or else the only one that no
// other holds. Imports are asked of opts.Load, but for those that come with protoc.
func Parse(file, text string, opts schemafile.Options) (*lakeschema.Table, error) {
	// The compiler knows a file by the path in its imports, which the first one lacks.
	const top = "."
	c := compiler{opts: opts, parsed: map[string]*ast.FileNode{}, files: map[string]string{}}
	if err := c.parse(top, file, text); err != nil {
		return nil, err
	}
	compiled, err := (&protocompile.Compiler{Resolver: &c, MaxParallelism: 1, RetainASTs: true}).Compile(context.Background(), top)
	if err != nil {
		return nil, c.word(file, err)
	}
	return read(file, []protoreflect.FileDescriptor{compiled[0]}, c.files, opts)
}

// ParseDescriptors reads what `protoc --include_imports -o` and `buf build` write, and chooses among the
// messages of the files that no other imports. Those that come with protoc may be left out. name stands
// for the set in positions.
func ParseDescriptors(name string, data []byte, opts schemafile.Options) (*lakeschema.Table, error) {
	if err := measureDescriptors(name, data); err != nil {
		return nil, err
	}
	set := &descriptorpb.FileDescriptorSet{}
	if proto.Unmarshal(data, set) != nil {
		return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: name}, Problem: "this is not a FileDescriptorSet", Remedy: "write it with protoc --include_imports -o FILE"}
	}
	whole, held, imported := &descriptorpb.FileDescriptorSet{}, map[string]bool{}, map[string]bool{}
	for _, f := range set.GetFile() {
		if !held[f.GetName()] {
			whole.File, held[f.GetName()] = append(whole.File, f), true
		}
	}
	own := len(whole.File)
	for i := 0; i < len(whole.File); i++ {
		for _, path := range whole.File[i].GetDependency() {
			if imported[path] = true; held[path] {
				continue
			}
			found, err := builtIn.FindFileByPath(path)
			if err != nil {
				return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: name},
					Problem: fmt.Sprintf("%s imports %q, which the descriptors lack", whole.File[i].GetName(), path), Remedy: "compile them with --include_imports"}
			}
			whole.File, held[path] = append(whole.File, protodesc.ToFileDescriptorProto(found.Desc)), true
		}
	}
	linked, err := protodesc.NewFiles(whole)
	if err != nil {
		// The library varies the space after its prefix on purpose.
		reason := strings.TrimSpace(strings.TrimPrefix(err.Error(), "proto:"))
		return nil, &lakeschema.InputError{Pos: lakeschema.Position{File: name}, Problem: "invalid descriptors: " + reason, Remedy: "compile them again"}
	}
	var files []protoreflect.FileDescriptor
	for _, f := range whole.File[:own] {
		if opts.Name == "" && imported[f.GetName()] {
			continue
		}
		if file, err := linked.FindFileByPath(f.GetName()); err == nil {
			files = append(files, file)
		}
	}
	return read(name, files, nil, opts)
}

// compiler parses a file and all that it imports before they are linked, so that each import is
// loaded from the file that names it, and fails at its own line.
type compiler struct {
	opts schemafile.Options
	// parsed and files give the syntax and the loaded name of each import path.
	parsed map[string]*ast.FileNode
	files  map[string]string
	tokens int
}

func (c *compiler) parse(path, file, text string) error {
	if err := c.measure(file, text); err != nil {
		return err
	}
	c.files[path] = file
	tree, err := parser.Parse(path, strings.NewReader(text), reporter.NewHandler(nil))
	if err != nil {
		worded := c.word(file, err)
		if placed, ok := errors.AsType[reporter.ErrorWithPos](err); ok {
			worded.Remedy = cmp.Or(input.Retype(text[min(placed.GetPosition().Offset, len(text)):]), worded.Remedy)
		}
		return worded
	}
	c.parsed[path] = tree
	for _, declaration := range tree.Decls {
		statement, ok := declaration.(*ast.ImportNode)
		if !ok {
			continue
		}
		ref := statement.Name.AsString()
		if _, err := builtIn.FindFileByPath(ref); err == nil || c.parsed[ref] != nil {
			continue
		}
		loaded, text, err := "", "", fs.ErrNotExist
		if c.opts.Load != nil {
			loaded, text, err = c.opts.Load(file, ref)
		}
		if errors.Is(err, fs.ErrNotExist) && commonType(ref) != nil {
			continue
		} else if err != nil {
			return schemafile.LoadError(c.position(tree.NodeInfo(statement.Name).Start()), "the import", ref, err)
		}
		if err := c.parse(ref, loaded, text); err != nil {
			return err
		}
	}
	return nil
}

// FindFileByPath makes the compiler a protocompile.Resolver.
func (c *compiler) FindFileByPath(path string) (protocompile.SearchResult, error) {
	if tree := c.parsed[path]; tree != nil {
		return protocompile.SearchResult{AST: tree}, nil
	}
	if file := commonType(path); file != nil {
		return protocompile.SearchResult{Desc: file}, nil
	}
	return builtIn.FindFileByPath(path)
}

func (c *compiler) position(at ast.SourcePos) lakeschema.Position {
	return lakeschema.Position{File: c.files[at.Filename], Line: at.Line, Column: at.Col}
}

func (c *compiler) word(file string, err error) *lakeschema.InputError {
	pos := lakeschema.Position{File: file}
	if placed, ok := errors.AsType[reporter.ErrorWithPos](err); ok {
		if err = placed.Unwrap(); c.files[placed.GetPosition().Filename] != "" {
			pos = c.position(placed.GetPosition())
		}
	}
	problem := strings.NewReplacer(`"."`, fmt.Sprintf("%q", file), " at .:", " at "+file+":").Replace(err.Error())
	return &lakeschema.InputError{Pos: pos, Problem: "invalid Protobuf: " + problem, Remedy: "correct it, as protoc would refuse it too"}
}
