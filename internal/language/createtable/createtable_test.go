package createtable

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"testing"

	"lakeplan/lakeschema"
)

// describe spells a table on one line. ! marks a required field and ? an optional one.
func describe(t *lakeschema.Table) string {
	var b strings.Builder
	fmt.Fprintf(&b, "%s %s/%s", t.Name, t.Dialect, t.Format)
	if t.Version != 0 {
		fmt.Fprintf(&b, "@%d", t.Version)
	}
	b.WriteString(describeFields(t.Fields))
	if t.PartitionStated {
		b.WriteString(" by")
	}
	for _, p := range t.Partition {
		fmt.Fprintf(&b, " %s:%s", p.Transform, p.Source)
	}
	for _, f := range t.Findings {
		fmt.Fprintf(&b, " [%s %s %s]", f.Severity, f.Rule, f.Path)
	}
	return b.String()
}

func describeFields(fields []lakeschema.Field) string {
	if len(fields) == 0 {
		return ""
	}
	parts := make([]string, len(fields))
	for i, f := range fields {
		mark := map[lakeschema.Nullability]string{lakeschema.Required: "!", lakeschema.Optional: "?"}[f.Null]
		parts[i] = f.Name + mark + " " + f.Type.Name() + describeFields(f.Type.Fields)
		if f.Default != "" {
			parts[i] += "=" + f.Default
		}
		if f.DocStated {
			parts[i] += " «" + f.Doc + "»"
		}
	}
	return "(" + strings.Join(parts, ", ") + ")"
}

func parseOne(t *testing.T, text, dialect string) *lakeschema.Table {
	t.Helper()
	tables, err := Parse("t.sql", text, dialect)
	if err != nil || len(tables) != 1 {
		t.Fatalf("%s\ngives %d tables and the error %v", text, len(tables), err)
	}
	return tables[0]
}

func read(t testing.TB, name string) string {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name + ".sql")
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

// The files are what the engines printed, with shorter locations.
func TestShowCreateTable(t *testing.T) {
	const (
		head = "(id! long «it's the key», at? timestamptz, local? timestamp, total? decimal(9,2), order-note? string "
		tail = " zip code string), items? list(element struct(sku string, qty int)), " +
			"props? map(key! string, value list(element double)), raw? binary) by day:at truncate[4]:address.city bucket[8]:id"
	)
	for name, want := range map[string]string{
		// The comment had a backslash, which Spark prints bare and would itself read as an escape.
		"spark-4.1-orders": "lake.shop.orders spark/iceberg@2" + head + `«Größe  "x"», address? struct(city! string «town»,` + tail,
		"trino-476-orders": "lake.shop.orders trino/iceberg@2" + head + `«Größe \ "x"», address? struct(city string,` + tail,
		"spark-4.1-events": "spark_catalog.default.events spark/parquet(id? int, n? byte=1, code? varchar(3), s? struct(a float), dt? date) by identity:dt",
		"trino-476-events": "hive.shop.events trino/parquet(id? int, n? byte, code? varchar(3), s? struct(a float), dt? date) by identity:dt",
	} {
		if got := describe(parseOne(t, read(t, name), "")); got != want {
			t.Errorf("%s\n got %s\nwant %s", name, got, want)
		}
	}
}

const hiveParquet = "CREATE EXTERNAL TABLE `db.t`(\n  `a` int COMMENT 'from deserializer', \n  `s` struct<$ref:string,x-id:int> COMMENT '')\n" +
	"PARTITIONED BY ( \n  `dt` string COMMENT 'day')\nROW FORMAT SERDE \n  'org.apache.hadoop.hive.ql.io.parquet.serde.ParquetHiveSerDe' \n" +
	"STORED AS INPUTFORMAT \n  'org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat' \n" +
	"OUTPUTFORMAT \n  'org.apache.hadoop.hive.ql.io.parquet.MapredParquetOutputFormat'\n" +
	"LOCATION\n  's3://bucket/t'\nTBLPROPERTIES (\n  'parquet.compression'='SNAPPY')"

func TestSpellings(t *testing.T) {
	for _, c := range []struct{ dialect, text, want string }{
		{"", hiveParquet, "db.t athena/parquet(a int, s struct($ref string, x-id int) «», dt string «day») by identity:dt"},
		{"", "CREATE TABLE t (id int, at timestamp) PARTITIONED BY (day(`at`), bucket(16, id)) TBLPROPERTIES ('table_type'='ICEBERG', 'format'='parquet')",
			"t athena/iceberg(id int, at timestamp) by day:at bucket[16]:id"},

		{"", "create table t (at timestamp) using iceberg", "t spark/iceberg(at? timestamptz)"},
		{"", "CREATE TABLE t (at timestamp) WITH (format = 'PARQUET')", "t trino/(at? timestamp)"},
		{"", `CREATE TABLE t ("at" timestamp)`, "t trino/(at? timestamp)"},
		{"", `CREATE TABLE t (at timestamp, s varchar COMMENT 'a\b')`, `t trino/(at? timestamp, s? string «a\b»)`},
		{"", "CREATE TABLE t (s struct<at: timestamp>)", "t spark/(s? struct(at timestamptz)) [info dialect-guessed s.at]"},
		{"", "CREATE TABLE t (at timestamp, a array<varchar>)", "t trino/(at? timestamp, a? list(element string)) [info dialect-guessed at]"},
		{"", "CREATE TABLE t (at timestamp) STORED AS orc", "t athena/orc(at timestamp) [info dialect-guessed at]"},
		{"", "CREATE TABLE t (a timestamp without time zone, b timestamp with local time zone)", "t spark/(a? timestamp, b? timestamptz)"},
		{"spark", "CREATE TABLE t (at timestamp, d decimal)", "t spark/(at? timestamptz, d? decimal(10,0))"},
		{"trino", "CREATE TABLE t (at timestamp, d decimal, n timestamp(9) with time zone)", "t trino/(at? timestamp, d? decimal(38,0), n? timestamptz_ns)"},
		{"hive", "CREATE TABLE t (at timestamp, b int NOT NULL)", "t athena/(at timestamp, b! int)"},

		{"", "-- x\nUSE lake.shop; SET a=1;\ncreate Or replace TABLE `my t` (a Int default (null), /* y */ b string DEFAULT 'x',) ; ALTER TABLE t WRITE ORDERED BY a",
			"lake.shop.`my t` spark/(a? int, b? string='x')"},
		{"", "CREATE TABLE t (a int, b int GENERATED ALWAYS AS (a + 1)) USING delta", "t spark/delta(a? int, b? int) [warning clause-ignored b]"},
		{"", "CREATE TABLE t (a int) USING org.apache.hudi", "t spark/hudi(a? int)"},
		{"", "CREATE TABLE t (a int) STORED AS INPUTFORMAT 'org.apache.hudi.hadoop.HoodieParquetInputFormat' OUTPUTFORMAT 'o'", "t athena/hudi(a int)"},
		{"", "CREATE TABLE t (a int) STORED AS PARQUET TBLPROPERTIES ('table_type'='DELTA')", "t athena/delta(a int)"},

		{"", "CREATE TABLE t (Id int, S struct<At: date>) USING iceberg PARTITIONED BY (s.at, months(S.AT)) CLUSTERED BY (id) INTO 4 BUCKETS",
			"t spark/iceberg(Id? int, S? struct(At date)) by identity:S.At month:S.At bucket[4]:Id"},
		{"", "CREATE TABLE t (a int) USING parquet CLUSTERED BY (a) INTO 4 BUCKETS", "t spark/parquet(a? int)"},
		{"", "CREATE TABLE t (a int) WITH (partitioning = ARRAY[])", "t trino/iceberg(a? int) by"},
		{"", `CREATE TABLE t ("a.b" int, "from" int) WITH (partitioning = ARRAY['"a.b"', 'from', 'void("a.b")'])`,
			"t trino/iceberg(a.b? int, from? int) by identity:`a.b` identity:from"},
	} {
		if got := describe(parseOne(t, c.text, c.dialect)); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.text, got, c.want)
		}
	}
}

func TestStorageIsKept(t *testing.T) {
	table := parseOne(t, hiveParquet, "")
	if table.Location != "s3://bucket/t" || table.Properties["parquet.compression"] != "SNAPPY" {
		t.Errorf("got %q and %v", table.Location, table.Properties)
	}
}

func TestEachTableHasItsDialect(t *testing.T) {
	tables, err := Parse("t.sql", "CREATE TABLE a (at timestamp) USING iceberg;\nCREATE TABLE b (at timestamp) TBLPROPERTIES ('table_type'='iceberg')", "")
	if err != nil {
		t.Fatal(err)
	}
	if got, want := describe(tables[0])+"; "+describe(tables[1]), "a spark/iceberg(at? timestamptz); b athena/iceberg(at timestamp)"; got != want {
		t.Errorf("got %s", got)
	}
}

func TestPositions(t *testing.T) {
	table := parseOne(t, "\nCREATE TABLE t (\n  größe map<int,\n    struct<a: int>>)", "")
	got := table.Pos.String()
	for _, f := range lakeschema.Walk(table.Fields) {
		got += " " + f.Pos.String()
	}
	if want := "t.sql:2:1 t.sql:3:3 t.sql:3:13 t.sql:4:5 t.sql:4:12"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

// The frames follow public transcripts and the clients' source. pyspark-orders is what PySpark 4.1 prints of such a Row.
func TestFrames(t *testing.T) {
	sparkText, trinoText := read(t, "spark-4.1-orders"), read(t, "trino-476-orders")
	const rule = "+-----------+\n"
	rows := func(text, before, after string) string {
		return before + strings.ReplaceAll(strings.TrimSpace(text), "\n", after+"\n"+before) + after + "\n"
	}
	for name, c := range map[string][2]string{
		"spark-sql": {sparkText, "spark-sql (default)> show create table orders;\ncreatetab_stmt\n" + sparkText + "\nTime taken: 0.1 seconds, Fetched 1 row(s)\nspark-sql (default)> "},
		"show":      {sparkText, rule + "|createtab_stmt   |\n" + rule + "|" + strings.ReplaceAll(sparkText, "\n", `\n`) + "|\n" + rule},
		"beeline on Spark": {sparkText, "0: jdbc:hive2://localhost:10000> SHOW CREATE TABLE orders;\n" + rule + "|  createtab_stmt  |\n" + rule +
			"| " + sparkText + " |\n" + rule + "1 row selected (0.2 seconds)\n"},
		"beeline on Hive": {hiveParquet, rule + "|  createtab_stmt  |\n" + rule + rows(hiveParquet, "| ", "   |") + rule + "14 rows selected (0.2 seconds)\n"},
		"trino": {trinoText, "trino:shop> SHOW CREATE TABLE orders;\n     Create Table     \n----------------\n" + rows(trinoText, " ", "  ") +
			"(1 row)\n\nQuery 20240131_101500_00001_abcde, FINISHED, 1 node\nSplits: 1 total, 1 done (100.00%)\n0.12 [0 rows, 0B] [0 rows/s, 0B/s]\n"},
		"spark-shell": {sparkText, "scala> spark.sql(\"SHOW CREATE TABLE orders\").show(false)\n" + rule + "|createtab_stmt   |\n" + rule +
			"|" + strings.ReplaceAll(sparkText, "\n", `\n`) + "|\n" + rule + "\nscala> "},
		"pyspark, vertical": {sparkText, ">>> spark.sql('show create table orders').show(1, False, True)\n-RECORD 0------\n createtab_stmt | " +
			strings.ReplaceAll(sparkText, "\n", `\n`) + " \n\n>>>"},
		"spark-sql with its log": {sparkText, "Setting default log level to \"WARN\".\n26/11/01 10:00:00 WARN Utils: it's a loopback address\n" +
			"Spark master: local[*], Application Id: local-1\nspark-sql (default)> SHOW CREATE TABLE\n                   > orders;\n" + sparkText},
		"beeline with its log": {hiveParquet, "0: jdbc:hive2://h:10000> show create table\n. . . . . .> t;\nINFO  : Compiling command(queryId=1): show create table t\n" +
			rule + "| createtab_stmt |\n" + rule + rows(hiveParquet, "| ", " |") + rule},
		"trino, vertical": {trinoText, "-[ RECORD 1 ]+------\nCreate Table | " + strings.ReplaceAll(strings.TrimSpace(trinoText), "\n", "\n             | ") +
			"\n\nQuery 1_a, FINISHED, 1 node\nhttp://localhost:8080/ui/query.html?1_a\n"},
		"a row of CSV to a line": {hiveParquet, "\"createtab_stmt\"\n" + rows(hiveParquet, `"`, `"`)},
		"presto, after USE": {trinoText, "presto> use shop;\nUSE\npresto:shop> SHOW CREATE TABLE orders;\n Create Table \n-----\n" + rows(trinoText, " ", " ") +
			"(1 row)\n\n[Latency: client-side: 74ms, server-side: 59ms] [0 rows, 0B] [0 rows/s, 0B/s]\n"},
		"beeline, after USE":                    {hiveParquet, "0: jdbc:hive2://h:10000> use db;\nNo rows affected (0.252 seconds)\ncreatetab_stmt\n" + hiveParquet},
		"trino, TSV":                            {trinoText, "Create Table\n" + strings.NewReplacer(`\`, `\\`, "\n", `\n`).Replace(strings.TrimSpace(trinoText)) + "\n"},
		"show before Spark escaped line breaks": {sparkText, rule + "|createtab_stmt   |\n" + rule + "|" + sparkText + "|\n" + rule},
		"show, without its box":                 {sparkText, strings.ReplaceAll(sparkText, "\n", `\n`)},
		"scala, collect":                        {sparkText, "scala> spark.sql(\"show create table orders\").collect.foreach(println)\n[" + sparkText + "]\n\nscala>"},
		"pyspark, collect":                      {sparkText, ">>> spark.sql('SHOW CREATE TABLE orders').collect()\n" + read(t, "pyspark-orders")},
		"python, a string": {"CREATE TABLE t (a int COMMENT 'x\u00a0y\nz', -- why\n b int) USING delta",
			`Out[3]: "CREATE TABLE t (\n  a int COMMENT 'x\xa0y\nz', -- why\n b int)\nUSING delta\n"`},
		"markdown": {hiveParquet, "```sql\n" + hiveParquet + "\n```\n"},
		"notebook": {sparkText, "%sql\n" + sparkText},
		"csv":      {trinoText, "\"Create Table\"\r\n\"" + strings.ReplaceAll(strings.TrimSpace(trinoText), `"`, `""`) + "\"\r\n"},
	} {
		t.Run(name, func(t *testing.T) {
			table := parseOne(t, c[1], "")
			if got, want := describe(table), describe(parseOne(t, c[0], "")); got != want {
				t.Errorf("got %s\nwant %s", got, want)
			}
			first := table.Fields[0]
			if line := strings.Split(c[1], "\n")[first.Pos.Line-1]; !strings.HasPrefix(strings.TrimPrefix(line[first.Pos.Column-1:], "`"), first.Name) {
				t.Errorf("%s is not at %s", first.Name, first.Pos)
			}
		})
	}
}

func TestErrors(t *testing.T) {
	for text, want := range map[string]string{
		"":                         "t.sql: no CREATE TABLE statement",
		"CREATE TABLE t (a strng)": `t.sql:1:19: a: unknown type "strng"; did you mean string?`,
		"CREATE TABLE t (a array<struct<b:text>>)":                      `a.element.b: unknown type "text"; use string`,
		"CREATE TABLE t (a int,\n a int)":                               `t.sql:2:2: duplicate name "a"`,
		"CREATE TABLE t (s struct<a:int,A:int>)":                        `s: duplicate name: "a" and "A" differ only in case`,
		"CREATE TABLE t (a int) PARTITIONED BY (a int)":                 `duplicate name "a"`,
		"CREATE TABLE t (s struct<>)":                                   "s: struct has no fields",
		"CREATE TABLE t (s row(int))":                                   "s: field 1 has no name",
		"CREATE TABLE t (a, b int)":                                     "a: no type",
		"CREATE TABLE t (a int b int)":                                  `t.sql:1:23: expected "," or ")", found "b"`,
		"CREATE TABLE t (s struct<a-b: int>) USING iceberg":             "t.sql:1:27: expected a type",
		"CREATE TABLE t (a decimal(39,0))":                              "from 1 to 38",
		"CREATE TABLE t (a decimal(2,3))":                               "from 0 to 2",
		"CREATE TABLE t (a int(11))":                                    "takes no parameters",
		"CREATE TABLE t (a char)":                                       "needs one length",
		"CREATE TABLE t (a timestamp(12))":                              "from 0 to 9",
		"CREATE TABLE t (s struct<a:int,... 3 more fields>)":            "abbreviated",
		"+---+\n|createtab_stmt|\n+---+\n|CREATE TABLE lake...|\n+---+": "t.sql:4:19: the text is abbreviated",
		"CREATE TABLE t (\"a\" int,\n \"b\" int c)":                     "t.sql:2:10:",
		"CREATE TABLE t AS SELECT 1 a":                                  "takes its columns from a query",
		"CREATE TABLE t LIKE u":                                         "takes its columns from u",
		"CREATE TABLE t USING parquet":                                  "has no columns",
		"CREATE TABLE t (a int); CRAETE TABLE u (a int)":                `found "CRAETE"`,
		"CREATE TABLE t (a int);\nCREATE TABLE T (a int)":               "already declared on line 1",
		"CREATE TABLE t (a int); ALTER TABLE db.t ADD COLUMN b int":     "write the end state",
		"CREATE TABLE t (a int); ALTER TABLE t ADD PARTITION FIELD a":   "write the end state",
		"CREATE TABLE t (a int) TBLPROPERTIES ('k'='1', 'k'='2')":       "given twice",

		"CREATE TABLE u (a int);\nDROP TABLE IF EXISTS t\nCREATE TABLE t (a int)":                      "t.sql:3:1: the DROP statement before this one does not end",
		"CREATE TABLE t (a int);\nSET x=1\nALTER TABLE t ADD COLUMN b int":                             "t.sql:3:1: the SET statement before this one does not end",
		"CREATE TABLE t (a int); COMMENT ON COLUMN t.a IS 'x'":                                         "write the end state",
		"CREATE TABLE t (a int COMMENT ‘x’)":                                                           "type plain quotes",
		"CREATE TABLE 订单 (编号 int，名称 string)":                                                           `t.sql:1:24: expected "," or ")", found "，"; type "," in place of`,
		"CREATE TABLE t (\u200ba int)":                                                                 "delete the invisible character U+200B",
		"[Row(createtab_stmt='CREATE TABLE t (a int)'), Row(createtab_stmt='CREATE TABLE u (a int)')]": "keep only the statement",
		"# note\nCREATE TABLE t (a int)":                                                               "a comment begins with --",
		"createtab_stmt  CREATE TABLE t (a int)":                                                       "keep only the statement",

		"CREATE TABLE t (country int) PARTITIONED BY (contry)":           `partition source "contry" is not a column of t; did you mean country?`,
		"CREATE TABLE t (a array<int>) PARTITIONED BY (a.element)":       "outside any array or map",
		"CREATE TABLE t (a struct<b:int>) PARTITIONED BY (a)":            "a is of type struct",
		"CREATE TABLE t (a date) PARTITIONED BY (hours(a))":              "a is of type date",
		"CREATE TABLE t (a date) PARTITIONED BY (week(a))":               "unknown partition transform",
		"CREATE TABLE t (a date) PARTITIONED BY (day(a), days(a))":       "twice",
		"CREATE TABLE t (a int) PARTITIONED BY (bucket(a))":              "wrong arguments",
		"CREATE TABLE t (a int) PARTITIONED BY (bucket(0, a))":           "above 0",
		"CREATE TABLE t (a int) WITH (partitioning = 'a')":               "not an array of strings",
		"CREATE TABLE t (a int) WITH (partitioning = ARRAY['bucket(a'])": "cannot read the partition field",
	} {
		tables, err := Parse("t.sql", text, "")
		var bad *lakeschema.InputError
		if !errors.As(err, &bad) || !strings.Contains(err.Error(), want) || bad.Remedy == "" || tables != nil {
			t.Errorf("%s\n got %v\nwant %s", text, err, want)
		}
	}
	if _, err := Parse("t.sql", "CREATE TABLE t (a int)"+strings.Repeat(";", maxEntries), ""); err == nil {
		t.Error("a file past the limit on entries was accepted")
	}
	if _, err := Parse("t.sql", "CREATE TABLE t (a int)"+strings.Repeat(" ", maxSize), ""); err == nil {
		t.Error("a file past the limit on size was accepted")
	}
	if _, err := Parse("t.sql", "CREATE TABLE t (a int)", "oracle"); err == nil {
		t.Error("an unknown dialect was accepted")
	}
}

func TestParseType(t *testing.T) {
	for text, want := range map[string]string{
		"timestamp":                     "timestamp",
		"TIMESTAMP_LTZ":                 "timestamptz",
		"array<struct<k: BIGINT>>":      "list<struct<k: long>>",
		`map(varchar, row("a b" real))`: "map<string, struct<`a b`: float>>",
		"decimal":                       "decimal needs a precision and a scale; write them as in decimal(9,2)",
		"list<lnog>":                    `element: unknown type "lnog"; did you mean long?`,
		"struct":                        "invalid type: struct does not say what it holds; write struct<name: type, ...>",
	} {
		typ, err := ParseType(text)
		got := typ.String()
		if err != nil {
			got = err.Error()
		}
		if got != want {
			t.Errorf("%s: got %s, want %s", text, got, want)
		}
	}
}

// Intents that lakeplan prints hold Type.String, so ParseType must read all of it back.
func TestParseTypeReadsString(t *testing.T) {
	types := []lakeschema.Type{
		lakeschema.DecimalOf(76, 2), {Kind: lakeschema.Fixed, Length: 16}, {Kind: lakeschema.Char, Length: 2},
		{Kind: lakeschema.Varchar, Length: 3}, {Kind: lakeschema.Geography, Params: "srid:4326, karney"},
	}
	for kind := range strings.FieldsSeq(`boolean byte short int long uint8 uint16 uint32 uint64 float16 float double date time
		timestamp timestamptz timestamp_ns timestamptz_ns interval string uuid binary variant geometry geography unknown`) {
		types = append(types, lakeschema.Primitive(lakeschema.Kind(kind)))
	}
	for _, leaf := range types {
		for _, name := range []string{"a", "a.b", "`", "1st", "größe", "comment", "not", "a b", `\`} {
			want := lakeschema.MapOf(leaf, lakeschema.ListOf(lakeschema.StructOf(lakeschema.Field{Name: name, Type: leaf})))
			if got, err := ParseType(want.String()); err != nil || !got.Equal(want) {
				t.Errorf("%s: got %s, %v", want, got, err)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, name := range []string{"spark-4.1-orders", "trino-476-orders", "trino-476-events"} {
		f.Add(read(f, name))
	}
	f.Add(hiveParquet)
	f.Add(read(f, "pyspark-orders"))
	f.Add(`CREATE TABLE t (\n   "a\\b" varchar\n)`)
	f.Add("+--+\n| createtab_stmt |\n+--+\n| CREATE TABLE t (\\n a int) |\n+--+\nOK")
	f.Add("\"Create Table\"\n\"CREATE TABLE t (\n \"\"a\"\" row(b real))\"")
	f.Fuzz(func(t *testing.T, text string) {
		tables, err := Parse("t.sql", text, "")
		var bad *lakeschema.InputError
		if errors.As(err, &bad) == (len(tables) > 0) {
			t.Fatalf("%q: %d tables and the error %v", text, len(tables), err)
		}
		for _, table := range tables {
			readsBack(t, lakeschema.StructOf(table.Fields...))
		}
	})
}

func FuzzParseType(f *testing.F) {
	for _, seed := range []string{"map<string, array<struct<`a b`: decimal(9,2) NOT NULL>>>", `row("x" timestamp(9) with time zone)`, "fixed[16]", "geography(srid:4326, karney)"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		if typ, err := ParseType(text); err == nil {
			readsBack(t, typ)
		}
	})
}

func readsBack(t *testing.T, want lakeschema.Type) {
	if got, err := ParseType(want.String()); err != nil || !got.Equal(want) {
		t.Fatalf("%s reads back as %s, %v", want, got, err)
	}
}

func BenchmarkParseTenThousandLeaves(b *testing.B) {
	var text strings.Builder
	text.WriteString("CREATE TABLE t (")
	for i := range 5000 {
		fmt.Fprintf(&text, "c%d struct<a: int, b: string COMMENT 'x'>, ", i)
	}
	text.WriteString(") USING iceberg")
	for b.Loop() {
		if _, err := Parse("t.sql", text.String(), ""); err != nil {
			b.Fatal(err)
		}
	}
}
