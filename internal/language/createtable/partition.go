package createtable

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/internal/nesting"
	"lakeplan/internal/sqlsyntax"
	"lakeplan/lakeschema"
)

// transforms maps each engine's name for a transform to Iceberg's.
var transforms = map[string]string{
	"identity": lakeschema.Identity, "bucket": "bucket", "truncate": "truncate", "void": "void",
	"year": "year", "years": "year", "month": "month", "months": "month",
	"day": "day", "days": "day", "date": "day", "hour": "hour", "hours": "hour", "date_hour": "hour",
}

const transformRemedy = "use a column, year(c), month(c), day(c), hour(c), bucket(n, c) or truncate(n, c)"

func (r *reader) partitioning(stmt *sqlsyntax.CreateTable, t *lakeschema.Table) error {
	t.PartitionStated = stmt.PartitionBy != nil
	for _, item := range stmt.PartitionBy {
		var err error
		if c := item.Column; c != nil {
			err = r.addPartition(t, c.Pos, []string{c.Name.Name}, lakeschema.Identity)
		} else {
			err = r.partitionExpr(t, item.Expr.Extent().Pos, item.Expr)
		}
		if err != nil {
			return err
		}
	}
	for _, p := range stmt.Properties {
		if key := strings.ToLower(p.Key); p.Clause == "WITH" && (key == "partitioning" || key == "partitioned_by") {
			t.PartitionStated = true
			if err := r.trinoPartitioning(t, p, key == "partitioned_by"); err != nil {
				return err
			}
		}
	}
	// Spark prints Iceberg's bucket transform as CLUSTERED BY. In other formats
	// buckets are files within a partition.
	if stmt.Buckets != "" && t.Format == "iceberg" {
		t.PartitionStated = true
		source := stmt.ClusterBy[0]
		if len(stmt.ClusterBy) > 1 {
			return r.errorAt(source[0].Pos, "an Iceberg bucket has one source column", "write bucket(n, c) in PARTITIONED BY for each")
		}
		transform, err := r.withWidth(source[0].Pos, "bucket", stmt.Buckets)
		if err != nil {
			return err
		}
		return r.addPartition(t, source[0].Pos, source.Parts(), transform)
	}
	return nil
}

// trinoPartitioning reads ARRAY['day(at)', ...], or with plain set, Hive's ARRAY['column', ...].
func (r *reader) trinoPartitioning(t *lakeschema.Table, p sqlsyntax.Property, plain bool) error {
	notStrings := r.errorAt(p.Pos, p.Key+" is not an array of strings", "write "+p.Key+" = ARRAY['column']")
	array, ok := p.Value.(*sqlsyntax.Array)
	if !ok {
		return notStrings
	}
	for _, item := range array.Items {
		l, ok := item.(*sqlsyntax.Literal)
		if !ok || l.Kind != sqlsyntax.StringLiteral {
			return notStrings
		}
		var x sqlsyntax.Expr = &sqlsyntax.Column{Name: sqlsyntax.Name{{Name: l.Value}}}
		// A keyword is a column's name here, so only calls go to the expression parser.
		if name, err := sqlsyntax.ParseName(l.Value, sqlsyntax.Trino); !plain && err == nil {
			x = &sqlsyntax.Column{Name: name}
		} else if !plain {
			if x, err = sqlsyntax.ParseExpr(l.Value, sqlsyntax.Trino); err != nil {
				return r.errorAt(l.Pos, fmt.Sprintf("cannot read the partition field %q", l.Value), transformRemedy)
			}
		}
		if err := r.partitionExpr(t, l.Pos, x); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) partitionExpr(t *lakeschema.Table, offset int, x sqlsyntax.Expr) error {
	if c, ok := x.(*sqlsyntax.Column); ok {
		return r.addPartition(t, offset, c.Name.Parts(), lakeschema.Identity)
	}
	call, ok := x.(*sqlsyntax.Call)
	if !ok {
		return r.errorAt(offset, "a partition field is a column or a transform of one", transformRemedy)
	}
	transform, ok := transforms[call.Func()]
	if !ok {
		return r.errorAt(offset, fmt.Sprintf("unknown partition transform %q", call.Func()), transformRemedy)
	}
	// Spark writes the width first, Trino last.
	var sources []*sqlsyntax.Column
	var widths []string
	for _, arg := range call.Args {
		if c, ok := arg.(*sqlsyntax.Column); ok {
			sources = append(sources, c)
		} else if l, ok := arg.(*sqlsyntax.Literal); ok && l.Kind == sqlsyntax.NumberLiteral {
			widths = append(widths, l.Value)
		}
	}
	wantWidths := 0
	if transform == "bucket" || transform == "truncate" {
		wantWidths = 1
	}
	if len(sources) != 1 || len(widths) != wantWidths || len(call.Args) != 1+wantWidths {
		return r.errorAt(offset, "wrong arguments for the partition transform "+call.Func(), transformRemedy)
	}
	if transform == "void" { // what a dropped partition field leaves in Iceberg v1
		return nil
	}
	if wantWidths == 1 {
		var err error
		if transform, err = r.withWidth(offset, transform, widths[0]); err != nil {
			return err
		}
	}
	return r.addPartition(t, offset, sources[0].Name.Parts(), transform)
}

func (r *reader) withWidth(offset int, transform, width string) (string, error) {
	n, err := strconv.ParseInt(width, 10, 32)
	if err != nil || n < 1 {
		return "", r.errorAt(offset, fmt.Sprintf("%s cannot take %s", transform, width), "give a whole number above 0")
	}
	return fmt.Sprintf("%s[%d]", transform, n), nil
}

func (r *reader) addPartition(t *lakeschema.Table, offset int, names []string, transform string) error {
	path, f := partitionSource(t.Fields, names)
	if f == nil && len(names) == 1 { // Trino quotes a nested source whole: "address.city"
		path, f = partitionSource(t.Fields, strings.Split(names[0], "."))
	}
	if f == nil {
		return r.noSource(t, offset, names)
	}
	field := lakeschema.PartitionField{Source: path, Transform: transform}
	switch {
	case !partitionable(f.Type, transform):
		return r.errorAt(offset, fmt.Sprintf("cannot partition by %s, since %s is of type %s", field, path, f.Type.Name()),
			"choose another field or transform")
	case slices.ContainsFunc(t.Partition, field.Equal):
		return r.errorAt(offset, fmt.Sprintf("the table is partitioned by %s twice", field), "keep one")
	}
	t.Partition = append(t.Partition, field)
	return nil
}

func (r *reader) noSource(t *lakeschema.Table, offset int, names []string) error {
	var candidates []string
	for path, f := range lakeschema.Walk(t.Fields) {
		if !f.Type.Nested() && !nesting.InCollection(t.Fields, path) {
			candidates = append(candidates, path.String())
		}
	}
	name, remedy := strings.Join(names, "."), "name a column, or a struct's field outside any array or map"
	if near := input.Suggest(name, candidates); near != "" {
		remedy = "did you mean " + near + "?"
	}
	return r.errorAt(offset, fmt.Sprintf("partition source %q is not a column of %s", name, t.Name), remedy)
}

// partitionSource follows names through structs, and returns them as they are declared.
func partitionSource(fields []lakeschema.Field, names []string) (path lakeschema.Path, f *lakeschema.Field) {
	for _, name := range names {
		i := lakeschema.Index(fields, name)
		if i < 0 || f != nil && f.Type.Kind != lakeschema.Struct {
			return nil, nil
		}
		f = &fields[i]
		path, fields = append(path, f.Name), f.Type.Fields
	}
	return path, f
}

// partitionable follows the table of source types under "Partition Transforms"
// in Iceberg's specification.
func partitionable(t lakeschema.Type, transform string) bool {
	name, _, _ := strings.Cut(transform, "[")
	switch t.Kind {
	case lakeschema.Struct, lakeschema.List, lakeschema.Map, lakeschema.Variant, lakeschema.Geometry, lakeschema.Geography:
		return false
	case lakeschema.Timestamp, lakeschema.TimestampTZ, lakeschema.TimestampNS, lakeschema.TimestampTZNS:
		return name != "truncate"
	case lakeschema.Date:
		return name != "truncate" && name != "hour"
	case lakeschema.Time, lakeschema.UUID, lakeschema.Fixed:
		return name == lakeschema.Identity || name == "bucket"
	case lakeschema.Boolean, lakeschema.Float16, lakeschema.Float, lakeschema.Double, lakeschema.Interval, lakeschema.Unknown:
		return name == lakeschema.Identity
	}
	return name == lakeschema.Identity || name == "bucket" || name == "truncate"
}
