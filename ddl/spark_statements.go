package ddl

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"lakeplan/lakeschema"
)

func (s spark) alter(t *lakeschema.Table, op lakeschema.Op) ([]string, error) {
	path := s.sql.Path(op.Path)
	var clause string
	var err error
	switch op.Kind {
	case lakeschema.OpAdd:
		clause, err = s.column("ADD COLUMN "+path, *op.Field, viewed(s, t, op.Field.Type))
		clause += s.place(op.Place)
	case lakeschema.OpDrop:
		clause = "DROP COLUMN " + path
	case lakeschema.OpRename:
		clause = "RENAME COLUMN " + path + " TO " + s.sql.Name(op.Name)
	case lakeschema.OpWiden:
		clause, err = s.column("ALTER COLUMN "+path+" TYPE", lakeschema.Field{Name: op.Path.Last()}, *op.Type)
	case lakeschema.OpMove:
		if op.Place = placeOfMove(t, op); op.Place == nil {
			return nil, nil
		}
		clause = "ALTER COLUMN " + path + s.place(op.Place)
	case lakeschema.OpRelax:
		clause = "ALTER COLUMN " + path + " DROP NOT NULL"
	case lakeschema.OpComment:
		clause = "ALTER COLUMN " + path + " COMMENT " + s.sql.String(op.Doc)
	case lakeschema.OpRepartition:
		return s.alterTable(t, s.repartition(t.Partition, op.Partition)...), nil
	case lakeschema.OpSort:
		clause = s.writeOrder(t, op.Sort)
	case lakeschema.OpIdentify:
		return s.alterTable(t, s.identify(t.Identifiers, op.Identifiers)...), nil
	case lakeschema.OpSetProperty:
		clause = "SET TBLPROPERTIES (" + s.property(op.Name, op.Value) + ")"
	}
	if err != nil {
		return nil, err
	}
	return s.alterTable(t, clause), nil
}

func (s spark) property(name, value string) string {
	return s.sql.String(name) + " = " + s.sql.String(value)
}

func (s spark) transform(source lakeschema.Path, transform string) string {
	switch transform {
	case "year", "month", "day", "hour":
		transform += "s" // the only spelling that older runtimes take
	}
	return s.hiveTransform(source, transform)
}

func (s spark) partitionField(p lakeschema.PartitionField) string {
	return s.transform(p.Source, p.Transform)
}

// repartition returns the clauses that turn one partitioning into another. A field can only be
// added last, so one that is out of order is dropped and added again. Whenever the set of fields
// changes, the first clause is one that fails on a second run.
func (s spark) repartition(have, want []lakeschema.PartitionField) []string {
	in := func(fields []lakeschema.PartitionField) func(lakeschema.PartitionField) bool {
		return func(p lakeschema.PartitionField) bool { return slices.ContainsFunc(fields, p.Equal) }
	}
	drop := func(p lakeschema.PartitionField) string { return "DROP PARTITION FIELD " + s.partitionField(p) }
	add := func(p lakeschema.PartitionField) string { return "ADD PARTITION FIELD " + s.partitionField(p) }
	gone := slices.DeleteFunc(slices.Clone(have), in(want))
	added := slices.DeleteFunc(slices.Clone(want), in(have))
	now := slices.DeleteFunc(slices.Clone(have), in(gone))

	clauses := mapped(gone, drop)
	switch rest := want[inOrder(now, want):]; {
	case len(added) == 0:
	case len(gone) == 0:
		clauses, now = append(clauses, add(added[0])), append(now, added[0])
	case rest[0].Equal(added[0]):
		last := len(gone) - 1
		clauses[last] = "REPLACE PARTITION FIELD " + s.partitionField(gone[last]) + " WITH " + s.partitionField(added[0])
		now = append(now, added[0])
	}
	for _, p := range want[inOrder(now, want):] {
		if in(now)(p) {
			clauses = append(clauses, drop(p))
		}
		clauses = append(clauses, add(p))
	}
	return clauses
}

// writeOrder also has to name a distribution, so it repeats the table's own where it has one.
func (s spark) writeOrder(t *lakeschema.Table, order []lakeschema.SortField) string {
	clause, mode := "WRITE ", t.Properties["write.distribution-mode"]
	if mode == "hash" && len(t.Partition) > 0 {
		clause += "DISTRIBUTED BY PARTITION "
	}
	if len(order) == 0 {
		return clause + "UNORDERED"
	}
	if mode == "hash" || mode == "none" {
		clause += "LOCALLY "
	}
	return clause + "ORDERED BY " + joined(order, func(f lakeschema.SortField) string {
		return s.transform(f.Source, f.Transform) + direction(f)
	})
}

func (s spark) identify(have, want []lakeschema.Path) []string {
	switch {
	case len(want) > 0:
		return []string{"SET IDENTIFIER FIELDS " + joined(want, s.sql.Path)}
	case len(have) > 0:
		return []string{"DROP IDENTIFIER FIELDS " + joined(have, s.sql.Path)}
	}
	return nil
}

func (s spark) create(t *lakeschema.Table, how creation) ([]string, error) {
	statement, err := s.createTable(t, how)
	if err != nil || t.Can.PlainFiles {
		return []string{statement}, err
	}
	clauses := s.identify(nil, t.Identifiers)
	if len(t.Sort) > 0 {
		clauses = append(clauses, s.writeOrder(t, t.Sort))
	}
	return append([]string{statement}, s.alterTable(t, clauses...)...), nil
}

func (s spark) createTable(t *lakeschema.Table, how creation) (string, error) {
	columns, err := columnList(t.Fields, func(f lakeschema.Field) (string, error) {
		return s.column(s.sql.Name(f.Name), f, viewed(s, t, f.Type))
	})
	if err != nil {
		return "", err
	}
	lines := []string{
		fmt.Sprintf("CREATE TABLE %s%s %s", how.ifNotExists(), s.sql.Table(t.Name), columns),
		"USING " + s.sql.Name(formatOf(t)),
	}
	if len(t.Partition) > 0 {
		lines = append(lines, "PARTITIONED BY ("+joined(t.Partition, s.partitionField)+")")
	}
	for _, b := range t.Bindings {
		if b.Kind == lakeschema.BindClustering {
			lines = append(lines, "CLUSTER BY ("+joined(b.Paths, s.sql.Path)+")")
		}
	}
	if t.Location != "" {
		lines = append(lines, "LOCATION "+s.sql.String(t.Location))
	}
	properties := ownProperties(t, "spark")
	if t.Version > 0 && formatOf(t) == icebergFormat {
		properties[formatVersion] = strconv.Itoa(t.Version)
	}
	if len(properties) > 0 {
		lines = append(lines, "TBLPROPERTIES ("+joined(slices.Sorted(maps.Keys(properties)), func(name string) string {
			return s.property(name, properties[name])
		})+")")
	}
	return strings.Join(lines, "\n"), nil
}
