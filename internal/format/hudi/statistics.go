package hudi

import (
	"cmp"
	"maps"
	"net/url"
	"path"
	"slices"
	"strings"

	"lakeplan/internal/plain"
	"lakeplan/lakeschema"
)

// slice is the newest base file of a file group, and the log files since.
type slice struct {
	rows, bytes int64
	files       map[string]bool
	logs        bool
}

// count replays what every commit says that it wrote. Rows in log files count if they were inserts.
func (r *reader) count(t *lakeschema.Table) {
	folders := map[string]map[string]*slice{}
	for _, c := range r.commits {
		for folder, ids := range c.Replaced {
			for _, id := range ids {
				delete(folders[folder], id)
			}
		}
		for folder, stats := range c.Written {
			if folders[folder] == nil {
				folders[folder] = map[string]*slice{}
			}
			for _, w := range stats {
				s, log := folders[folder][w.FileID], strings.Contains(path.Base(w.Path), ".log.")
				switch {
				case !log:
					s = &slice{rows: w.Writes, bytes: cmp.Or(w.Size, w.Bytes), files: map[string]bool{}}
				case s == nil:
					s = &slice{files: map[string]bool{}}
					fallthrough
				default:
					s.rows, s.bytes, s.logs = s.rows+w.Inserts, s.bytes+w.Bytes, true
				}
				s.files[w.Path], folders[folder][w.FileID] = true, s
			}
		}
	}
	readable := true
	for _, folder := range slices.Sorted(maps.Keys(folders)) {
		if len(folders[folder]) == 0 {
			continue
		}
		p := lakeschema.Partition{Values: r.partitionValues(folder, t.Partition)}
		for _, s := range folders[folder] {
			p.Rows, p.Bytes = p.Rows+s.rows, p.Bytes+s.bytes
			t.Data.Files, t.Data.Deletes = t.Data.Files+int64(len(s.files)), t.Data.Deletes || s.logs
		}
		t.Data.Rows, t.Data.Bytes = t.Data.Rows+p.Rows, t.Data.Bytes+p.Bytes
		t.Data.Partitions, readable = append(t.Data.Partitions, p), readable && p.Values != nil
	}
	if !readable {
		t.Data.Partitions = nil
	}
}

// oldNullValue is the folder that NULL shared with that word before table version 5. A table of any
// version can have one: the upgrade looks for it only at the first level, and can be told not to.
const oldNullValue = "default"

// partitionValues returns nil unless the folder's names are the fields' own values. Other key
// generators format a time, or do as they please.
func (r *reader) partitionValues(folder string, levels []lakeschema.PartitionField) (values []*string) {
	generator := strings.ToLower(r.property("hoodie.table.keygenerator.type", r.properties["hoodie.table.keygenerator.class"]))
	generator = strings.TrimPrefix(generator, "org.apache.hudi.keygen.")
	names := strings.Split(folder, "/")
	if len(names) != len(levels) || generator != "" && !strings.HasPrefix(generator, "simple") && !strings.HasPrefix(generator, "complex") {
		return nil
	}
	for i, name := range names {
		name = strings.TrimPrefix(name, levels[i].Name+"=")
		if decoded, err := url.PathUnescape(name); err == nil && r.enabled("hoodie.datasource.write.partitionpath.urlencode") {
			name = decoded
		}
		switch name {
		case oldNullValue:
			return nil
		case plain.NullValue:
			values = append(values, nil)
		default:
			values = append(values, &name)
		}
	}
	return values
}
