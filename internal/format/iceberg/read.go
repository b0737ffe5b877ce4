// Package iceberg reads the schema and history of an Apache Iceberg table, format versions 1 to 3,
// from its metadata, and says what such a table allows. It opens no data file, and leaves the table's
// folder only for a table that a catalog has named.
package iceberg

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"lakeplan/internal/clash"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

// Options say what to read besides the current schema and what the metadata file says outright.
type Options struct {
	// Store reaches remote files. If it is nil, only local ones can be read.
	Store store.Store
	// Registered says that a catalog named the metadata file, so that the files which it names are read
	// where it says. Otherwise the table may be a copy, and they are looked for in its own folder.
	Registered bool
	// Past decodes every schema, for History.Schemas, which is otherwise nil. Its last entry is the
	// current schema; one that the table went back to appears again.
	Past bool
	// Dates implies Past, and reads the older metadata files that still exist to find exactly when
	// each schema became current. Snapshots cannot tell, since DDL makes none.
	Dates bool
	// Manifests reads the manifests, for Data's Partitions, EqualityFields and NullCounts. They stay
	// nil if a manifest is missing, damaged or forbidden.
	Manifests bool
}

// Read reads the table at location: its folder, its metadata folder, or one metadata file.
func Read(ctx context.Context, location string, opts Options) (*lakeschema.Table, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	files := reach{opts.Store, opts.Registered}
	isFile, err := files.isFile(ctx, location)
	if err != nil {
		return nil, err
	}
	var m *metadata
	var findings []lakeschema.Finding
	if isFile {
		m, err = files.load(ctx, location)
	} else {
		m, findings, err = files.loadCurrent(ctx, location)
	}
	if err != nil {
		return nil, err
	}
	defer m.release()
	return m.table(ctx, findings, opts)
}

// ReadMetadata is Read for the metadata file at location, whose text a catalog has already given.
func ReadMetadata(ctx context.Context, location string, data []byte, opts Options) (*lakeschema.Table, error) {
	m, err := parse(location, data)
	if err != nil {
		return nil, err
	}
	m.files = reach{opts.Store, opts.Registered}
	return m.table(ctx, nil, opts)
}

// Parse reads the text of one metadata file, and opens no other. past is as in Options.
func Parse(file string, data []byte, past bool) (*lakeschema.Table, error) {
	m, err := parse(file, data)
	if err != nil {
		return nil, err
	}
	return m.table(context.Background(), nil, Options{Past: past})
}

func (m *metadata) table(ctx context.Context, findings []lakeschema.Finding, opts Options) (*lakeschema.Table, error) {
	t := &lakeschema.Table{
		Format: Format, Version: m.version, Location: m.location, UUID: m.uuid, Live: true,
		Pos: lakeschema.Position{File: m.file}, Findings: findings,
	}
	if err := m.fill(ctx, t, opts); err != nil {
		return nil, err
	}
	return t, nil
}

func (m *metadata) fill(ctx context.Context, t *lakeschema.Table, opts Options) error {
	var identifiers []int
	t.Fields, identifiers = m.decodeSchema(*m.schema(m.schemaID))
	t.Identifiers = sourcePaths(t, identifiers, "identifier")
	t.Properties = m.stringMap(m.properties)
	t.History.LastID = max(m.lastID, highestID(t.Fields))
	t.Findings = append(t.Findings, clash.ByCase(t.Fields, t.Pos)...)
	partitioning := m.readPartitioning(t)
	m.readSortOrder(t)
	heads := m.readRefs(t)
	deletesCounted := m.readSummaries(t, heads)
	if opts.Past || opts.Dates {
		t.History.Schemas = m.versions(ctx, t.Fields, opts.Dates)
	}
	if opts.Dates {
		m.readCommits(&t.Data)
	}
	if opts.Manifests && m.fault == "" {
		m.readManifests(ctx, t, partitioning, heads)
	}
	if err := cmp.Or(m.err(), m.outage); err != nil {
		return err
	}
	if !deletesCounted && t.Data.EqualityFields == nil {
		t.Findings = append(t.Findings, lakeschema.Finding{
			Rule: ruleDeletesUnknown, Severity: lakeschema.Info, Pos: t.Pos,
			Message: "the table's snapshot summaries do not say whether it has equality deletes",
			Fix:     "before dropping a field, check that no row of the table's delete_files has it in equality_ids",
		})
	}
	mapping, mapped := t.Properties[NameMappingProperty]
	t.Can = Capabilities(m.version, mapped)
	if mapped {
		if err := readNameMapping(t, mapping); err != nil {
			return err
		}
	}
	return ctx.Err()
}

func highestID(fields []lakeschema.Field) int {
	id := 0
	for i := range fields {
		id = max(id, fields[i].ID, highestID(fields[i].Type.Fields))
	}
	return id
}

// readRefs fills in branches and tags, and returns the distinct snapshots at the head of a branch.
func (m *metadata) readRefs(t *lakeschema.Table) []*snapshot {
	ids := []int64{m.snapshotID}
	if m.seek(m.refs) {
		for name := range m.members() {
			id, tag := int64(unset), false
			for key := range m.members() {
				switch string(key) {
				case "snapshot-id":
					id = m.int64()
				case "type":
					tag = strings.EqualFold(m.text(), "tag")
				default:
					m.skip()
				}
			}
			switch {
			case tag:
				t.History.Tags = append(t.History.Tags, string(name))
			case string(name) != mainBranch:
				t.History.Branches, ids = append(t.History.Branches, string(name)), append(ids, id)
			case m.snapshotID == unset:
				m.snapshotID, ids[0] = id, id
			}
		}
	}
	slices.Sort(t.History.Branches)
	slices.Sort(t.History.Tags)
	var heads []*snapshot
	for _, id := range ids {
		head := m.snapshot(id)
		switch {
		case head == nil && id != unset:
			m.failAt(m.refs.from, "a branch is at snapshot %d, but no snapshot has that id", id)
		case head != nil && !slices.Contains(heads, head):
			heads = append(heads, head)
		}
	}
	return heads
}

// readSummaries fills in the totals, and reports whether every branch counts its equality deletes.
func (m *metadata) readSummaries(t *lakeschema.Table, heads []*snapshot) (counted bool) {
	counted = true
	for _, head := range heads {
		summary := m.stringMap(head.summary)
		deletes, ok := total(summary, "total-equality-deletes")
		t.Data.EqualityDeletes += deletes
		counted = counted && (ok || m.version == 1 || summary["total-delete-files"] == "0")
		if head.id != m.snapshotID {
			continue
		}
		t.Data.Rows, _ = total(summary, "total-records")
		t.Data.Bytes, _ = total(summary, "total-files-size")
		t.Data.Files, _ = total(summary, "total-data-files")
		t.Data.Deletes = m.version > 1 && summary["total-delete-files"] != "0"
		t.Data.LastCommit = m.lastChange(head, summary)
	}
	t.Data.Empty = t.Data.Files == 0 && !slices.ContainsFunc(m.snapshots, func(s snapshot) bool {
		return m.stringMap(s.summary)["total-data-files"] != "0"
	})
	return counted
}

// bringsData is false for a compaction or a delete, which would make a table that nobody writes look fresh.
func bringsData(summary map[string]string) bool {
	some := func(key string) bool {
		n, _ := total(summary, key)
		return n > 0
	}
	switch summary["operation"] {
	case "replace", "delete":
		return false
	case "overwrite":
		return some("added-data-files") || !some("deleted-data-files") && !some("added-delete-files")
	}
	return true
}

func (m *metadata) lastChange(s *snapshot, summary map[string]string) time.Time {
	for range m.snapshots {
		parent := m.snapshot(s.parent)
		if bringsData(summary) || parent == nil {
			break
		}
		s, summary = parent, m.stringMap(parent.summary)
	}
	return instant(s.time)
}

// readCommits lists the commits that led to the current snapshot and brought data.
func (m *metadata) readCommits(data *lakeschema.Data) {
	byID := make(map[int64]*snapshot, len(m.snapshots))
	for i := range m.snapshots {
		byID[m.snapshots[i].id] = &m.snapshots[i]
	}
	for id := m.snapshotID; id != unset; {
		s := byID[id]
		if data.Expired = s == nil; data.Expired {
			return
		}
		if bringsData(m.stringMap(s.summary)) {
			data.Commits = append(data.Commits, instant(s.time))
		}
		delete(byID, id) // so that a loop of parents ends
		id = s.parent
	}
}

func instant(ms int64) time.Time {
	if ms <= 0 {
		return time.Time{}
	}
	return time.UnixMilli(ms).UTC()
}
