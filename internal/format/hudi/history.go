package hudi

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strconv"
	"time"

	"lakeplan/internal/input"
	"lakeplan/internal/tablelog"
	"lakeplan/lakeschema"
)

// readPast fills in the table's history and what its commits tell of its data.
func (r *reader) readPast(ctx context.Context, t *lakeschema.Table, now *schema) error {
	if r.opts.Dates || r.opts.Statistics {
		if err := r.unarchive(ctx); err != nil {
			return err
		}
	}
	last, err := r.newest(ctx, (*commitMetadata).bringsRows)
	if err != nil && !tablelog.Damaged(err) {
		return err
	} else if last != nil {
		t.Data.LastCommit = last.time
	}
	historyFile, err := r.historyFile(ctx, now)
	if err != nil || !r.opts.Past && !r.opts.Statistics && last != nil {
		return err
	}
	cut, err := r.cutOff(ctx)
	if err != nil {
		return err
	}
	// Damage that the current schema does not depend on cuts the past short.
	if err := r.load(ctx, r.commits); err != nil && !tablelog.Damaged(err) {
		return err
	} else if err != nil {
		if err := r.dropDamaged(ctx); err != nil {
			return err
		}
		cut = true
	}
	t.Data.Empty = !cut && !slices.ContainsFunc(r.commits, func(c *commit) bool { return len(c.Written) > 0 })
	t.Data.Expired = cut && (r.opts.Dates || last == nil)
	if r.opts.Dates {
		for _, c := range r.commits {
			if c.bringsRows() && !c.time.IsZero() {
				t.Data.Commits = append(t.Data.Commits, c.time)
			}
		}
	}
	if r.opts.Statistics && !cut {
		r.count(t)
	}
	if r.opts.Past {
		t.History.Schemas, err = r.past(ctx, now, historyFile, cut)
	}
	return err
}

// dropDamaged keeps only the commits after the newest one that cannot be read.
func (r *reader) dropDamaged(ctx context.Context) error {
	for i := range slices.Backward(r.commits) {
		if err := r.load(ctx, r.commits[i:i+1]); tablelog.Damaged(err) {
			r.commits = r.commits[i+1:]
			break
		} else if err != nil {
			return err
		}
	}
	return nil
}

var schemaCommit = input.Pattern(`^(\d+)(?:_\d+)?\.schemacommit$`)

// historyFile returns the newest file of internal schemas whose commit went through, or "".
func (r *reader) historyFile(ctx context.Context, now *schema) (string, error) {
	if now.byID && !r.opts.Past || len(r.commits) == 0 {
		return "", nil
	}
	names, err := r.Names(ctx, inMeta(".schema"), "")
	slices.Sort(names)
	for _, name := range slices.Backward(names) {
		m := schemaCommit().FindStringSubmatch(name)
		// One that is older than every listed commit belongs to an archived one.
		if m == nil || m[1] >= r.commits[0].instant && !slices.ContainsFunc(r.commits, func(c *commit) bool { return c.instant == m[1] }) {
			continue
		}
		if !now.byID {
			r.note(lakeschema.Finding{
				Rule: ruleIDsLost, Severity: lakeschema.Warning,
				Message: "the table used schema-on-read at instant " + m[1] + ", but its newest commit has no field ids, so no change that needs them is planned",
				Fix:     "set " + SchemaOnRead + "=true in every writer, write once, and check that renamed fields still have their old values",
			})
		}
		return inMeta(".schema/" + name), nil
	}
	return "", err
}

// sighting is a schema, and when the table had it.
type sighting struct {
	*schema
	instant string
	time    time.Time
	exact   bool
}

// past returns the schemas that the table has had, oldest first.
func (r *reader) past(ctx context.Context, now *schema, historyFile string, cut bool) (versions []lakeschema.SchemaVersion, err error) {
	var seen []sighting
	var previous [2]string
	for _, c := range r.commits {
		if !c.setsSchema() || c.texts() == previous {
			continue
		}
		previous = c.texts()
		s, err := r.parse(c.name, previous)
		if err != nil {
			seen, cut = nil, true
			continue
		}
		seen = append(seen, sighting{s, c.instant, c.time, !cut || len(seen) > 0})
	}
	if first := slices.IndexFunc(seen, func(s sighting) bool { return s.byID }); first >= 0 && historyFile != "" {
		earlier, err := r.remembered(ctx, historyFile, seen[first].instant)
		if err != nil {
			return nil, err
		}
		if last := len(earlier) - 1; last >= 0 && earlier[last].instant == seen[first].instant {
			seen[first].exact, earlier = seen[first].exact || earlier[last].exact, earlier[:last]
		}
		seen = slices.Insert(seen, first, earlier...)
	}
	versions = []lakeschema.SchemaVersion{{Fields: now.fields}}
	for _, s := range slices.Backward(seen) {
		later := versions[len(versions)-1].Fields
		if !s.byID || !now.byID {
			inheritIDs(s.fields, later)
		}
		if !same(s.fields, later) {
			versions = append(versions, lakeschema.SchemaVersion{Fields: s.fields})
		}
		if v := &versions[len(versions)-1]; !s.time.IsZero() {
			v.Time, v.Exact = s.time, s.exact
		} else if cut {
			v.Exact = false
		}
	}
	slices.Reverse(versions)
	for i := range versions {
		if versions[i].ID = i; cut {
			versions[i].ID++
		}
	}
	return versions, nil
}

// remembered returns the internal schemas up to an instant, oldest first. They outlive archiving,
// and the first gives ids to the schema that the table had when schema-on-read was turned on.
func (r *reader) remembered(ctx context.Context, name, before string) (seen []sighting, err error) {
	data, _, err := r.ReadOptional(ctx, name)
	var file struct{ Schemas []container }
	if err != nil || json.Unmarshal(data, &file) != nil {
		return nil, err
	}
	slices.SortStableFunc(file.Schemas, func(a, b container) int { return cmp.Compare(a.Version, b.Version) })
	for _, c := range file.Schemas {
		instant := strconv.FormatInt(c.Version, 10)
		at := r.timeOf(instant, time.Time{})
		if s, err := c.schema(); err == nil && (at.IsZero() || instant <= before) {
			r.addPartitionColumns(s)
			seen = append(seen, sighting{s, instant, at, len(seen) > 0})
		}
	}
	return seen, nil
}

// inheritIDs gives fields the ids of their namesakes in the next schema, since without schema-on-read
// a field is its name.
func inheritIDs(fields, later []lakeschema.Field) {
	byName := make(map[string]lakeschema.Field, len(later))
	for _, f := range later {
		byName[f.Name] = f
	}
	for i := range fields {
		namesake := byName[fields[i].Name]
		fields[i].ID = namesake.ID
		inheritIDs(fields[i].Type.Fields, namesake.Type.Fields)
	}
}

// same overlooks defaults, which an internal schema does not keep.
func same(a, b []lakeschema.Field) bool {
	return slices.EqualFunc(a, b, func(a, b lakeschema.Field) bool {
		return a.Name == b.Name && a.ID == b.ID && a.Null == b.Null && a.Doc == b.Doc &&
			a.Type.Name() == b.Type.Name() && same(a.Type.Fields, b.Type.Fields)
	})
}
