package bench

import (
	"fmt"
	"strings"
	"testing"

	"lakeplan/internal/engines"
)

// deltaLog writes 10,000 commits that each add a file, as a stream does. The second one adds the last of 10
// columns, so that a reader must go all the way back.
func (b *bench) deltaLog(dir string) {
	for version := range 10_000 {
		var fields, least, most, nulls []string
		for i := range min(9+version, 10) {
			fields = append(fields, fmt.Sprintf(`{"name":"c%d","type":"long","nullable":true,"metadata":{}}`, i))
			least, most = append(least, fmt.Sprintf(`"c%d":%d`, i, version)), append(most, fmt.Sprintf(`"c%d":%d`, i, version+1000))
			nulls = append(nulls, fmt.Sprintf(`"c%d":0`, i))
		}
		ms := 1_700_000_000_000 + version*60_000
		text := fmt.Sprintf(`{"commitInfo":{"timestamp":%d,"operation":"WRITE","operationParameters":{"mode":"Append"},"isBlindAppend":true}}`+"\n", ms)
		if version == 0 {
			text += `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}` + "\n"
		}
		if version < 2 {
			text += fmt.Sprintf(`{"metaData":{"id":"5fba94ed-9794-4965-ba6e-6ee3c0d22af9","format":{"provider":"parquet","options":{}},`+
				`"schemaString":%q,"partitionColumns":["c0"],"configuration":{},"createdTime":%d}}`+"\n", `{"type":"struct","fields":[`+strings.Join(fields, ",")+`]}`, ms)
		}
		stats := fmt.Sprintf(`{"numRecords":1000,"minValues":{%s},"maxValues":{%s},"nullCount":{%s}}`,
			strings.Join(least[1:], ","), strings.Join(most[1:], ","), strings.Join(nulls[1:], ","))
		text += fmt.Sprintf(`{"add":{"path":"c0=%d/part-%05d.snappy.parquet","partitionValues":{"c0":"%[1]d"},"size":50000,"modificationTime":%[3]d,"dataChange":true,"stats":%q}}`+"\n",
			version/500, version, ms, stats)
		b.write(fmt.Sprintf("%s/_delta_log/%020d.json", dir, version), text)
	}
}

func BenchmarkDeltaLog(tb *testing.B) {
	python, err := engines.Python(tb.Context(), "deltalake", "deltalake==1.5.0", "pyarrow==25.0.0")
	if err != nil {
		tb.Fatal(err)
	}
	table := &bench{tb, tb.TempDir(), python}
	table.deltaLog("lake/events")
	const columns = "CREATE TABLE shop.events (c0 bigint, c1 bigint, c2 bigint, c3 bigint, c4 bigint, c5 bigint, c6 bigint, c7 bigint, c8 bigint, c9 %s) USING delta"
	table.write("add.sql", fmt.Sprintf(columns, "bigint, added string"))
	table.write("retype.sql", fmt.Sprintf(columns, "string"))
	peer := func(job string) process {
		return process{"delta-rs-" + job, []string{python, table.script("deltars.py"), job, "lake/events"}, 0, "^read 10\n$"}
	}
	program, library := table.build("lakeplan/cmd/lakeplan"), table.build("lakeplan/internal/bench/schemas")
	for _, log := range []string{"commits", "checkpoints"} {
		if log == "checkpoints" {
			table.run(peer("checkpoint"))
		}
		for _, job := range []process{
			{"inspect", []string{program, "inspect", "lake/events"}, 0, `c9`},
			// A program that only reads, as the peer's does, has none of the command's catalogs and engines to start.
			{"library", []string{library, "lake"}, 0, "^read 1 files, 10 fields\n$"},
			{"plan-add", []string{program, "plan", "--from", "lake/events", "--to", "add.sql"}, 0, `1 safe`},
			// A change that is not safe makes lakeplan read the table again, with its dates and files.
			{"plan-retype", []string{program, "plan", "--from", "lake/events", "--to", "retype.sql"}, 0, `1 dangerous`},
		} {
			tb.Run(log+"/"+job.name, func(tb *testing.B) {
				b := &bench{tb, table.dir, python}
				b.ReportMetric(0, "ns/op")
				job.name = "lakeplan"
				b.beat(job, peer("load"), peer("without-files"))
			})
		}
	}
}
