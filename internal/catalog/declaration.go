package catalog

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"lakeplan/internal/catalog/rules"
	"lakeplan/internal/language/createtable"
	"lakeplan/internal/language/structtype"
	"lakeplan/internal/plain"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
)

// bookkeeping are the parameters that a metastore or an engine keeps for itself.
var bookkeeping = []string{"EXTERNAL", "transient_lastDdlTime", "COLUMN_STATS_ACCURATE", "numFiles", "numFilesErasureCoded", "numPartitions",
	"numRows", "rawDataSize", "totalSize", "last_modified_by", "last_modified_time", "comment"}

// declaration returns a table of plain files as its CREATE TABLE statement would give it.
func (r *record) declaration(at directory.Location, format string) (*lakeschema.Table, error) {
	t := &lakeschema.Table{Name: at.Name.String(), Format: format, Location: r.folder(), Dialect: "athena",
		PartitionStated: true, Pos: lakeschema.Position{File: at.String()}, Properties: map[string]string{}}
	maps.Copy(t.Properties, r.parameters)
	// Athena has this among the SerDe's properties. It says whether columns are read by position.
	if key := plain.IndexAccessProperty(format); r.serdeParameters[key] != "" {
		t.Properties[key] = r.serdeParameters[key]
	}
	maps.DeleteFunc(t.Properties, func(key, _ string) bool {
		return strings.HasPrefix(key, "spark.sql.") || slices.Contains(bookkeeping, key)
	})
	var partitionNames []string
	for _, key := range r.partitionKeys {
		partitionNames = append(partitionNames, key.name)
	}
	hive, err := hiveFields(slices.Concat(r.columns, r.partitionKeys))
	t.Fields = hive
	if text := r.sparkSchema(); text != "" {
		t.Dialect = "spark"
		schema, sparkErr := structtype.Parse(text)
		if sparkErr != nil {
			return nil, &fault{problem: "the schema that Spark keeps in the table's properties cannot be read", detail: sparkErr.Error(), remedy: "declare the table again"}
		}
		// Spark's copy has the names' case, and the types that Hive lacks. Where Hive could not take
		// the schema at all, it was given the one column col.
		path, differs := firstDifference(nil, schema.Fields, hive)
		placeholder := len(r.columns) == 0 || len(r.columns) == 1 && r.columns[0].name == "col" && r.columns[0].typ == "array<string>"
		if differs && !placeholder && err == nil {
			note(t, rules.SchemasDiffer, lakeschema.Warning, path, "the metastore's columns and the schema that Spark keeps in the table's properties differ at %s", path)
		}
		// Spark believes the metastore over its own copy only for a table that it reads as Hive's.
		if !differs || placeholder || r.provider() != "" {
			t.Fields, err = schema.Fields, nil
			if listed := r.numbered("spark.sql.sources.schema.partCol."); len(listed) > 0 {
				partitionNames = listed
			}
		}
	}
	if err == nil && len(t.Fields) <= len(partitionNames) {
		err = &fault{problem: "the catalog declares no columns for this table", remedy: "declare them, or name the table's folder to read its files' schema"}
	}
	if err != nil {
		return nil, err
	}
	for _, name := range partitionNames {
		i := lakeschema.Index(t.Fields, name)
		if i < 0 {
			return nil, &fault{problem: fmt.Sprintf("the table is partitioned by %s, which its schema lacks", lakeschema.Path{name}), remedy: "declare the table again"}
		}
		t.Partition = append(t.Partition, lakeschema.PartitionField{Source: lakeschema.Path{t.Fields[i].Name}, Transform: lakeschema.Identity})
	}
	return t, nil
}

// numbered returns the parameters prefix0, prefix1 and so on.
func (r *record) numbered(prefix string) (values []string) {
	for {
		value, ok := r.parameters[prefix+strconv.Itoa(len(values))]
		if !ok {
			return values
		}
		values = append(values, value)
	}
}

// sparkSchema returns the JSON of a StructType, which Spark cuts into parts if it is long.
func (r *record) sparkSchema() string {
	return cmp.Or(r.parameters["spark.sql.sources.schema"], strings.Join(r.numbered("spark.sql.sources.schema.part."), ""))
}

func (r *record) buckets() (paths []lakeschema.Path) {
	names := r.numbered("spark.sql.sources.schema.bucketCol.")
	if len(names) == 0 {
		names = r.bucketColumns
	}
	for _, name := range names {
		paths = append(paths, lakeschema.Path{name})
	}
	return paths
}

// firstDifference compares two declarations by position, as far as Hive's types tell.
func firstDifference(parent lakeschema.Path, a, b []lakeschema.Field) (lakeschema.Path, bool) {
	inHive := func(t lakeschema.Type) string {
		switch t.Kind {
		case lakeschema.TimestampTZ:
			return string(lakeschema.Timestamp)
		case lakeschema.Char, lakeschema.Varchar:
			return string(lakeschema.String)
		}
		return t.Name()
	}
	for i := range max(len(a), len(b)) {
		if i >= len(a) {
			return parent.Child(b[i].Name), true
		}
		path := parent.Child(a[i].Name)
		if i >= len(b) || !lakeschema.SameName(a[i].Name, b[i].Name) || inHive(a[i].Type) != inHive(b[i].Type) {
			return path, true
		}
		if inner, differs := firstDifference(path, a[i].Type.Fields, b[i].Type.Fields); differs {
			return inner, true
		}
	}
	return nil, false
}

func hiveFields(columns []column) ([]lakeschema.Field, error) {
	fields := make([]lakeschema.Field, len(columns))
	for i, c := range columns {
		if lakeschema.Index(fields[:i], c.name) >= 0 {
			return nil, &fault{problem: fmt.Sprintf("the catalog declares the column %s twice", lakeschema.Path{c.name}),
				remedy: "keep a partition column out of the other columns; engines cannot read such a table"}
		}
		typ, err := hiveType(c.typ, 0)
		if err != nil {
			return nil, &fault{problem: fmt.Sprintf("the column %s has a type that cannot be read", lakeschema.Path{c.name}), detail: err.Error()}
		}
		fields[i] = lakeschema.Field{Name: c.name, Type: typ}
		if c.comment != "" && c.comment != "from deserializer" {
			fields[i].Doc, fields[i].DocStated = c.comment, true
		}
	}
	return fields, nil
}

const deepestType = 100

// hiveType reads a type as a metastore keeps it. That is not SQL: a field's name has no quotes,
// whatever it holds.
func hiveType(text string, depth int) (lakeschema.Type, error) {
	text = strings.TrimSpace(text)
	kind, inside, nested := strings.Cut(text, "<")
	if !nested {
		if strings.EqualFold(text, "decimal") {
			return lakeschema.DecimalOf(10, 0), nil
		}
		return createtable.ParseType(text)
	}
	inside, closed := strings.CutSuffix(inside, ">")
	kind = strings.ToLower(strings.TrimSpace(kind))
	if !closed || depth > deepestType {
		return lakeschema.Type{}, fmt.Errorf("its %s is not closed, or nests too deeply", kind)
	}
	var fields []lakeschema.Field
	for _, part := range splitOutside(inside, ',') {
		var f lakeschema.Field
		if kind == "struct" {
			name := splitOutside(part, ':')[0]
			if f.Name = strings.Trim(strings.TrimSpace(name), "`"); name == part || f.Name == "" {
				return lakeschema.Type{}, errors.New("a field of its struct has no name or no type")
			}
			part = part[len(name)+1:]
		}
		var err error
		if f.Type, err = hiveType(part, depth+1); err != nil {
			return f.Type, err
		}
		fields = append(fields, f)
	}
	switch {
	case kind == "struct":
		return lakeschema.StructOf(fields...), nil
	case kind == "array" && len(fields) == 1:
		return lakeschema.ListOf(fields[0].Type), nil
	case kind == "map" && len(fields) == 2:
		return lakeschema.MapOf(fields[0].Type, fields[1].Type), nil
	}
	return lakeschema.Type{}, fmt.Errorf("%s of %d types is not one that lakeplan knows", kind, len(fields))
}

// splitOutside splits text at each separator that is in no brackets and no backticks.
func splitOutside(text string, separator byte) (parts []string) {
	depth, start, quoted := 0, 0, false
	for i := range len(text) {
		switch c := text[i]; {
		case c == '`':
			quoted = !quoted
		case quoted:
		case c == '<' || c == '(':
			depth++
		case c == '>' || c == ')':
			depth--
		case c == separator && depth == 0:
			parts, start = append(parts, text[start:i]), i+1
		}
	}
	return append(parts, text[start:])
}
