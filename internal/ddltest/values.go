//go:build engines

package ddltest

import (
	"errors"
	"fmt"
	"math/big"
	"strings"

	"lakeplan/internal/engines"
	"lakeplan/internal/nesting"
	"lakeplan/internal/sqltext"
	"lakeplan/lakeschema"
)

// held returns what a leaf of this name holds in the one row. Only the name decides, so it is the
// same before and after any change that keeps values.
func held(name string) string {
	switch strings.ToLower(name)[0] {
	case 'a':
		return "1"
	case 'b':
		return "2"
	case 'r':
		return "3"
	case 'x':
		return "NULL"
	}
	return "9"
}

// tooBig is what longs and strings hold, so that reading them as int cannot be right.
const tooBig = "5000000000"

func (s *session) dialect() sqltext.Dialect {
	if s.trino {
		return sqltext.Trino
	}
	return sqltext.Spark
}

// literal spells the field's value in the one row.
func (s *session) literal(f lakeschema.Field) string {
	parts := make([]string, len(f.Type.Fields))
	for i, child := range f.Type.Fields {
		parts[i] = s.literal(child)
		if f.Type.Kind == lakeschema.Struct && !s.trino {
			parts[i] = sqltext.Spark.String(child.Name) + ", " + parts[i]
		}
	}
	inside := strings.Join(parts, ", ")
	switch f.Type.Kind {
	case lakeschema.Struct:
		return s.pick("named_struct(", "ROW(") + inside + ")"
	case lakeschema.List:
		return s.pick("array("+inside+")", "ARRAY["+inside+"]")
	case lakeschema.Map:
		return s.pick("map("+inside+")", "MAP(ARRAY["+parts[0]+"], ARRAY["+parts[1]+"])")
	case lakeschema.Timestamp:
		return s.pick("TIMESTAMP_NTZ", "TIMESTAMP") + " '" + written(f) + "'"
	}
	typ, err := s.dialect().Type(f.Type)
	s.check(err)
	return "CAST(" + written(f) + " AS " + typ + ")"
}

func written(f lakeschema.Field) string {
	switch f.Type.Kind {
	case lakeschema.Long, lakeschema.String:
		return tooBig
	case lakeschema.Timestamp:
		return "2024-01-31 12:00:00.000001"
	}
	return held(f.Name)
}

// expect spells the value that f must have, if it was written as the field of that name in start.
func expect(f lakeschema.Field, start []lakeschema.Field) string {
	was := f
	if old := lakeschema.Find(start, lakeschema.Path{strings.TrimSuffix(f.Name, "_new")}); old != nil {
		was = *old
	} else if held(f.Name) == "NULL" {
		return "NULL"
	}
	if !f.Type.Nested() {
		return written(was)
	}
	parts := make([]string, len(f.Type.Fields))
	for i, child := range f.Type.Fields {
		parts[i] = expect(child, was.Type.Fields)
	}
	return "(" + strings.Join(parts, " ") + ")"
}

// found spells a value as expect does.
func found(value any) string {
	var children []any
	switch v := value.(type) {
	case nil:
		return "NULL"
	case engines.Struct:
		children = v.Values
	case []any:
		children = v
	case engines.Map:
		for _, entry := range v {
			children = append(children, entry.Key, entry.Value)
		}
	case float64:
		return big.NewFloat(v).Text('f', -1)
	default:
		return fmt.Sprint(v)
	}
	parts := make([]string, len(children))
	for i, child := range children {
		parts[i] = found(child)
	}
	return "(" + strings.Join(parts, " ") + ")"
}

// reads returns how the columns of a table, whose row was written as start, fail to give its values.
func (s *session) reads(table string, columns, start []lakeschema.Field) error {
	s.Helper()
	names := make([]string, len(columns))
	for i, f := range columns {
		names[i] = s.dialect().Name(f.Name)
	}
	result, err := s.try("SELECT " + strings.Join(names, ", ") + " FROM " + table)
	if err != nil {
		return err
	}
	if len(result.Rows) != 1+s.repeats {
		return fmt.Errorf("%s has %d rows", table, len(result.Rows))
	}
	for _, row := range result.Rows {
		for i, f := range columns {
			if got, want := found(row[i]), expect(f, start); got != want {
				err = errors.Join(err, fmt.Errorf("%s %s reads %s, not %s", f.Name, f.Type, got, want))
			}
		}
	}
	return errors.Join(err, s.filters(table, columns, start))
}

// filters is reads for a filter on each field whose type has changed, which goes by the files' statistics.
func (s *session) filters(table string, columns, start []lakeschema.Field) error {
	var terms []string
	for path, f := range lakeschema.Walk(columns) {
		was := lakeschema.Find(start, path)
		if was != nil && !f.Type.Nested() && !was.Type.Equal(f.Type) && !nesting.InCollection(columns, path) {
			terms = append(terms, s.dialect().Path(path)+" = "+written(*was))
		}
	}
	if len(terms) == 0 {
		return nil
	}
	query := "SELECT 1 FROM " + table + " WHERE " + strings.Join(terms, " AND ")
	result, err := s.try(query)
	if err == nil && len(result.Rows) != 1+s.repeats {
		return fmt.Errorf("%s finds %d rows", query, len(result.Rows))
	}
	return err
}
