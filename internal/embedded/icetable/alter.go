package icetable

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"lakeplan/internal/execute"
	icebergschema "lakeplan/internal/format/iceberg"
	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

const formatVersion = "format-version"

// Step returns the table that an operation on its definition leaves, or a refusal if it would leave one
// that some reader cannot load, or whose files no longer read right. It does not look at rows.
func Step(t *lakeschema.Table, op lakeschema.Op) (*lakeschema.Table, error) {
	op, err := admit(t, op)
	var next *lakeschema.Table
	if err == nil {
		next, err = lakeschema.Simulate(t, op)
	}
	if err == nil {
		err = validate(next)
	}
	if err != nil {
		return nil, refuse("plan again, or change the desired schema", "cannot %s: %v", strings.TrimSpace(string(op.Kind)+" "+op.Path.String()), err)
	}
	if op.Kind == lakeschema.OpSetProperty && op.Name == formatVersion {
		next.Version, _ = strconv.Atoi(op.Value)
		next.Can = icebergschema.Capabilities(next.Version, t.Can.NamesReturn)
		delete(next.Properties, formatVersion)
	}
	return next, nil
}

func admit(t *lakeschema.Table, op lakeschema.Op) (lakeschema.Op, error) {
	f := t.Field(op.Path)
	inKey := nesting.InKey(t.Fields, op.Path)
	switch op.Kind {
	case lakeschema.OpAdd, lakeschema.OpDrop, lakeschema.OpRename, lakeschema.OpWiden, lakeschema.OpMove, lakeschema.OpRelax, lakeschema.OpRequire:
		if inKey {
			return op, errors.New("a map's key cannot change")
		}
	}
	switch op.Kind {
	case lakeschema.OpAdd:
		fields, err := stored([]lakeschema.Field{*op.Field}, t.Can)
		if err != nil {
			return op, err
		}
		op.Field = &fields[0]
		return op, nameIsFree(t, op.Path.Parent().Child(op.Field.Name), -1)
	case lakeschema.OpRename:
		if f != nil {
			return op, nameIsFree(t, op.Path.Parent().Child(op.Name), f.ID)
		}
	case lakeschema.OpDrop:
		if f == nil {
			break
		}
		for _, inner := range lakeschema.Walk([]lakeschema.Field{*f}) {
			if slices.Contains(t.History.OldPartitionSources, inner.ID) {
				return op, errors.New("an earlier partitioning needs it, and some readers fail on a table without it")
			}
		}
	case lakeschema.OpWiden:
		wider, err := t.Can.Store(*op.Type)
		if op.Type = &wider; err == nil && f != nil && !f.Type.Equal(wider) && !t.Can.Widens(f.Type, wider) {
			err = fmt.Errorf("files of %s cannot be read as %s", f.Type.Name(), wider.Name())
		}
		return op, err
	case lakeschema.OpSetProperty:
		if version, _ := strconv.Atoi(op.Value); op.Name == formatVersion && (version < t.Version || version > 3) {
			return op, fmt.Errorf("the format version cannot go from %d to %s", t.Version, op.Value)
		}
	case lakeschema.OpMove, lakeschema.OpRelax, lakeschema.OpRequire, lakeschema.OpComment, lakeschema.OpRepartition, lakeschema.OpSort, lakeschema.OpIdentify:
	default:
		return op, errors.New("that is not an operation on an Iceberg table")
	}
	return op, nil
}

func nameIsFree(t *lakeschema.Table, path lakeschema.Path, id int) error {
	if source, used := t.History.PartitionNames[strings.Join(path, ".")]; used && source != id {
		return fmt.Errorf("a partition field has the name %s", path)
	}
	if len(path) == 1 && slices.ContainsFunc(t.Can.Reserved, func(name string) bool { return lakeschema.SameName(name, path[0]) }) {
		return fmt.Errorf("%s is the name of a metadata column", path)
	}
	return nil
}

// Redefinition is a table's next definition.
type Redefinition struct {
	Next *lakeschema.Table
	// Repartition and Sort say that those are to be set. Otherwise they stay as the metadata has them.
	Repartition, Sort bool
	// Branches must still have the rows that were checked. Empty means main.
	Branches []string
}

// Redefine commits what plan makes of the table, once. If another writer comes first, plan is asked again.
func (t *Table) Redefine(ctx context.Context, expected *lakeschema.Table, plan func(*State) (Redefinition, error)) error {
	_, err := t.commit(ctx, func(s *State) (*attempt, error) {
		if err := s.matches(expected); err != nil {
			return nil, err
		}
		r, err := plan(s)
		if err != nil {
			return nil, err
		}
		return s.redefinition(r)
	})
	return err
}

// CanRedefine returns why a definition cannot be committed, or nil.
func (s *State) CanRedefine(r Redefinition) error {
	_, err := s.redefinition(r)
	return err
}

func (s *State) redefinition(r Redefinition) (*attempt, error) {
	a := &attempt{requirements: append(s.unmoved(r.Branches...), table.AssertLastAssignedFieldID(s.Meta.LastColumnID()), table.AssertDefaultSpecID(s.Meta.DefaultPartitionSpec()),
		table.AssertDefaultSortOrderID(s.Meta.DefaultSortOrder()))}
	err := s.addUpdates(a, r)
	var want *lakeschema.Table
	if err == nil {
		want, err = s.rehearse(a.updates)
	}
	if err != nil {
		return nil, refuse(UseEngine, "cannot make this change: %v", err)
	}
	if sameDefinition(s.Table, want) {
		return nil, nil
	}
	a.landed = func(later *State) bool { return sameDefinition(later.Table, want) }
	return a, nil
}

// rehearse returns the table that updates would leave.
func (s *State) rehearse(updates []table.Update) (*lakeschema.Table, error) {
	meta, err := table.UpdateTableMetadata(s.Meta, updates, "")
	if err != nil {
		return nil, err
	}
	text, err := json.Marshal(meta)
	if err != nil {
		return nil, err
	}
	return icebergschema.Parse(s.File, text, false)
}

func sameDefinition(a, b *lakeschema.Table) bool {
	spell := func(t *lakeschema.Table) string {
		text, _ := json.Marshal([]any{t.UUID, t.Version, t.Fields, t.Partition, t.Sort, t.Identifiers})
		return string(text)
	}
	return spell(a) == spell(b) && maps.Equal(a.Properties, b.Properties)
}

func (s *State) addUpdates(a *attempt, r Redefinition) error {
	if err := validate(r.Next); err != nil {
		return err
	}
	if r.Next.Version != s.Meta.Version() {
		a.updates = append(a.updates, table.NewUpgradeFormatVersionUpdate(r.Next.Version))
	}
	id := 0
	for _, schema := range s.Meta.Schemas() {
		id = max(id, schema.ID+1)
	}
	schema, err := schemaOf(r.Next, id)
	if err != nil {
		return err
	}
	if !schema.Equals(s.Meta.CurrentSchema()) {
		a.updates = append(a.updates, table.NewAddSchemaUpdate(schema), table.NewSetCurrentSchemaUpdate(-1))
	}
	if r.Repartition {
		spec, err := specOf(r.Next, schema, s.Meta)
		if err != nil {
			return err
		}
		if last := s.Meta.LastPartitionSpecID(); last != nil {
			a.requirements = append(a.requirements, table.AssertLastAssignedPartitionID(*last))
		}
		a.updates = append(a.updates, table.NewAddPartitionSpecUpdate(&spec, false), table.NewSetDefaultSpecUpdate(-1))
	}
	if r.Sort {
		id := 1
		for _, order := range s.Meta.SortOrders() {
			id = max(id, order.OrderID()+1)
		}
		order, err := orderOf(r.Next, schema, id)
		if err != nil {
			return err
		}
		a.updates = append(a.updates, table.NewAddSortOrderUpdate(&order), table.NewSetDefaultSortOrderUpdate(-1))
	}
	return s.addProperties(a, r.Next)
}

func (s *State) addProperties(a *attempt, next *lakeschema.Table) error {
	properties := followFields(s.Table, next)
	if text, mapped := properties[icebergschema.NameMappingProperty]; mapped {
		var mapping []iceberg.MappedField
		if err := json.Unmarshal([]byte(text), &mapping); err != nil {
			return err
		}
		names := map[int]string{}
		for _, f := range lakeschema.Walk(s.Table.Fields) {
			names[f.ID] = f.Name
		}
		before, _ := json.Marshal(mapping)
		if after, _ := json.Marshal(mapNames(mapping, names, next.Fields)); string(after) != string(before) {
			properties[icebergschema.NameMappingProperty] = string(after)
		}
	}
	var removed []string
	for key, value := range s.Table.Properties {
		if now, kept := properties[key]; !kept {
			removed = append(removed, key)
		} else if now == value {
			delete(properties, key)
		}
	}
	if len(removed) > 0 {
		a.updates = append(a.updates, table.NewRemovePropertiesUpdate(removed))
	}
	if len(properties) > 0 {
		a.updates = append(a.updates, table.NewSetPropertiesUpdate(properties))
	}
	return nil
}

// Definition is a table to create.
type Definition struct {
	// Table is what it will be, but for the order of its ids.
	Table      *lakeschema.Table
	schema     *iceberg.Schema
	spec       iceberg.PartitionSpec
	order      table.SortOrder
	properties iceberg.Properties
	location   string
}

// Define checks a table that is to be created.
func Define(desired *lakeschema.Table) (Definition, error) {
	d, err := define(*desired)
	if err != nil {
		return d, refuse("change the desired schema", "cannot create the table: %v", err)
	}
	return d, nil
}

func define(t lakeschema.Table) (d Definition, err error) {
	if t.Version == 0 {
		if t.Version, err = strconv.Atoi(t.Properties[formatVersion]); err != nil {
			t.Version = 2
		}
	}
	t.Format, t.Can, t.History = icebergschema.Format, icebergschema.Capabilities(t.Version, false), lakeschema.History{}
	if t.Fields, err = stored(t.Fields, t.Can); err != nil {
		return d, err
	}
	for path, f := range lakeschema.Walk(t.Fields) {
		if err := nameIsFree(&t, path, -1); err != nil {
			return d, err
		}
		t.History.LastID++
		f.ID = t.History.LastID
	}
	if err := validate(&t); err != nil {
		return d, err
	}
	d = Definition{Table: &t, location: t.Location, properties: iceberg.Properties{"write.parquet.compression-codec": "zstd"}}
	maps.Copy(d.properties, t.Properties)
	d.properties[formatVersion] = strconv.Itoa(t.Version)
	if d.schema, err = schemaOf(&t, 0); err != nil {
		return d, err
	}
	if d.spec, err = specOf(&t, d.schema, nil); err != nil {
		return d, err
	}
	if d.order, err = orderOf(&t, d.schema, 1); err != nil {
		return d, err
	}
	_, err = table.NewMetadata(d.schema, &d.spec, d.order, "new", d.properties)
	return d, err
}

// CanCreate returns why the table cannot be created, or nil.
func (t *Table) CanCreate(ctx context.Context) error { return t.home.CanCreate(ctx) }

// Create makes the table.
func (t *Table) Create(ctx context.Context, d Definition) error {
	err := t.home.Create(ctx, d)
	switch {
	case errors.Is(err, ErrBeaten):
		return fmt.Errorf("%w: it exists by now", execute.ErrChanged)
	case errors.Is(err, ErrInDoubt):
		return undecided{err}
	}
	return err
}
