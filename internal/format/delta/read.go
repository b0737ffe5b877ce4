// Package delta reads a Delta Lake table's definition, past and size from its transaction log. It
// follows PROTOCOL.md of delta-io/delta, whose sections the comments name, and opens no data file.
package delta

import (
	"context"

	"lakeplan/internal/clash"
	"lakeplan/internal/tablelog"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

// Format is the value of Table.Format for a Delta table.
const Format = "delta"

const logFolder = "_delta_log"

// Options say what to read besides the current definition.
type Options struct {
	// Store reaches the files. If it is nil, they are local.
	Store store.Store
	// Past fills History.Schemas, whose first ID is 1 if the log no longer goes back to the table's
	// creation. The newest 200 commits are all read. Older ones are read where the checkpoints around
	// them differ, which misses a change that was undone without a trace.
	Past bool
	// Dates implies Past, reads the newest 1,000 commits and more checkpoints, and fills Data.Commits.
	Dates bool
	// Statistics replays the file actions, for Data's rows, bytes, files, partitions and NULL counts.
	Statistics bool
}

// Read reads the table at location: its folder, or its _delta_log.
func Read(ctx context.Context, location string, opts Options) (*lakeschema.Table, error) {
	opts.Past = opts.Past || opts.Dates
	r := &reader{Folder: tablelog.At(opts.Store, location, logFolder), opts: opts}
	return r.read(ctx)
}

// reader is one reading of one table.
type reader struct {
	tablelog.Folder
	opts     Options
	log      *listing
	findings []lakeschema.Finding
}

func (r *reader) read(ctx context.Context) (*lakeschema.Table, error) {
	now, err := r.current(ctx)
	if err != nil {
		return nil, err
	}
	t := &lakeschema.Table{
		Format: Format, Location: r.Absolute(), Pos: r.Pos(), Live: true, PartitionStated: true,
		UUID: now.Metadata.ID, Properties: tablelog.Public(now.Metadata.Configuration, "delta."), Protocol: now.Protocol.features(),
	}
	if err := r.checkFeatures(ctx, t); err != nil {
		return nil, err
	}
	r.noteLostCommits()
	s, err := r.define(t, now)
	if err != nil {
		return nil, err
	}
	if r.opts.Past {
		if t.History.Schemas, err = r.past(ctx, now.Metadata, s); err != nil {
			return nil, err
		}
	}
	if err := r.readActivity(ctx, &t.Data); err != nil {
		return nil, err
	}
	if r.opts.Statistics {
		if err := r.readStatistics(ctx, t, s); err != nil {
			return nil, err
		}
	}
	t.Findings = append(r.findings, clash.ByCase(t.Fields, t.Pos)...)
	t.Can = capabilities(t)
	return t, nil
}

func (r *reader) note(f lakeschema.Finding) {
	f.Pos = r.Pos()
	r.findings = append(r.findings, f)
}
