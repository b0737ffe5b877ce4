package embedded

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"lakeplan/internal/arrowexpr"
	"lakeplan/internal/embedded/datafile"
	"lakeplan/internal/embedded/icetable"
	"lakeplan/lakeschema"
)

// maxSpliced bounds what is encoded again of a row group that must stay one, and so in memory.
const maxSpliced = 128 << 20

// converter writes the files that replace those of an Iceberg table.
type converter struct {
	cores       cores
	table       *icetable.Table
	state       *icetable.State
	conversions []lakeschema.Conversion
	// kernel works on reads, which are no more of the table's fields than the conversions need.
	kernel *arrowexpr.Backfill
	reads  []lakeschema.Field
	// targets are the fields that are filled, and needed those of them that every file must hold.
	targets, needed []lakeschema.Path
	// prefix starts the name of each new file. With final, such a file is known to need no more converting.
	prefix string
	final  bool
}

func newConverter(cores cores, table *icetable.Table, s *icetable.State, conversions []lakeschema.Conversion) (*converter, error) {
	fields := datafile.Prune(s.Table.Fields, touchedBy(conversions))
	kernel, err := arrowexpr.NewBackfill(fields, conversions)
	if err != nil {
		return nil, err
	}
	c := &converter{cores: cores, table: table, state: s, conversions: conversions, kernel: kernel, reads: fields, final: true}
	for _, conversion := range conversions {
		c.targets = append(c.targets, conversion.To)
		// A field can be made required only once every file holds it, even one with no value to put there.
		if from := lakeschema.Find(fields, conversion.From); conversion.OnlyNulls || from != nil && from.Null == lakeschema.Required {
			c.needed = append(c.needed, conversion.To)
		}
	}
	for _, conversion := range conversions {
		for _, ref := range conversion.Value.Refs() {
			c.final = c.final && !slices.ContainsFunc(c.targets, ref.Overlaps)
		}
	}
	work, err := json.Marshal([]any{conversions, c.reads})
	sum := digestOf(string(work))
	c.prefix = fmt.Sprintf("lakeplan-%x-", sum[:8])
	return c, err
}

// wrote reports whether a file came from these very conversions. Only a backfill trusts that, never a check.
func (c *converter) wrote(task icetable.Task) bool {
	return c.final && strings.HasPrefix(path.Base(task.Path), c.prefix)
}

// convert returns the replacement for a file, or nil if it needs none.
func (c *converter) convert(ctx context.Context, task icetable.Task, progress func(rows int64)) (*icetable.Replacement, error) {
	in, err := c.table.Open(ctx, c.state, task)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	p, err := in.Select(c.reads)
	if err != nil {
		return nil, err
	}
	if !slices.ContainsFunc(c.needed, func(target lakeschema.Path) bool { return slices.ContainsFunc(p.Lacks, target.Equal) }) {
		err = c.cores.scanFile(ctx, in, p, func(batch datafile.Batch) error {
			pending, err := c.kernel.Pending(batch.RecordBatch)
			if err == nil && pending > 0 {
				return errEnough
			}
			return rowFault(in, batch, err)
		})
		if !errors.Is(err, errEnough) {
			progress(task.Rows)
			return nil, err
		}
	}
	return c.rewrite(ctx, task, in, progress)
}

// rowFault says where a value that cannot be converted is.
func rowFault(in *datafile.Input, batch datafile.Batch, err error) error {
	if bad, ok := errors.AsType[*arrowexpr.RowError](err); ok {
		err = fmt.Errorf("row %d: %w; correct that row, or say in `using` what it becomes", batch.Position(bad.Row), err)
	}
	return in.Fault(err)
}

// splice returns how to copy the fields that do not change as they are stored, and what must be read then.
// That takes the same rows in the same row groups; otherwise it returns nil.
func (c *converter) splice(in *datafile.Input) (*datafile.Splice, []lakeschema.Field) {
	if !in.Whole() || !in.HasIDs() {
		return nil, nil
	}
	splice := in.Splice(c.state.Table.Fields, c.targets)
	reads := datafile.Prune(c.state.Table.Fields, append(touchedBy(c.conversions), splice.Encoded...))
	p, err := in.Select(reads)
	if err != nil {
		return nil, nil
	}
	for group := range in.Groups() {
		if stored, _ := p.Bytes(group); stored > maxSpliced {
			return nil, nil
		}
	}
	return splice, reads
}

func (c *converter) rewrite(ctx context.Context, task icetable.Task, in *datafile.Input, progress func(rows int64)) (*icetable.Replacement, error) {
	r, lineage := &icetable.Replacement{Old: task}, c.state.RowLineage(task.File)
	s := icebergSpread(c.state, c.state.Repartitioner(task.File, c.targets), c.prefix)
	reads, writes := c.state.Table.Fields, c.state.Table.Fields
	if splice, needed := c.splice(in); splice != nil && len(s.sources) == 0 {
		reads, writes, s.splice, r.Kept = needed, splice.Fields, splice, splice.Kept
	}
	kernel, err := arrowexpr.NewBackfill(reads, c.conversions)
	if err != nil {
		return nil, err
	}
	p, err := in.Select(slices.Concat(reads, lineage))
	if err != nil {
		return nil, err
	}
	if s.layout, err = datafile.NewLayout(slices.Concat(writes, lineage), c.state.Style()); err != nil {
		return nil, err
	}
	var changed atomic.Int64
	outputs, err := s.write(ctx, c.cores, in.Groups(), func(ctx context.Context, group int, add func(arrow.RecordBatch) error) error {
		return in.Read(ctx, p, group, func(batch datafile.Batch) error {
			filled, rows, err := kernel.Apply(batch.RecordBatch)
			if err != nil {
				return rowFault(in, batch, err)
			}
			if changed.Add(int64(len(rows))); lineage != nil {
				filled = task.Inherit(batch, filled, rows)
			}
			progress(batch.Stored)
			return add(filled)
		})
	})
	if r.New, r.Changed = writtenOf(outputs), changed.Load(); err != nil {
		r.Discard(c.state.Files)
		return nil, err
	}
	return r, nil
}

func icebergSpread(s *icetable.State, p *icetable.Partitioner, prefix string) spread[icetable.Partition] {
	return spread[icetable.Partition]{
		files: s.Files, sources: p.Sources,
		place: func(sources []datafile.Leaf, row int32) (icetable.Partition, string, error) {
			partition, err := p.Of(sources, row)
			return partition, partition.Key, err
		},
		name: func(partition icetable.Partition, _ int) string { return partition.NewPath(prefix) },
	}
}

func writtenOf(outputs []*output[icetable.Partition]) []icetable.Written {
	written := make([]icetable.Written, len(outputs))
	for i, o := range outputs {
		written[i] = icetable.Written{Path: o.location, Summary: o.summary, Partition: o.partition}
	}
	return written
}
