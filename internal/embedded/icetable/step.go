package icetable

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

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
