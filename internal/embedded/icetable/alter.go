package icetable

import (
	"context"
	"encoding/json"
	"maps"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	icebergschema "lakeplan/internal/format/iceberg"
	"lakeplan/lakeschema"
)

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
		want, err = s.after(a.updates)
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

// after returns the table that updates would leave.
func (s *State) after(updates []table.Update) (*lakeschema.Table, error) {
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
