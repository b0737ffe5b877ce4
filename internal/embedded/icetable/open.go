package icetable

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"lakeplan/internal/embedded/datafile"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

// Open opens a task's data file, and works out which of its rows are deleted.
func (t *Table) Open(ctx context.Context, s *State, task Task) (*datafile.Input, error) {
	in, err := s.open(task.File)
	if err != nil {
		return nil, err
	}
	in.Match.Supply = s.supply(task.File)
	if err := t.markDeleted(ctx, s, task, in); err != nil {
		in.Close()
		return nil, err
	}
	return in, nil
}

func (s *State) open(f *File) (*datafile.Input, error) {
	file, err := s.Files.Open(f.Path)
	if err != nil {
		return nil, err
	}
	in, err := datafile.OpenInput(f.Path, file, f.Bytes)
	if err != nil {
		return nil, err
	}
	if rows := in.Start(in.Groups()); rows != f.Rows {
		in.Close()
		return nil, in.Fault(fmt.Errorf("it has %d rows, and the manifest says %d", rows, f.Rows))
	}
	if in.HasIDs() {
		return in, nil
	}
	mapping := s.Meta.NameMapping()
	if f.content == iceberg.EntryContentPosDeletes {
		in.Match.ByName = true
	} else if mapping == nil {
		in.Close()
		return nil, refuse(UseEngine, "cannot read %s, which has no field ids, in a table without a name mapping", lakepath.Redact(f.Path))
	}
	in.Match.MappedID = func(path lakeschema.Path) int {
		level, id := []iceberg.MappedField(mapping), -1
		for _, name := range path {
			at := slices.IndexFunc(level, func(m iceberg.MappedField) bool { return slices.Contains(m.Names, name) })
			if at < 0 || level[at].FieldID == nil {
				return -1
			}
			level, id = level[at].Fields, *level[at].FieldID
		}
		return id
	}
	return in, nil
}

// supply gives the fields that a file lacks their values, by the specification's rules of column projection.
func (s *State) supply(file *File) func(lakeschema.Path, lakeschema.Field, bool) (arrow.Array, error) {
	return func(_ lakeschema.Path, f lakeschema.Field, held bool) (arrow.Array, error) {
		if held {
			return nil, nil
		}
		if spec := s.Meta.PartitionSpecByID(file.spec); spec != nil {
			for _, p := range spec.Fields() {
				if _, identity := p.Transform.(iceberg.IdentityTransform); identity && p.SourceID() == f.ID {
					return partitionValue(f.Type, file.partition[p.FieldID])
				}
			}
		}
		if f.InitialDefault == "" || f.InitialDefault == "null" {
			return nil, nil
		}
		return defaultValue(f)
	}
}

func partitionValue(t lakeschema.Type, value any) (arrow.Array, error) {
	switch v := value.(type) {
	case nil:
		return datafile.Null(t), nil
	case []byte:
		return datafile.Parse(t, string(v))
	case uuid.UUID:
		return datafile.Parse(t, string(v[:]))
	case iceberg.DecimalLiteral:
		return datafile.Parse(t, v.Val.ToString(int32(v.Scale)))
	case float32:
		return datafile.Parse(t, fmt.Sprint(float64(v)))
	}
	if n := reflect.ValueOf(value); n.CanInt() {
		return counted(t, n.Int())
	}
	return datafile.Parse(t, fmt.Sprint(value))
}

// counted returns an integer, or the date or time that is so many units from the epoch.
func counted(t lakeschema.Type, n int64) (arrow.Array, error) {
	want := datafile.TypeOf(t)
	fixed, ok := want.(arrow.FixedWidthDataType)
	if !ok || arrow.IsFloating(want.ID()) || fixed.BitWidth() != 32 && fixed.BitWidth() != 64 {
		return datafile.Parse(t, strconv.FormatInt(n, 10))
	}
	raw := arrow.GetBytes([]int64{n})
	if fixed.BitWidth() == 32 {
		raw = arrow.GetBytes([]int32{int32(n)})
	}
	return array.MakeFromData(array.NewData(want, 1, []*memory.Buffer{nil, memory.NewBufferBytes(raw)}, nil, 0, 0)), nil
}

// defaultValue reads an initial default, in the specification's JSON form of a single value.
func defaultValue(f lakeschema.Field) (arrow.Array, error) {
	text := f.InitialDefault
	switch {
	case f.Type.Kind == lakeschema.Struct && text == "{}":
		var children []arrow.ArrayData
		for _, child := range f.Type.Fields {
			value := datafile.Null(child.Type)
			if child.InitialDefault != "" && child.InitialDefault != "null" {
				var err error
				if value, err = defaultValue(child); err != nil {
					return nil, err
				}
			}
			children = append(children, value.Data())
		}
		return array.MakeFromData(array.NewData(datafile.TypeOf(f.Type), 1, []*memory.Buffer{nil}, children, 0, 0)), nil
	case f.Type.Nested():
		return nil, errors.New("only Spark or Trino can read the default of a container")
	case json.Unmarshal([]byte(text), &text) != nil:
		if n, err := strconv.ParseInt(text, 10, 64); err == nil {
			return counted(f.Type, n)
		}
	case f.Type.Kind == lakeschema.Binary || f.Type.Kind == lakeschema.Fixed || f.Type.Kind == lakeschema.UUID:
		raw, err := hex.DecodeString(strings.ReplaceAll(text, "-", ""))
		if err != nil {
			return nil, fmt.Errorf("its default is not hexadecimal: %w", err)
		}
		text = string(raw)
	}
	return datafile.Parse(f.Type, text)
}

// fieldByID returns a field that is reached through structs alone, as the newest schema that has it
// does: its path, and the column that holds nothing else.
func (s *State) fieldByID(id int) (lakeschema.Path, lakeschema.Field, bool) {
	for _, schema := range slices.Backward(s.Table.History.Schemas) {
		for path, f := range lakeschema.Walk(schema.Fields) {
			if f.ID != id || nesting.InCollection(schema.Fields, path) {
				continue
			}
			column := *f
			for above := path.Parent(); len(above) > 0; above = above.Parent() {
				parent := *lakeschema.Find(schema.Fields, above)
				parent.Type.Fields = []lakeschema.Field{column}
				column = parent
			}
			return path, column, true
		}
	}
	return nil, lakeschema.Field{}, false
}
