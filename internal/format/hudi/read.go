// Package hudi reads an Apache Hudi table's definition, past and size from its .hoodie folder. It
// finds the schema as Hudi's own TableSchemaResolver does, for table versions 0 to 9.
package hudi

import (
	"context"
	"maps"
	"slices"

	"github.com/google/uuid"

	"lakeplan/internal/clash"
	"lakeplan/internal/tablelog"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

// Format is the value of Table.Format for a Hudi table.
const Format = "hudi"

const metaFolder = ".hoodie"

// Options say what to read besides the current definition.
type Options struct {
	// Store reaches the files. If it is nil, they are local.
	Store store.Store
	// Past fills History.Schemas from the active timeline and the schema-on-read history. The first ID
	// is 1 if earlier commits exist that were not read.
	Past bool
	// Dates implies Past, reads the archived timeline too, and fills Data.Commits.
	Dates bool
	// Statistics replays every commit, for Data's rows, bytes, files and partitions.
	Statistics bool
}

// reader is one reading of one table.
type reader struct {
	tablelog.Folder
	opts       Options
	properties map[string]string
	version    int
	// commits are the completed ones, oldest first, as far as they have been listed.
	commits []*commit
	// begun is set if the active timeline has any instant, complete or not.
	begun    bool
	archive  archive
	timeline string
	findings []lakeschema.Finding
}

// Read reads the table at location: its folder, or its .hoodie. Hudi gives a table no identity, so
// its UUID is made from its location.
func Read(ctx context.Context, location string, opts Options) (*lakeschema.Table, error) {
	opts.Past = opts.Past || opts.Dates
	r := &reader{Folder: tablelog.At(opts.Store, location, metaFolder), opts: opts}
	if err := r.readProperties(ctx); err != nil {
		return nil, err
	}
	if err := r.list(ctx); err != nil {
		return nil, err
	}
	now, err := r.current(ctx)
	if err != nil {
		return nil, err
	}
	t := &lakeschema.Table{
		Format: Format, Version: r.version, Location: r.Absolute(), Pos: r.Pos(), Live: true,
		UUID:   uuid.NewSHA1(uuid.NameSpaceURL, []byte(r.Absolute())).String(),
		Fields: now.fields, Properties: tablelog.Public(r.properties, "hoodie.table."),
	}
	maps.DeleteFunc(t.Properties, func(key, _ string) bool { return key == createSchemaProperty || key == SchemaOnRead })
	if now.byID {
		t.Properties[SchemaOnRead], t.History.LastID = "true", now.lastID
	}
	r.findings = append(r.findings, now.findings...)
	if err := r.bind(ctx, t); err != nil {
		return nil, err
	}
	if err := r.readPast(ctx, t, now); err != nil {
		return nil, err
	}
	for i := range r.findings {
		r.findings[i].Pos = t.Pos
	}
	t.Findings = append(r.findings, clash.ByCase(t.Fields, t.Pos)...)
	t.Can = capabilities(t)
	// Turning schema-on-read on again would number the fields by position, while older files keep their ids.
	if slices.ContainsFunc(t.Findings, func(f lakeschema.Finding) bool { return f.Rule == ruleIDsLost }) {
		t.Can.Features = nil
	}
	return t, nil
}

func (r *reader) note(f lakeschema.Finding) { r.findings = append(r.findings, f) }

func inMeta(name string) string { return metaFolder + "/" + name }
