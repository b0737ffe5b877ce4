package embedded

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/require"

	"lakeplan/internal/execute"
	"lakeplan/internal/laketest"
	"lakeplan/lakeschema"
)

// dataset returns events in folders by day, and a rewrite that makes their code a number and divides them by kind.
func dataset(t *testing.T) (*Executor, *lakeschema.Table, lakeschema.Op) {
	dir := filepath.Join(t.TempDir(), "events")
	laketest.Parquet(t, filepath.Join(dir, "day=2026-01-01", "a.parquet"), laketest.Fields(t, "id int, code string"),
		laketest.Row{"id": int32(1), "code": "10"}, laketest.Row{"id": int32(2)})
	laketest.Parquet(t, filepath.Join(dir, "day=__HIVE_DEFAULT_PARTITION__", "b.parquet"), laketest.Fields(t, "id long, code string, kind string"),
		laketest.Row{"id": int64(3), "code": "30", "kind": "a/b"}, laketest.Row{"id": int64(4), "code": "40", "kind": "c"}, laketest.Row{"id": int64(5), "kind": "a/b"})
	laketest.WriteFile(t, filepath.Join(dir, "_SUCCESS"), nil)
	read := readTable(t, dir)
	copied := &lakeschema.Table{
		Format: read.Format, Can: read.Can, Location: dir + "_copy", Fields: laketest.Fields(t, "id long, code int, day date, kind string"),
		Partition: []lakeschema.PartitionField{{Source: at("kind"), Transform: lakeschema.Identity}},
	}
	op := lakeschema.Op{Kind: lakeschema.OpRewrite, Table: copied}
	for _, f := range copied.Fields {
		c := lakeschema.Conversion{From: at(f.Name), To: at(f.Name), Value: &lakeschema.Expr{Kind: lakeschema.ExprRef, Path: at(f.Name), Type: read.Field(at(f.Name)).Type}}
		if f.Name == "code" {
			c.Value = &lakeschema.Expr{Kind: lakeschema.ExprCast, Type: f.Type, Args: []*lakeschema.Expr{c.Value}}
		}
		op.Conversions = append(op.Conversions, c)
	}
	return Open(Options{Source: dir}), read, op
}

func TestPlainFilesAreRewritten(t *testing.T) {
	e, read, op := dataset(t)
	ctx := t.Context()
	cutover := execute.Change{
		Start: read, Ops: []lakeschema.Op{{Kind: lakeschema.OpRepoint, Table: op.Table}},
		Conditions: []lakeschema.Condition{{Kind: lakeschema.Converted, Table: op.Table, Conversions: op.Conversions}},
	}
	require.ErrorContains(t, e.Alter(ctx, cutover), "5 row(s) in which the table has what its copy lacks")
	written, err := e.Fill(ctx, read, op, quietly)
	require.NoError(t, err)
	require.EqualValues(t, 5, written.Rows)

	files, err := filepath.Glob(filepath.Join(op.Table.Location, "*", "*"))
	require.NoError(t, err)
	var rows []string
	for _, file := range files {
		found, err := parquetgo.ReadFile[struct {
			ID   int64 `parquet:"id,optional"`
			Code int32 `parquet:"code,optional"`
			Day  int32 `parquet:"day,optional,date"`
		}](file)
		require.NoError(t, err)
		for _, row := range found {
			rows = append(rows, fmt.Sprint(row, filepath.Base(filepath.Dir(file))))
		}
	}
	slices.Sort(rows)
	require.Equal(t, []string{
		"{1 10 20454}kind=__HIVE_DEFAULT_PARTITION__", "{2 0 20454}kind=__HIVE_DEFAULT_PARTITION__", "{3 30 0}kind=a%2Fb", "{4 40 0}kind=c", "{5 0 0}kind=a%2Fb",
	}, rows)

	require.NoError(t, os.Remove(files[len(files)-1]))
	require.ErrorAs(t, e.Alter(ctx, cutover), new(execute.Breaches))
	written, err = e.Fill(ctx, read, op, quietly)
	require.NoError(t, err)
	require.EqualValues(t, 3, written.Rows, "only the file that was not done")
	handover, _ := errors.AsType[*execute.Handover](e.Alter(ctx, cutover))
	require.Equal(t, &execute.Handover{Location: op.Table.Location}, handover)

	laketest.Parquet(t, filepath.Join(read.Location, "day=2026-01-01", "a.parquet"), laketest.Fields(t, "id int, code string"),
		laketest.Row{"id": int32(1), "code": "1100"}, laketest.Row{"id": int32(2)})
	require.ErrorContains(t, e.Alter(ctx, cutover), "the copy and the table differ")
	_, err = e.Fill(ctx, read, op, quietly)
	requireRefusal(t, err, "empty the copy's folder")
}

func TestARewriteLeavesNoFieldBehind(t *testing.T) {
	e, read, op := dataset(t)
	laketest.Parquet(t, filepath.Join(read.Location, "day=2026-01-02", "c.parquet"), laketest.Fields(t, "id long, fresh int"), laketest.Row{"id": int64(6), "fresh": int32(1)})
	_, err := e.Fill(t.Context(), read, op, quietly)
	require.ErrorIs(t, err, execute.ErrChanged)
}

func TestWhatAMetastoreMustDoIsRefused(t *testing.T) {
	e, read, op := dataset(t)
	requireRefusal(t, e.Accept(t.Context(), execute.Work{Table: read, Ops: []lakeschema.Op{add(t, nil, "n int")}}), "--engine embedded")
	op.Table.Location = filepath.Join(read.Location, "inside")
	requireRefusal(t, e.Accept(t.Context(), execute.Work{Table: read, Ops: []lakeschema.Op{op}}), "would mix")
}

func TestRowsThatWritersPutInTheCopyAreNotToBeRemoved(t *testing.T) {
	e, read, op := dataset(t)
	laketest.Parquet(t, filepath.Join(op.Table.Location, "kind=c", "part-00000.parquet"), op.Table.Fields[:1], laketest.Row{"id": int64(6)})
	_, err := e.Fill(t.Context(), read, op, quietly)
	requireRefusal(t, err, "point `from` at")
	require.NotContains(t, err.Error(), "empty")
}

func TestAStreamingSinkIsRefused(t *testing.T) {
	e, read, op := dataset(t)
	laketest.WriteFile(t, filepath.Join(read.Location, "_spark_metadata", "0"), []byte("v1"))
	_, err := e.Fill(t.Context(), read, op, quietly)
	requireRefusal(t, err, "_spark_metadata")
	require.NoDirExists(t, op.Table.Location)
}

func TestFoldersThatWindowsKeeps(t *testing.T) {
	for folder, want := range map[string]string{
		"": "", "city=New York/n=1.5": "city=New York/n=1.5", "a=<1|2>/b=x ": "a=%3C1%7C2%3E/b=x%20", "firm=Acme Inc./b=..": "firm=Acme Inc%2E/b=.%2E",
	} {
		require.Equal(t, want, forWindows(folder))
	}
}
