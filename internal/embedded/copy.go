package embedded

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"lakeplan/internal/arrowexpr"
	"lakeplan/internal/embedded/datafile"
	"lakeplan/internal/embedded/icetable"
	"lakeplan/internal/embedded/storage"
	"lakeplan/internal/execute"
	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
)

// startAgain must not cost the rows that writers have put in a copy since the cutover.
const startAgain = "If writers have moved to the copy, point `from` at it. Only if none has: pause them, empty the copy's folder, and run the rewrite again."

// copiedName is that of a file that a rewrite made.
var copiedName = input.Pattern(`^part-[0-9a-f]{24}\.\d+\.parquet$`)

var plainStyle = datafile.Style{Codec: "snappy", GroupBytes: 64 << 20}

// acceptPlain refuses what only the catalog of plain files could do, and a copy that cannot be written.
func acceptPlain(t *lakeschema.Table, ops []lakeschema.Op) error {
	for _, op := range ops {
		switch op.Kind {
		case lakeschema.OpCreate, lakeschema.OpRewrite:
			if _, _, err := copyLayout(t, op.Table); err != nil {
				return err
			}
		case lakeschema.OpRepoint, lakeschema.OpPreflight, lakeschema.OpVerify, lakeschema.OpProbe, lakeschema.OpDualWrite:
		default:
			return refuse("plan with --engine embedded, which rewrites the files to a new location; or "+icetable.UseEngine,
				"cannot %s: plain files are declared in a metastore, which it does not change", strings.TrimSpace(string(op.Kind)+" "+op.Path.String()))
		}
	}
	return nil
}

// copyLayout returns what the files of a copy hold, and the columns that its folders do.
func copyLayout(t, copied *lakeschema.Table) (*datafile.Layout, []lakeschema.Path, error) {
	if copied == nil || copied.Location == "" {
		return nil, nil, refuse("name the table's folder", "has no location for the copy")
	}
	folder := func(location string) string {
		if !lakepath.Remote(location) {
			location = filepath.ToSlash(storage.LocalPath(location))
		}
		return strings.TrimRight(location, "/") + "/"
	}
	if here, there := folder(t.Location), folder(copied.Location); strings.HasPrefix(here, there) || strings.HasPrefix(there, here) {
		return nil, nil, refuse("plan again", "cannot put the copy at %s: its files would mix with those of the table", lakepath.Redact(copied.Location))
	}
	var partition []lakeschema.Path
	for _, p := range copied.Partition {
		if f := copied.Field(p.Source); f == nil || f.Type.Nested() || len(p.Source) > 1 || p.Transform != lakeschema.Identity {
			return nil, nil, refuse("partition plain files by whole primitive columns", "cannot name folders after %s", p)
		}
		partition = append(partition, exact(copied.Fields, p.Source))
	}
	layout, err := datafile.NewLayout(slices.DeleteFunc(slices.Clone(copied.Fields), func(f lakeschema.Field) bool {
		return slices.ContainsFunc(partition, lakeschema.Path{f.Name}.Equal)
	}), plainStyle)
	if err != nil {
		return nil, nil, refuse(icetable.UseEngine, "cannot write the copy: %v", err)
	}
	return layout, partition, nil
}

// alterPlain has nothing to write: a copy is made by its first file, and only people can point at it.
func (e *Executor) alterPlain(ctx context.Context, change execute.Change) error {
	if err := acceptPlain(change.Start, change.Ops); err != nil {
		return err
	}
	for _, c := range change.Conditions {
		if breaches, err := e.Check(ctx, change.Start, c); err != nil {
			return err
		} else if len(breaches) > 0 {
			return breaches
		}
	}
	for _, op := range change.Ops {
		if op.Kind == lakeschema.OpRepoint {
			return &execute.Handover{Location: op.Table.Location}
		}
	}
	return nil
}

func (e *Executor) listCopy(ctx context.Context, copied *lakeschema.Table) ([]plainFile, error) {
	files, err := e.listPlain(ctx, copied.Location)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return files, err
}

// rewritePlain writes each file's rows to files that are named after it and the conversions. So a second
// run, even at the same time, can only write the same files again, and knows those that are not its own.
func (e *Executor) rewritePlain(ctx context.Context, t *lakeschema.Table, op lakeschema.Op, report func(execute.Progress)) (execute.Written, error) {
	layout, partition, err := copyLayout(t, op.Table)
	if err != nil {
		return execute.Written{}, err
	}
	kernel, err := arrowexpr.NewCopy(t.Fields, op.Table.Fields, op.Conversions)
	if err != nil {
		return execute.Written{}, err
	}
	parts, _, err := e.parts(ctx, t, "")
	if err != nil {
		return execute.Written{}, err
	}
	work, _ := json.Marshal(op.Conversions)
	stems, present := make([]string, len(parts)), map[string][]plainFile{}
	for i, p := range parts {
		sum := digestOf(string(work) + string(p.key[:]))
		stems[i] = fmt.Sprintf("part-%x", sum[:12])
		present[stems[i]] = nil
	}
	existing, err := e.listCopy(ctx, op.Table)
	if err != nil {
		return execute.Written{}, err
	}
	if at := slices.IndexFunc(existing, func(f plainFile) bool { return !copiedName().MatchString(path.Base(f.Name)) }); at >= 0 {
		return execute.Written{}, &execute.Refusal{
			Problem: fmt.Sprintf("another writer has put %s in the copy", lakepath.Redact(existing[at].location)),
			Remedy:  "if the table has moved there, point `from` at " + lakepath.Redact(op.Table.Location),
		}
	}
	for _, f := range existing {
		stem, _, _ := strings.Cut(path.Base(f.Name), ".")
		if _, own := present[stem]; !own {
			return execute.Written{}, &execute.Refusal{
				Problem: fmt.Sprintf("the copy has %s, which comes from none of the table's files as they are now", lakepath.Redact(f.location)),
				Remedy:  "if the table has moved there, point `from` at it; only if it has not: pause writers, empty the copy's folder, and run the rewrite again",
			}
		}
		present[stem] = append(present[stem], f)
	}
	var rows, files atomic.Int64
	staged := storage.Staged{Files: e.files, Folder: op.Table.Location}
	progress, schema := meter{report: report, total: int64(len(parts)), unit: "files"}, datafile.SchemaOf(op.Table.Fields)
	err = e.cores.each(ctx, len(parts), func(ctx context.Context, i int) error {
		in, err := parts[i].open(ctx)
		if err != nil {
			return err
		}
		defer in.Close()
		if e.rowsIn(present[stems[i]]) == in.Start(in.Groups()) {
			progress.add(1)
			return nil
		}
		p, err := in.Select(columnsOf(t.Fields, kernel.Columns()))
		if err != nil {
			return err
		}
		outputs, err := spread[string]{
			layout: layout, sources: partition, files: staged,
			place: func(values []datafile.Leaf, row int32) (string, string, error) {
				folder, err := folderOf(partition, values, row)
				return folder, folder, err
			},
			name: func(folder string, n int) string {
				if runtime.GOOS == "windows" && !lakepath.Remote(op.Table.Location) {
					folder = forWindows(folder)
				}
				return strings.TrimRight(op.Table.Location, "/") + "/" + path.Join(folder, fmt.Sprintf("%s.%d.parquet", stems[i], n))
			},
		}.write(ctx, e.cores, in.Groups(), func(ctx context.Context, group int, add func(arrow.RecordBatch) error) error {
			return in.Read(ctx, p, group, func(batch datafile.Batch) error {
				built, err := kernel.Build(batch.RecordBatch, schema)
				if err != nil {
					return rowFault(in, batch, err)
				}
				return add(built)
			})
		})
		for _, o := range outputs {
			rows.Add(o.summary.Rows)
			files.Add(1)
		}
		progress.add(1)
		return err
	})
	if err == nil && len(parts) > 0 && len(existing) == 0 && files.Load() == 0 && len(partition) == 0 {
		err = writeEmpty(ctx, staged, layout, lakepath.Join(op.Table.Location, stems[0]+".0.parquet"))
	}
	if err == nil {
		staged.Sweep(0)
	}
	return execute.Written{Rows: rows.Load(), Commits: int(files.Load())}, err
}

// writeEmpty gives a copy without rows a file to tell its schema.
func writeEmpty(ctx context.Context, files storage.Files, layout *datafile.Layout, location string) error {
	var text strings.Builder
	w, err := layout.NewWriter(&text, nil)
	if err == nil {
		_, err = w.Close(ctx)
	}
	if err != nil {
		return err
	}
	return storage.WriteFile(files, location, []byte(text.String()))
}

// rowsIn returns the rows of some files, or -1 if one is not whole.
func (e *Executor) rowsIn(files []plainFile) (rows int64) {
	for _, f := range files {
		in, err := e.openPlain(&lakeschema.Table{Declared: true}, f)
		if err != nil {
			return -1
		}
		rows += in.Start(in.Groups())
		in.Close()
	}
	return rows
}

// checkCopy compares the converted table and its copy as bags of rows, since they have no key to join on.
func (e *Executor) checkCopy(ctx context.Context, t *lakeschema.Table, c lakeschema.Condition) (execute.Breaches, error) {
	kernel, err := arrowexpr.NewCopy(t.Fields, c.Table.Fields, c.Conversions)
	if err != nil {
		return nil, err
	}
	parts, _, err := e.parts(ctx, t, "")
	if err != nil {
		return nil, err
	}
	files, err := e.listCopy(ctx, c.Table)
	if err != nil {
		return nil, err
	}
	var mu sync.Mutex
	var want, have arrowexpr.Digest
	addTo := func(sum *arrowexpr.Digest, batch arrow.RecordBatch) error {
		d, err := arrowexpr.DigestOf(c.Table.Fields, batch)
		mu.Lock()
		defer mu.Unlock()
		*sum = sum.Plus(d)
		return err
	}
	schema := datafile.SchemaOf(c.Table.Fields)
	err = e.cores.scan(ctx, parts, columnsOf(t.Fields, kernel.Columns()), func(_ int, batch datafile.Batch) error {
		built, err := kernel.Build(batch.RecordBatch, schema)
		if err != nil {
			return err
		}
		return addTo(&want, built)
	})
	if _, bad := errors.AsType[*arrowexpr.RowError](err); bad {
		c.Kind = lakeschema.Lossless
		if breaches, again := e.check(ctx, parts, t.Fields, c, false); again == nil && len(breaches) > 0 {
			return breaches, nil
		}
	}
	if err != nil {
		return nil, err
	}
	declared := *c.Table
	declared.Declared = true
	err = e.cores.scan(ctx, e.plainParts(&declared, files), c.Table.Fields, func(_ int, batch datafile.Batch) error { return addTo(&have, batch.RecordBatch) })
	if err != nil {
		return nil, err
	}
	after, _, err := e.parts(ctx, t, "")
	switch {
	case err != nil:
		return nil, err
	case have.Rows < want.Rows:
		return execute.Breaches{{Rows: want.Rows - have.Rows, What: "the table has what its copy lacks", Remedy: "Pause writers, and run the rewrite again."}}, nil
	case have.Rows > want.Rows:
		return execute.Breaches{{Rows: have.Rows - want.Rows, What: "the copy has what the table lacks", Remedy: startAgain}}, nil
	case have != want:
		return execute.Breaches{{Rows: want.Rows, What: "the copy and the table differ somewhere", Remedy: startAgain}}, nil
	case !slices.EqualFunc(parts, after, func(a, b part) bool { return a.key == b.key }):
		return execute.Breaches{{Rows: want.Rows, What: "the table's files changed while the copy was verified", Remedy: "Pause writers, and run the rewrite again."}}, nil
	}
	return nil, nil
}
