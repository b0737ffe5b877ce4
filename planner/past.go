package planner

import (
	"slices"
	"strconv"

	"lakeplan/lakeschema"
)

// past answers questions about the schemas that a table has had.
type past struct {
	table *lakeschema.Table
	// names holds each folded name that a container has had, behind the container's key.
	names map[string]bool
	// bearers holds the id of the first field that had each of those names.
	bearers map[string]int
	// versions lists, oldest first, the forms of the field with each id.
	versions map[int][]fieldVersion
}

type fieldVersion struct {
	schema *lakeschema.SchemaVersion
	field  *lakeschema.Field
}

// history indexes the table's past on first use, since most plans never ask.
func (p *planning) history() *past {
	if p.past != nil {
		return p.past
	}
	p.past = &past{p.table, map[string]bool{}, map[string]int{}, map[int][]fieldVersion{}}
	for i := range p.table.History.Schemas {
		schema := &p.table.History.Schemas[i]
		p.past.index(schema, containerKey(0, nil), nil, schema.Fields)
	}
	for _, path := range p.table.History.MappedNames {
		p.past.names[containerKey(0, path.Parent())+lakeschema.FoldName(path.Last())] = true
	}
	return p.past
}

func (h *past) index(schema *lakeschema.SchemaVersion, key string, path lakeschema.Path, fields []lakeschema.Field) {
	for i := range fields {
		f := &fields[i]
		if name := key + lakeschema.FoldName(f.Name); !h.names[name] {
			h.names[name], h.bearers[name] = true, f.ID
		}
		if f.ID != 0 {
			h.versions[f.ID] = append(h.versions[f.ID], fieldVersion{schema, f})
		}
		if f.Type.Nested() {
			child := path.Child(f.Name)
			h.index(schema, containerKey(h.id(f), child), child, f.Type.Fields)
		}
	}
}

func (h *past) id(f *lakeschema.Field) int {
	if !h.table.Can.FieldIDs {
		return 0
	}
	return f.ID
}

// containerKey identifies a container by id where it has one, since its path may have changed.
func containerKey(id int, path lakeschema.Path) string {
	if id != 0 {
		return strconv.Itoa(id) + "\x01"
	}
	return "/" + path.Key() + "\x01"
}

// had reports whether the container has ever had a field of this name.
func (h *past) had(container *node, name string) bool {
	name, path := lakeschema.FoldName(name), container.live()
	return h.names[containerKey(h.id(container.have), path)+name] || h.names[containerKey(0, path)+name]
}

// dropped reports whether a field that was once at path is gone, and not only renamed.
func (h *past) dropped(path lakeschema.Path) bool {
	for _, schema := range slices.Backward(h.table.History.Schemas) {
		if old := lakeschema.Find(schema.Fields, path); old != nil && old.ID != 0 {
			for _, f := range lakeschema.Walk(h.table.Fields) {
				if f.ID == old.ID {
					return false
				}
			}
			return true
		}
	}
	return false
}

// mayHaveHad is had, where a table whose history is not known may have had anything. So may a
// container that was itself put in another's place.
func (h *past) mayHaveHad(container *node, name string) bool {
	schemas := h.table.History.Schemas
	if len(schemas) == 0 || !h.table.Can.FieldIDs || h.had(container, name) {
		return true
	}
	versions := h.versions[container.have.ID]
	return schemas[0].ID > 0 || container.parent != nil && (len(versions) == 0 || versions[0].schema != &schemas[0])
}

// birth returns the schema that first had the field with this id, or nil if that may be one which
// the table no longer keeps.
func (h *past) birth(id int) *lakeschema.SchemaVersion {
	versions := h.versions[id]
	if len(versions) == 0 || versions[0].schema == &h.table.History.Schemas[0] && versions[0].schema.ID > 0 {
		return nil
	}
	return versions[0].schema
}

// couldShadow reports whether a field came after the one whose shadow it may be, as far as anything tells.
func (h *past) couldShadow(container *node, shadow, old *lakeschema.Field) bool {
	if shadow.Null == lakeschema.Required {
		return false
	}
	if schemas := h.table.History.Schemas; h.id(shadow) == 0 && !h.table.Can.PlainFiles && len(schemas) > 0 && schemas[0].ID == 0 {
		has := func(s lakeschema.SchemaVersion, f *lakeschema.Field) bool {
			return lakeschema.Find(s.Fields, container.live().Child(f.Name)) != nil
		}
		return slices.ContainsFunc(schemas, func(s lakeschema.SchemaVersion) bool { return has(s, old) && !has(s, shadow) })
	}
	born := h.birth(shadow.ID)
	return h.id(shadow) == 0 || shadow.ID > old.ID && (born == nil || born != h.birth(old.ID))
}

// reborn reports whether another field had n's name before it.
func (h *past) reborn(n *node) bool {
	first := h.bearers[containerKey(h.id(n.parent.have), n.parent.live())+lakeschema.FoldName(n.name)]
	return first != 0 && first != n.have.ID
}

// holds reports whether any schema in the history has the field with this id.
func (h *past) holds(id int) bool { return len(h.versions[id]) > 0 }

// first returns the oldest schema in which the field with this id passes test, or nil.
func (h *past) first(id int, test func(*lakeschema.Field) bool) *lakeschema.SchemaVersion {
	for _, v := range h.versions[id] {
		if test(v.field) {
			return v.schema
		}
	}
	return nil
}

// since returns the schema from which on the field with this id has passed test without a break, or nil.
func (h *past) since(id int, test func(*lakeschema.Field) bool) *lakeschema.SchemaVersion {
	var start *lakeschema.SchemaVersion
	for _, v := range h.versions[id] {
		if !test(v.field) {
			start = nil
		} else if start == nil {
			start = v.schema
		}
	}
	return start
}

// original reports whether a field has been in its struct from the start, so that every data file
// that has the struct has the field.
func (h *past) original(n *node) bool {
	for _, schema := range h.table.Data.FileSchemas {
		if lakeschema.Find(schema.Fields, n.parent.live()) != nil && lakeschema.Find(schema.Fields, n.live()) == nil {
			return false
		}
	}
	if h.id(n.have) == 0 && !h.table.Can.PlainFiles { // a field with no id has never had another name
		return !slices.ContainsFunc(h.table.History.Schemas, func(s lakeschema.SchemaVersion) bool {
			return lakeschema.Find(s.Fields, n.parent.live()) != nil && lakeschema.Find(s.Fields, n.live()) == nil
		})
	}
	// Some formats give no id to a list's element or a map's value, which is as old as its container.
	parent := n.parent
	for parent.have.ID == 0 && parent.parent != nil && !parent.named() {
		parent = parent.parent
	}
	parents, own := h.versions[h.id(parent.have)], h.versions[h.id(n.have)]
	return len(parents) == 0 || len(own) > 0 && own[0].schema == parents[0].schema
}
