package contract

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/language/createtable"
	"lakeplan/internal/language/schemafile"
	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

var (
	childKeys = []string{"type", "required", "doc", "description", "fields", "element", "key", "value"}
	fieldKeys = slices.Concat([]string{"name"}, childKeys, []string{"aliases", "default", "initial_default"})
)

func fields(list *input.Node) []lakeschema.Field {
	var all []lakeschema.Field
	seen := map[string]int{}
	for _, n := range list.Items() {
		n.Entry("nullable").Key.Fail(`there is no key "nullable"`, "write required: true for a field that is never NULL, else required: false")
		// Text, as a name of nothing but spaces is a name to Parquet.
		name := n.Keys(fieldKeys...).Get("name").Text()
		if name == "" {
			n.Need("name", "order_id")
		} else if strings.TrimSpace(name) != "" {
			n.Get("name").Name()
		}
		if line, twice := seen[lakeschema.FoldName(name)]; twice {
			n.Fail(fmt.Sprintf("the field %q is repeated from line %d", name, line), "rename or remove one, as names match in any case")
		}
		seen[lakeschema.FoldName(name)] = n.Pos.Line
		f := field(name, n)
		f.Aliases = n.Get("aliases").Names()
		f.Default, f.InitialDefault = n.Get("default").Text(), n.Get("initial_default").Text()
		all = append(all, f)
	}
	if len(all) == 0 {
		list.Fail("there are no fields", "list at least one")
	}
	return all
}

func field(name string, n *input.Node) lakeschema.Field {
	f := lakeschema.Field{Name: name, Type: typeOf(name, n), Pos: n.Position()}
	if required := n.Get("required"); required.Bool() {
		f.Null = lakeschema.Required
	} else if required != nil {
		f.Null = lakeschema.Optional
	}
	for _, key := range []string{"doc", "description"} {
		if doc := n.Get(key); doc != nil {
			if f.DocStated {
				doc.Fail(fmt.Sprintf("%q has both doc and description", name), "keep one")
			}
			doc.Text()
			schemafile.Describe(&f, doc)
		}
	}
	return f
}

// typeOf reads a type that is spelt in one text, or whose children have keys of their own.
func typeOf(name string, n *input.Node) lakeschema.Type {
	kind := "struct"
	if n.Get("fields") == nil || n.Get("type") != nil {
		kind = strings.ToLower(n.Need("type", "string").Name())
	}
	var t lakeschema.Type
	var used []string
	switch {
	case kind == "struct":
		t, used = lakeschema.StructOf(fields(n.Need("fields", "[{name: city, type: string}]"))...), []string{"fields"}
	case (kind == "list" || kind == "array") && n.Get("fields") != nil && n.Get("element") == nil:
		t, used = lakeschema.ListOf(lakeschema.StructOf(fields(n.Get("fields"))...)), []string{"fields"}
		t.Fields[0].Pos = n.Pos
	case kind == "list" || kind == "array":
		t, used = lakeschema.Type{Kind: lakeschema.List, Fields: []lakeschema.Field{child(n, lakeschema.Element)}}, []string{"element"}
	case kind == "map":
		key := child(n, lakeschema.Key)
		if key.Null == lakeschema.Optional {
			n.Get("key").Fail("a map's key cannot be optional", "remove required: false")
		}
		key.Null = lakeschema.Required
		t, used = lakeschema.Type{Kind: lakeschema.Map, Fields: []lakeschema.Field{key, child(n, lakeschema.Value)}}, []string{"key", "value"}
	default:
		t = spelt(n.Get("type"))
	}
	for _, key := range []string{"fields", "element", "key", "value"} {
		if n.Get(key) != nil && !slices.Contains(used, key) {
			n.Entry(key).Key.Fail(fmt.Sprintf("%q has the type %q, which takes no %q", name, kind, key), "use type: struct with fields, type: list with element, or type: map with key and value")
		}
	}
	return t
}

func child(parent *input.Node, name string) lakeschema.Field {
	n := parent.Need(name, "string")
	if n.Is(input.Map) {
		return field(name, n.Keys(childKeys...))
	}
	return lakeschema.Field{Name: name, Type: spelt(n), Pos: n.Position()}
}

func spelt(n *input.Node) lakeschema.Type {
	t := input.Parsed(n, createtable.ParseType)
	for _, f := range lakeschema.Walk(t.Fields) {
		f.Pos = n.Pos
	}
	return t
}

func partition(list *input.Node, fields []lakeschema.Field) (levels []lakeschema.PartitionField, stated bool) {
	for _, n := range list.OneOrMore() {
		level := input.Parsed(n, parseLevel)
		source := lakeschema.Find(fields, level.Source)
		switch {
		case n.Err() != nil:
			return nil, true
		case source == nil:
			var paths []string
			for path := range lakeschema.Walk(fields) {
				paths = append(paths, path.String())
			}
			n.Fail(fmt.Sprintf("the partitioning names %s, which is not a field", level.Source), input.Choices(level.Source.String(), paths))
		case source.Type.Nested() || nesting.InCollection(fields, level.Source):
			n.Fail(fmt.Sprintf("cannot partition by %s", level.Source), "choose a primitive field outside any list or map")
		case slices.ContainsFunc(levels, level.Equal):
			n.Fail(fmt.Sprintf("the partitioning has %s twice", level), "keep one")
		}
		levels = append(levels, level)
	}
	return levels, list != nil
}

var (
	call       = input.Pattern(`(?s)^(\w+)(?:\[(\d+)\])?\s*\(\s*(?:(\d+)\s*,)?(.*?)(?:,\s*(\d+))?\s*\)$`)
	transforms = []string{lakeschema.Identity, "year", "month", "day", "hour", "bucket", "truncate", "void"}
)

// parseLevel reads region, day(ts), and bucket(8, id) in Spark's, Trino's or Iceberg's spelling.
func parseLevel(text string) (lakeschema.PartitionField, error) {
	level := lakeschema.PartitionField{Transform: lakeschema.Identity}
	text = strings.TrimSpace(text)
	if m := call().FindStringSubmatch(text); m != nil {
		level.Transform = strings.TrimSuffix(strings.ToLower(m[1]), "s")
		widths := strings.Fields(m[2] + " " + m[3] + " " + m[5])
		switch {
		case !slices.Contains(transforms, level.Transform):
			return level, fmt.Errorf("unknown partition transform %q; %s", m[1], input.Choices(m[1], transforms))
		case level.Transform == "bucket" || level.Transform == "truncate":
			width, err := strconv.ParseInt(strings.Join(widths, " "), 10, 32)
			if err != nil || width < 1 {
				return level, fmt.Errorf("%s needs one number above 0; write it like %[1]s(8, id)", level.Transform)
			}
			level.Transform = fmt.Sprintf("%s[%d]", level.Transform, width)
		case len(widths) > 0:
			return level, fmt.Errorf("%s takes only a field; write it like %[1]s(created_at)", level.Transform)
		}
		text = m[4]
	} else if strings.Contains(text, "(") && !strings.ContainsAny(text, "`\"") {
		return level, fmt.Errorf(`%q is not a partition transform; inside [ ], put one that holds a comma in quotes, as in "bucket(8, id)"`, text)
	}
	var err error
	level.Source, err = lakeschema.ParsePath(text)
	return level, err
}
