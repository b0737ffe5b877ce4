package ddl

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

// sparkHudi is Spark with Hudi's bundle, its SQL extension and its catalog.
type sparkHudi struct{ spark }

// Hudi takes these from the session. A table's property of the same name does not reach its readers.
const (
	schemaOnRead = "hoodie.schema.on.read.enable"
	// Without allowDrops a rename or a drop fails, and leaves an instant behind that stops every later write.
	allowDrops = "hoodie.datasource.write.schema.allow.auto.evolution.column.drop"
)

var byIDSettings = []string{"SET " + schemaOnRead + " = true", "SET " + allowDrops + " = true"}

const hudiSession = "Start Spark with the Hudi bundle that the table's writers use (a newer one upgrades the table), and with\n" +
	"  --conf spark.sql.extensions=org.apache.spark.sql.hudi.HoodieSparkSessionExtension\n" +
	"  --conf spark.sql.catalog.spark_catalog=org.apache.spark.sql.hudi.catalog.HoodieCatalog\n" +
	"  --conf spark.serializer=org.apache.spark.serializer.KryoSerializer"

func (s sparkHudi) settings(t *lakeschema.Table) []string {
	all := s.spark.settings(t)
	all[0] = s.sql.Comment(hudiSession) + "\n" + all[0]
	if t.Can.FieldIDs {
		all = append(all, byIDSettings...)
	}
	return all
}

// updateSettings changes nothing today. Run after some later rename, a write without it would lose that field's values.
func (s sparkHudi) updateSettings(t *lakeschema.Table) []string {
	if t.Can.FieldIDs {
		return nil
	}
	return byIDSettings[:1]
}

func (s sparkHudi) opens(*lakeschema.Table) error { return nil }

func (s sparkHudi) says(t *lakeschema.Table, typ lakeschema.Type) bool {
	return typ.Kind != lakeschema.Variant && s.spark.says(t, typ)
}

var avroName = regexp.MustCompile(`^[\pL_][\pL\p{Nd}_]*$`)

func (s sparkHudi) names(_ *lakeschema.Table, name string, _ bool) error {
	if !avroName.MatchString(name) {
		return s.cannot("give a field of a Hudi table the name %q: Avro takes only letters, digits and underscores", name)
	}
	return nil
}

// keeps has no NOT NULL, which Hudi's SQL accepts and ignores.
func (s sparkHudi) keeps(*lakeschema.Table, site) kept { return kept{comment: true, capitals: true} }

func zoneless(kind lakeschema.Kind) bool { return kind == lakeschema.Timestamp }

// Hudi 1.1 writes an internal schema with such a type, and then cannot read it.
const zonelessFault = "with schema-on-read, every statement on a table that has a timestamp_ntz fails"

func (s sparkHudi) fitField(t *lakeschema.Table, op lakeschema.Op, reach nesting.Reach) (lakeschema.Op, error) {
	if t.Can.FieldIDs && (op.Kind == lakeschema.OpAdd || op.Kind == lakeschema.OpWiden || op.Kind == lakeschema.OpRename) && redefined(t.Fields) == "" {
		if next, err := lakeschema.Simulate(t, op); err == nil && redefined(next.Fields) != "" {
			return op, s.cannot("%s this field safely: "+redefinedFault+"; choose another name", verbs[op.Kind], redefined(next.Fields))
		}
	}
	switch {
	case !t.Can.FieldIDs && op.Kind != lakeschema.OpAdd:
		return op, s.cannot("%s a field without schema-on-read", verbs[op.Kind])
	case !t.Can.FieldIDs && (reach != 0 || op.Place != nil):
		return op, s.cannot("add a field anywhere but after the last column without schema-on-read")
	case reach&^nesting.InStruct != 0 && mergesOnRead(t):
		return op, s.cannot("%s a field inside %s of a merge-on-read table: rows in log files would repeat its last entry", verbs[op.Kind], container(reach))
	case op.Kind == lakeschema.OpRename && reach != 0 && lakeschema.Index(t.Fields, op.Name) >= 0:
		return op, s.cannot("rename a nested field to %s, which is the name of a column", lakeschema.Path{op.Name})
	case op.Place != nil && op.Place.After == "" && reach == 0:
		return op, s.cannot("put a column before Hudi's own")
	case op.Kind == lakeschema.OpAdd:
		if path, _ := findKind([]lakeschema.Field{*op.Field}, zoneless); path != nil {
			return op, s.cannot("add a timestamp_ntz safely: %s; use a timestamp", zonelessFault)
		}
		return op, s.fitKeys([]lakeschema.Field{*op.Field})
	case op.Kind == lakeschema.OpRelax && isEntry(t, op.Path):
		return op, s.cannot("drop NOT NULL from a list's element or a map's value")
	case op.Kind == lakeschema.OpRename && t.RenameHidesRows(op.Path):
		return op, s.cannot("rename a field that has column statistics: filters on the new name would find no rows")
	case op.Kind == lakeschema.OpMove, op.Kind == lakeschema.OpRelax:
	case op.Kind != lakeschema.OpDrop && isPartitionSource(t, op.Path):
		return op, s.cannot("%s a field that a Hudi table is partitioned by", verbs[op.Kind])
	case op.Kind != lakeschema.OpWiden && len(op.Path) == 1 && presumedKey(t, op.Path[0]):
		return op, s.cannot("%s a column called %s: Hudi takes it for a key, since the table names no other", verbs[op.Kind], op.Path)
	}
	return op, nil
}

// mergesOnRead reports whether the table has log files. Hudi 1.1 brings their records to a new schema
// through one buffer for all the structs in a list or a map.
func mergesOnRead(t *lakeschema.Table) bool {
	kind := strings.ToLower(cmp.Or(t.Properties["hoodie.table.type"], t.Properties["type"], t.Properties["hoodie.datasource.write.table.type"]))
	return kind == "merge_on_read" || kind == "mor"
}

// presumedKey reports whether a name is the default of a setting that the table leaves out.
func presumedKey(t *lakeschema.Table, name string) bool {
	kind, known := map[string]lakeschema.BindingKind{"ts": lakeschema.BindOrdering, "keyid": lakeschema.BindRecordKey}[name]
	return known && !slices.ContainsFunc(t.Bindings, func(b lakeschema.Binding) bool { return b.Kind == kind })
}

func (s sparkHudi) fitKeys(fields []lakeschema.Field) error {
	for path, f := range lakeschema.Walk(fields) {
		if f.Type.Kind == lakeschema.Map && f.Type.Fields[0].Type.Kind != lakeschema.String {
			return s.cannot("give %s keys of the type %s: a map in a Hudi table has strings for keys", path, f.Type.Fields[0].Type)
		}
	}
	return nil
}

func (s sparkHudi) fitTable(t *lakeschema.Table, op lakeschema.Op) error {
	if op.Kind != lakeschema.OpSetProperty {
		return s.cannot("give a Hudi table a write order or identifier fields")
	}
	if path, _ := findKind(t.Fields, zoneless); path != nil && op.Name == schemaOnRead {
		return s.cannot("turn that on safely because of %s: %s", path, zonelessFault)
	}
	if name := redefined(t.Fields); name != "" && op.Name == schemaOnRead {
		return s.cannot("turn that on safely: "+redefinedFault, name)
	}
	return nil
}

func (s sparkHudi) fitUpdate(t *lakeschema.Table, op lakeschema.Op) error {
	if slices.ContainsFunc(op.Conversions, func(c lakeschema.Conversion) bool { return isPartitionSource(t, c.To) }) {
		return s.cannot("update a field that a Hudi table is partitioned by")
	}
	return nil
}

func (s sparkHudi) fitLayout(t *lakeschema.Table) error {
	if err := s.fitKeys(t.Fields); err != nil {
		return err
	}
	return fitFolders(s.engine, t)
}

func (s sparkHudi) alter(t *lakeschema.Table, op lakeschema.Op) ([]string, error) {
	statements, err := s.spark.alter(t, op)
	switch {
	case err != nil || t.Can.FieldIDs:
		return statements, err
	case op.Kind == lakeschema.OpSetProperty && op.Name == schemaOnRead:
		// The property stays in the catalog. Only a change of the schema, even to what it is, gives fields their ids.
		first := t.Fields[0]
		numbered := s.alterTable(t, "ALTER COLUMN "+s.sql.Name(first.Name)+" COMMENT "+s.sql.String(first.Doc))
		return slices.Concat(byIDSettings, statements, numbered), nil
	}
	// In a session that has the setting, the statement would turn it on for the table.
	return append([]string{"SET " + schemaOnRead + " = false"}, statements...), nil
}

func (s sparkHudi) create(t *lakeschema.Table, how creation) ([]string, error) {
	keyed := *t
	keyed.Properties, keyed.Dialect = ownProperties(t, "spark"), "spark"
	named := slices.ContainsFunc(slices.Collect(maps.Keys(keyed.Properties)), func(name string) bool {
		return strings.EqualFold(name, "primaryKey") || strings.Contains(name, ".recordkey.field")
	})
	if !named && len(t.Identifiers) > 0 {
		keyed.Properties["primaryKey"] = strings.Join(mapped(t.Identifiers, func(p lakeschema.Path) string { return strings.Join(p, ".") }), ",")
	}
	statement, err := s.createTable(&keyed, how)
	return []string{statement}, err
}

// caveat warns of readers that ignore Hudi's field ids, and of apache/hudi#17454.
func (s sparkHudi) caveat(t *lakeschema.Table, op lakeschema.Op) (fault, remedy string) {
	const lastOfLineZero = 6 // the table version of 0.14 and 0.15
	switch {
	case op.Kind == lakeschema.OpRename, op.Kind == lakeschema.OpWiden:
		return fmt.Sprintf("after the change of %s, a reader that ignores Hudi's field ids gets NULLs or errors from older files: "+
				"Trino, Athena, and Spark without %s=true", op.Path, schemaOnRead),
			"If one of those reads the table, do not list it as ready: convert the field to a new name instead, which writes its values."
	case op.Kind == lakeschema.OpAdd && nesting.ReachOf(t.Fields, op.Path)&nesting.InList != 0 && t.Version > 0 && t.Version <= lastOfLineZero:
		return fmt.Sprintf("after %s is added, an upsert by Hudi 0.14 or 0.15 with the Spark record merger can repeat a list's last element in rows that it does not touch", op.Path),
			"Write with Hudi 1 or with the default Avro merger, and compare a checksum of untouched rows after the first upsert."
	}
	return s.spark.caveat(t, op)
}

const redefinedFault = "with schema-on-read, writes to older files fail where a decimal shares its name, here %s, with a struct or another decimal"

// redefined returns a name that two types would have in the Avro schema made from a file's footer,
// where a decimal or a struct is called after its field, or "".
func redefined(fields []lakeschema.Field) string {
	seen := map[string]string{}
	for _, f := range lakeschema.Walk(fields) {
		if f.Type.Kind != lakeschema.Decimal && f.Type.Kind != lakeschema.Struct {
			continue
		}
		if other, ok := seen[f.Name]; ok && other != f.Type.Name() {
			return f.Name
		}
		seen[f.Name] = f.Type.Name()
	}
	return ""
}
