package icetable

import (
	"net/url"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/iceberg-go"
	"github.com/google/uuid"

	"lakeplan/internal/embedded/datafile"
	"lakeplan/lakeschema"
)

// Partition is where the rows of one file belong.
type Partition struct {
	spec   int
	values map[int]any
	// Key is the same for equal partitions.
	Key string
	// folder is where its files go.
	folder string
}

// NewPath returns a location for a data file, whose name starts with prefix.
func (p Partition) NewPath(prefix string) string {
	return p.folder + "/" + prefix + uuid.NewString() + ".parquet"
}

// Partitioner places the rows of a file under one partition spec.
type Partitioner struct {
	state *State
	spec  *iceberg.PartitionSpec
	// old is the file that the rows come from, or nil.
	old *File
	// Sources are the fields from which each row's partition must be worked out. With none, all rows have the same.
	Sources []lakeschema.Path
	fields  []iceberg.PartitionField
}

// Partitioner returns how new rows are partitioned.
func (s *State) Partitioner() *Partitioner {
	return s.partitioner(s.Meta.DefaultPartitionSpec(), nil, nil)
}

// Repartitioner returns how the rows of a file are partitioned once some fields have changed. They keep
// the file's spec, so that a backfill moves no row that it need not.
func (s *State) Repartitioner(old *File, changed []lakeschema.Path) *Partitioner {
	return s.partitioner(old.spec, old, changed)
}

func (s *State) partitioner(spec int, old *File, changed []lakeschema.Path) *Partitioner {
	p := &Partitioner{state: s, spec: s.Meta.PartitionSpecByID(spec), old: old}
	for _, f := range p.spec.Fields() {
		path := pathOf(s.Table.Fields, f.SourceID())
		if !isVoid(f) && path != nil && (old == nil || slices.ContainsFunc(changed, path.Within)) {
			p.Sources, p.fields = append(p.Sources, path), append(p.fields, f)
		}
	}
	return p
}

func isVoid(f iceberg.PartitionField) bool {
	_, void := f.Transform.(iceberg.VoidTransform)
	return void
}

// Of returns the partition of a row, given a leaf for each of Sources.
func (p *Partitioner) Of(sources []datafile.Leaf, row int32) (Partition, error) {
	made := Partition{spec: p.spec.ID(), values: map[int]any{}, folder: p.state.dataFolder()}
	for _, f := range p.spec.Fields() {
		if made.values[f.FieldID] = nil; p.old != nil {
			made.values[f.FieldID] = p.old.partition[f.FieldID]
		}
	}
	for i, f := range p.fields {
		if made.values[f.FieldID] = nil; sources[i].IsNull(row) {
			continue
		}
		result := f.Transform.Apply(iceberg.Optional[iceberg.Literal]{Valid: true, Val: literal(p.state.Table.Field(p.Sources[i]).Type, sources[i].Values, int(row))})
		if !result.Valid {
			return made, refuse(UseEngine, "cannot work out the partition %s", f.Name)
		}
		made.values[f.FieldID] = result.Val.Any()
	}
	made.Key = groupOf(made.spec, made.values)
	if p.old != nil && len(p.fields) == 0 && strings.HasPrefix(p.old.Path, made.folder+"/") {
		made.folder = p.old.Path[:strings.LastIndexByte(p.old.Path, '/')]
		return made, nil
	}
	for _, f := range p.spec.Fields() {
		text := "null"
		if value := made.values[f.FieldID]; value != nil {
			text = f.Transform.ToHumanStr(value) //nolint:staticcheck // a folder's name is for people; readers go by the manifest
		}
		made.folder += "/" + folderName(f.Name) + "=" + folderName(text)
	}
	return made, nil
}

// folderName has no percent sign, which some readers of a location decode and some do not.
func folderName(text string) string {
	return strings.ReplaceAll(url.QueryEscape(text[:min(len(text), 32)]), "%", "_")
}

func literal(t lakeschema.Type, values arrow.Array, row int) iceberg.Literal {
	switch a := values.(type) {
	case *array.Boolean:
		return iceberg.NewLiteral(a.Value(row))
	case *array.Int32:
		return iceberg.NewLiteral(a.Value(row))
	case *array.Int64:
		return iceberg.NewLiteral(a.Value(row))
	case *array.Float32:
		return iceberg.NewLiteral(a.Value(row))
	case *array.Float64:
		return iceberg.NewLiteral(a.Value(row))
	case *array.Date32:
		return iceberg.NewLiteral(iceberg.Date(a.Value(row)))
	case *array.Time64:
		return iceberg.NewLiteral(iceberg.Time(a.Value(row)))
	case *array.Timestamp:
		if t.Kind == lakeschema.TimestampNS || t.Kind == lakeschema.TimestampTZNS {
			return iceberg.NewLiteral(iceberg.TimestampNano(a.Value(row)))
		}
		return iceberg.NewLiteral(iceberg.Timestamp(a.Value(row)))
	case *array.Decimal128:
		return iceberg.NewLiteral(iceberg.Decimal{Val: a.Value(row), Scale: t.Scale})
	case *array.String:
		return iceberg.NewLiteral(strings.Clone(a.Value(row)))
	case *array.Binary:
		return iceberg.NewLiteral(append([]byte{}, a.Value(row)...)) // nil would be NULL
	case *array.FixedSizeBinary:
		if t.Kind == lakeschema.UUID {
			return iceberg.NewLiteral(uuid.UUID(a.Value(row)))
		}
		return iceberg.FixedLiteral(slices.Clone(a.Value(row)))
	}
	return nil
}
