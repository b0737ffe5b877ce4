package avro

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/language/schemafile"
	"lakeplan/lakeschema"
)

// schema is an Avro type. A named one is shared by all that use it, so there may be cycles.
type schema struct {
	// kind is a primitive's name, record, enum, fixed, array, map or union.
	kind string
	// name and aliases are full names.
	name    string
	aliases []string
	fields  []field
	// members are a union's branches, an array's items or a map's values.
	members []*schema
	symbols []string
	size    int
	pos     lakeschema.Position
	// attributes is the JSON object, if the type was written as one.
	attributes *input.Node
}

type field struct {
	name    string
	aliases []string
	schema  *schema
	// fallback is the default, which may be a null node. It is nil if there is none.
	fallback   *input.Node
	attributes *input.Node
}

var primitives = map[string]lakeschema.Kind{
	"null": lakeschema.Unknown, "boolean": lakeschema.Boolean, "int": lakeschema.Int, "long": lakeschema.Long,
	"float": lakeschema.Float, "double": lakeschema.Double, "bytes": lakeschema.Binary, "string": lakeschema.String,
}

// parser reads the declarations of a file, and of those that it refers to.
type parser struct {
	opts    schemafile.Options
	named   map[string]*schema
	records []*schema
	loaded  map[string]bool
	// used are the types that something refers to by name.
	used map[*schema]bool
	// unresolved are names that were used before any declaration.
	unresolved []reference
	err        error
}

// reference is a use of a name, and the place that is to hold its type.
type reference struct {
	node      *input.Node
	namespace string
	slot      **schema
}

// parseAll reads a file and all that it refers to, and returns the type at its top.
func parseAll(root *input.Node, opts schemafile.Options) (p *parser, top *schema) {
	p = &parser{opts: opts, named: map[string]*schema{}, loaded: map[string]bool{root.Pos.File: true}}
	p.document(root, &top)
	p.resolve()
	return p, top
}

func (p *parser) check(err error) {
	if p.err == nil {
		p.err = err
	}
}

// document reads a schema, or the types of a protocol as a union.
func (p *parser) document(root *input.Node, top **schema) {
	if root.Is(input.Map) && root.Get("protocol") != nil && root.Get("type") == nil {
		p.parse(root.Need("types", "[...]"), root.Get("namespace").Text(), top)
	} else {
		p.parse(root, "", top)
	}
	p.check(root.Err())
}

// parse stores the type that n describes in slot, now or when its name is resolved.
func (p *parser) parse(n *input.Node, namespace string, slot **schema) {
	s := &schema{kind: "null", pos: n.Position()}
	*slot = s
	switch {
	case n == nil:
	case n.Is(input.Null):
		n.Fail("a type cannot be null", `write "null", in quotes`)
	case n.Is(input.Scalar):
		if s.kind = n.Text(); primitives[s.kind] == "" {
			p.unresolved = append(p.unresolved, reference{n, namespace, slot})
		}
	case n.Is(input.List):
		s.kind, s.members = "union", make([]*schema, len(n.Values()))
		for i, branch := range n.Values() {
			if p.parse(branch, namespace, &s.members[i]); s.members[i].kind == "union" {
				branch.Fail("a union cannot hold a union", "list all the types in one")
			}
		}
	default:
		p.object(n, namespace, slot)
	}
}

func (p *parser) object(n *input.Node, namespace string, slot **schema) {
	s, kind := *slot, n.Need("type", `"record"`)
	if !kind.Is(input.Scalar) {
		kind.Fail(`"type" must be a name here`, "take away the outer { }")
		return
	}
	switch s.kind, s.attributes = kind.Text(), n; s.kind {
	case "record", "error":
		s.kind = "record"
		p.records = append(p.records, s)
		p.fields(s, p.declare(s, namespace))
	case "enum":
		p.declare(s, namespace)
		s.symbols = n.Need("symbols", `["A", "B"]`).Names()
	case "fixed":
		p.declare(s, namespace)
		s.size = n.Need("size", "16").Int(0)
	case "array":
		s.members = make([]*schema, 1)
		p.parse(n.Need("items", `"string"`), namespace, &s.members[0])
	case "map":
		s.members = make([]*schema, 1)
		p.parse(n.Need("values", `"string"`), namespace, &s.members[0])
	default:
		if primitives[s.kind] == "" {
			p.unresolved = append(p.unresolved, reference{kind, namespace, slot})
		}
	}
}

func fullName(name, namespace string) string {
	if namespace == "" || strings.Contains(name, ".") {
		return strings.TrimPrefix(name, ".")
	}
	return namespace + "." + name
}

func splitName(full string) (namespace, name string) {
	at := strings.LastIndexByte(full, '.')
	return full[:max(at, 0)], full[at+1:]
}

// declare names s, and returns the namespace of what it encloses.
func (p *parser) declare(s *schema, namespace string) string {
	if own := s.attributes.Get("namespace"); own != nil {
		namespace = own.Text()
	}
	name := s.attributes.Need("name", `"Order"`)
	s.name = fullName(name.Name(), namespace)
	namespace, _ = splitName(s.name)
	for _, alias := range s.attributes.Get("aliases").Names() {
		s.aliases = append(s.aliases, fullName(alias, namespace))
	}
	// Files that refer to each other often repeat a type word for word.
	if earlier := p.named[s.name]; earlier == nil {
		p.named[s.name] = s
	} else if name.Err() == nil && earlier.attributes.JSON() != s.attributes.JSON() {
		name.Fail(fmt.Sprintf("%s is declared differently at %s", s.name, earlier.pos), "refer to that one by its name, or give this one another")
	}
	return namespace
}

func (p *parser) fields(s *schema, namespace string) {
	list := s.attributes.Need("fields", `[{"name": "id", "type": "long"}]`).Items()
	s.fields = make([]field, len(list))
	seen := make(map[string]bool, len(list))
	for i, n := range list {
		f := &s.fields[i]
		*f = field{name: n.Need("name", `"id"`).Name(), aliases: n.Get("aliases").Names(), fallback: n.Entry("default").Value, attributes: n}
		if seen[f.name] {
			n.Fail(fmt.Sprintf("%s has two fields named %s", s.name, f.name), "remove or rename one")
		}
		seen[f.name] = true
		p.parse(n.Need("type", `"string"`), namespace, &f.schema)
	}
}

// resolve gives every reference its type, loading other schemas where it must.
func (p *parser) resolve() {
	p.used = map[*schema]bool{}
	for i := 0; i < len(p.unresolved) && p.err == nil; i++ {
		r := p.unresolved[i]
		name := fullName(r.node.Text(), r.namespace)
		find := func() *schema {
			if s := p.named[name]; s != nil {
				return s
			}
			return p.named[r.node.Text()]
		}
		for more := true; more && find() == nil; {
			more = p.load(r.node, name)
		}
		if *r.slot = find(); *r.slot == nil {
			known := slices.Concat(slices.Sorted(maps.Keys(primitives)), slices.Sorted(maps.Keys(p.named)))
			_, short := splitName(name)
			remedy := fmt.Sprintf("declare it here, or in %s.avsc beside this file", short)
			if near := input.Suggest(r.node.Text(), known); near != "" {
				remedy = fmt.Sprintf("did you mean %q?", near)
			} else if slices.Contains([]string{"record", "enum", "array", "map", "fixed"}, short) {
				remedy = fmt.Sprintf(`write it as an object: "type": {"type": %q, ...}`, short)
			}
			p.check(&lakeschema.InputError{Pos: r.node.Pos, Problem: fmt.Sprintf("the type %q is not declared", r.node.Text()), Remedy: remedy})
		}
		p.used[*r.slot] = true
	}
}

// load reports whether it read a further schema. A loader that cannot tell which one declares a name
// offers another each time.
func (p *parser) load(use *input.Node, name string) bool {
	if p.opts.Load == nil {
		return false
	}
	file, text, err := p.opts.Load(use.Pos.File, name)
	if errors.Is(err, fs.ErrNotExist) || err == nil && p.loaded[file] {
		return false
	}
	if err != nil {
		p.check(schemafile.LoadError(use.Pos, "the type", name, err))
		return false
	}
	p.loaded[file] = true
	root, err := use.Budget().ParseJSON(file, text)
	if p.check(err); err == nil {
		p.document(root, new(*schema))
	}
	return p.err == nil
}

// branchName tells the branches of a union apart.
func (s *schema) branchName() string {
	if s.name != "" {
		return s.name
	}
	return s.kind
}

// attribute returns the text of an attribute that is a single value. Any other is not ours to judge.
func attribute(n *input.Node, key string) string {
	if value := n.Get(key); value.Is(input.Scalar) {
		return value.Text()
	}
	return ""
}
