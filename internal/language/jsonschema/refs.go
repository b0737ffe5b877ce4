package jsonschema

import (
	"fmt"
	"net/url"
	"path"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/language/schemafile"
	"lakeplan/lakeschema"
)

// library holds the files that have been read, and finds what a $ref means. It fetches nothing itself.
type library struct {
	opts      schemafile.Options
	documents map[string]*document
	// order has the documents as they were read, and loaded what each file's references led to.
	order  []*document
	loaded map[[2]string]*document
}

// document is one file, indexed on first need.
type document struct {
	root *input.Node
	// named are the schemas that have an $id or an $anchor, by their whole address.
	named map[string]*input.Node
	// scopes gives the resource in which each $ref stands.
	scopes map[*input.Node]resource
}

// resource is a schema with an address of its own, from which pointers and relative addresses count.
type resource struct {
	root *input.Node
	base *url.URL
}

// here is the address of a file that states none.
var here = &url.URL{Scheme: "file", Path: "/"}

func (l *library) add(root *input.Node) *document {
	d := &document{root: root}
	l.documents[root.Pos.File], l.order = d, append(l.order, d)
	return d
}

func (d *document) indexed() *document {
	if d.named == nil {
		d.named, d.scopes = map[string]*input.Node{}, map[*input.Node]resource{}
		d.index(d.root, resource{d.root, here})
	}
	return d
}

func (d *document) index(n *input.Node, in resource) {
	if n.Is(input.List) {
		for _, item := range n.Values() {
			d.index(item, in)
		}
	}
	if !n.Is(input.Map) {
		return
	}
	for _, key := range []string{"$id", "id"} {
		// Draft 4 has id, which elsewhere may be anything.
		if id := n.Get(key); id.IsText() && (key == "$id" || n == d.root || strings.HasPrefix(id.Text(), "#")) {
			if address, err := in.base.Parse(id.Text()); err == nil {
				if d.named[address.String()] = n; address.Fragment == "" {
					in = resource{n, address}
				}
			}
			break
		}
	}
	for _, e := range n.Entries() {
		switch key := e.Key.Text(); {
		case !e.Value.Is(input.Scalar):
			d.index(e.Value, in)
		case key == "$anchor" || key == "$dynamicAnchor":
			d.named[in.base.String()+"#"+e.Value.Text()] = n
		case isRef(key):
			d.scopes[e.Value] = in
		}
	}
}

func isRef(key string) bool { return key == "$ref" || key == "$dynamicRef" || key == "$recursiveRef" }

// follow returns the schema that the text of a $ref names.
func (l *library) follow(ref *input.Node) (*input.Node, error) {
	d := l.documents[ref.Pos.File].indexed()
	in := d.scopes[ref]
	location, fragment, _ := strings.Cut(ref.Text(), "#")
	if location != "" {
		var err error
		if d, in, err = l.locate(ref, in, location); err != nil {
			return nil, err
		}
	}
	if plain, err := url.PathUnescape(fragment); err == nil {
		fragment = plain
	}
	target, remedy := d.named[in.base.String()+"#"+fragment], "correct it, or add the definition"
	if fragment == "" || fragment[0] == '/' {
		target, remedy = in.root.Pointer(fragment)
	}
	if target == nil {
		return nil, &lakeschema.InputError{Pos: ref.Pos, Problem: fmt.Sprintf("the $ref %q names nothing in %s", ref.Text(), d.root.Pos.File), Remedy: remedy}
	}
	return target, nil
}

// locate finds a resource by its $id among the files at hand, or else asks the loader.
func (l *library) locate(ref *input.Node, from resource, location string) (*document, resource, error) {
	if address, err := from.base.Parse(location); err == nil {
		// Addresses that count from no $id mean something only within their own file.
		for _, d := range l.order {
			if n := d.indexed().named[address.String()]; n != nil && (address.Scheme != here.Scheme || d == l.documents[ref.Pos.File]) {
				return d, resource{n, address}, nil
			}
		}
	}
	key := [2]string{ref.Pos.File, location}
	if l.loaded[key] == nil {
		file, text, err := l.load(ref, from, location)
		if err != nil {
			return nil, resource{}, err
		}
		if l.documents[file] == nil {
			root, err := ref.Budget().ParseDocument(file, text)
			if err != nil {
				return nil, resource{}, err
			}
			l.add(root)
		}
		l.loaded[key] = l.documents[file]
	}
	d := l.loaded[key].indexed()
	in := resource{d.root, here}
	for _, key := range []string{"id", "$id"} {
		if d.root.Is(input.Map) && d.root.Get(key).IsText() {
			if address, err := here.Parse(d.root.Get(key).Text()); err == nil {
				in.base = address
			}
		}
	}
	return d, in, nil
}

// load asks for the location as it is written. Schemas that are published together are also kept
// together, so an address beneath the referring file's own is then tried as a path from that file.
func (l *library) load(ref *input.Node, from resource, location string) (file, text string, err error) {
	if file, text, err = l.opts.Follow(ref.Pos, "the $ref", location); err == nil {
		return file, text, nil
	}
	folder, _ := path.Split(from.base.String())
	if other, unescapeErr := url.PathUnescape(strings.TrimPrefix(location, folder)); unescapeErr == nil && other != location {
		if file, text, otherErr := l.opts.Follow(ref.Pos, "the $ref", other); otherErr == nil {
			return file, text, nil
		}
	}
	return "", "", err
}
