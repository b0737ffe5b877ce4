package sqltext

import (
	"fmt"
	"strings"

	"lakeplan/internal/sparktypes"
	"lakeplan/lakeschema"
)

// primitives has each kind's name in Spark, Trino and Athena's DDL, or "" where there is none.
var primitives = map[lakeschema.Kind][3]string{
	lakeschema.Boolean:       {"boolean", "boolean", "boolean"},
	lakeschema.Byte:          {"tinyint", "tinyint", "tinyint"},
	lakeschema.Short:         {"smallint", "smallint", "smallint"},
	lakeschema.Int:           {"int", "integer", "int"},
	lakeschema.Long:          {"bigint", "bigint", "bigint"},
	lakeschema.Float:         {"float", "real", "float"},
	lakeschema.Double:        {"double", "double", "double"},
	lakeschema.Date:          {"date", "date", "date"},
	lakeschema.Time:          {"", "time(6)", ""},
	lakeschema.Timestamp:     {"timestamp_ntz", "timestamp(6)", "timestamp"},
	lakeschema.TimestampTZ:   {"timestamp", "timestamp(6) with time zone", ""},
	lakeschema.TimestampNS:   {"", "timestamp(9)", ""},
	lakeschema.TimestampTZNS: {"", "timestamp(9) with time zone", ""},
	lakeschema.String:        {"string", "varchar", "string"},
	lakeschema.UUID:          {"", "uuid", ""},
	lakeschema.Binary:        {"binary", "varbinary", "binary"},
	lakeschema.Variant:       {"variant", "", ""},
}

// Type spells a type as a cast takes it, with no NOT NULL and no comments. It fails if the dialect
// has no name for exactly this type; ReadAs gives the type that the engine shows in its place.
func (d Dialect) Type(t lakeschema.Type) (string, error) { return d.spell(t, false) }

// Declaration is Type with the NOT NULL and the comment of each struct field, as far as the dialect
// can say them: both in Spark, neither elsewhere.
func (d Dialect) Declaration(t lakeschema.Type) (string, error) { return d.spell(t, d == Spark) }

func (d Dialect) spell(t lakeschema.Type, declare bool) (string, error) {
	if !t.Nested() {
		return d.primitive(t)
	}
	if len(t.Fields) == 0 {
		return "", fmt.Errorf("a %s with no fields cannot be written in SQL", t.Kind)
	}
	parts := make([]string, len(t.Fields))
	for i, f := range t.Fields {
		part, err := d.spell(f.Type, declare)
		if err != nil {
			return "", err
		}
		if t.Kind == lakeschema.Struct {
			if err := d.CheckName(f.Name); err != nil {
				return "", err
			}
			part = d.member(f, part, declare)
		}
		parts[i] = part
	}
	name, inside := string(t.Kind), strings.Join(parts, ", ")
	if t.Kind == lakeschema.List {
		name = "array"
	}
	if d.hiveLike() {
		return name + "<" + inside + ">", nil
	}
	if t.Kind == lakeschema.Struct {
		name = "row"
	}
	return name + "(" + inside + ")", nil
}

func (d Dialect) member(f lakeschema.Field, spelt string, declare bool) string {
	if !d.hiveLike() {
		return d.Name(f.Name) + " " + spelt
	}
	if declare && f.Null == lakeschema.Required {
		spelt += " NOT NULL"
	}
	if declare && f.Doc != "" {
		spelt += " COMMENT " + d.String(f.Doc)
	}
	return d.Name(f.Name) + ": " + spelt
}

func (d Dialect) primitive(t lakeschema.Type) (string, error) {
	if t.Kind == lakeschema.Char || t.Kind == lakeschema.Varchar || t.Kind == lakeschema.Decimal && t.Precision <= 38 {
		return t.Name(), nil
	}
	column, engine := 1, "Trino"
	switch d {
	case Spark:
		column, engine = 0, "Spark"
	case AthenaDDL:
		column, engine = 2, "Athena's DDL"
	case AthenaDML:
		engine = "Athena"
	}
	if name := primitives[t.Kind][column]; name != "" {
		return name, nil
	}
	return "", fmt.Errorf("the type %s has no name in %s", t.Name(), engine)
}

// ReadAs returns the type that the engine gives to values stored as t, at any depth: Spark reads a
// uuid as a string, and every engine reads fixed as binary. A type that the engine cannot read comes
// back unchanged, and Type refuses it.
func (d Dialect) ReadAs(t lakeschema.Type) lakeschema.Type {
	if t.Nested() {
		fields := make([]lakeschema.Field, len(t.Fields))
		for i, f := range t.Fields {
			f.Type = d.ReadAs(f.Type)
			fields[i] = f
		}
		t.Fields = fields
		return t
	}
	if t.Kind == lakeschema.Fixed {
		return lakeschema.Primitive(lakeschema.Binary)
	}
	if d != Spark {
		return t
	}
	switch {
	case t.Kind == lakeschema.UUID, t.Kind == lakeschema.Char, t.Kind == lakeschema.Varchar:
		return lakeschema.Primitive(lakeschema.String)
	case t.Int96:
		return lakeschema.Primitive(lakeschema.TimestampTZ)
	}
	return sparktypes.Signed(t)
}
