package icetable

import (
	"context"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/apache/iceberg-go"
	"golang.org/x/sync/errgroup"

	"lakeplan/internal/embedded/datafile"
	"lakeplan/internal/lakepath"
)

// The ids of the columns of a position delete file.
const (
	deletePathID     = 2147483546
	deletePositionID = 2147483545
)

// File is a live data or delete file, without its statistics.
type File struct {
	Path        string
	Bytes, Rows int64

	content   iceberg.ManifestEntryContent
	format    iceberg.FileFormat
	encrypted bool
	manifest  string
	spec      int
	partition map[int]any
	// group is the same for the files of one partition of one spec.
	group    string
	sequence int64
	firstRow *int64
	order    *int

	// A position delete file names only data files from lowest to highest, if those are set.
	lowest, highest string
	equalityIDs     []int
	// vector is set for a deletion vector, of which one Puffin file can hold many.
	vector iceberg.DataFile
}

func newFile(manifest iceberg.ManifestFile, entry iceberg.ManifestEntry) *File {
	d := entry.DataFile()
	f := &File{
		Path: d.FilePath(), Bytes: d.FileSizeBytes(), Rows: d.Count(), content: d.ContentType(),
		format: iceberg.FileFormat(strings.ToUpper(string(d.FileFormat()))), encrypted: len(d.KeyMetadata()) > 0,
		manifest: manifest.FilePath(), spec: int(manifest.PartitionSpecID()), partition: d.Partition(),
		sequence: max(entry.SequenceNum(), 0), firstRow: d.FirstRowID(), order: d.SortOrderID(), equalityIDs: d.EqualityFieldIDs(),
	}
	f.group = groupOf(f.spec, f.partition)
	if f.content == iceberg.EntryContentPosDeletes {
		if only := d.ReferencedDataFile(); only != nil {
			f.lowest, f.highest = *only, *only
		} else {
			f.lowest, f.highest = string(d.LowerBoundValues()[deletePathID]), string(d.UpperBoundValues()[deletePathID])
		}
		if f.format == iceberg.PuffinFile {
			f.vector = d
		}
	}
	return f
}

// groupOf spells a partition the same before and after its source was widened.
func groupOf(spec int, partition map[int]any) string {
	key := fmt.Append(nil, spec)
	for _, id := range slices.Sorted(maps.Keys(partition)) {
		switch v := reflect.ValueOf(partition[id]); {
		case !v.IsValid():
		case v.CanInt():
			key = fmt.Appendf(key, " %d=%d", id, v.Int())
		case v.CanFloat():
			key = fmt.Appendf(key, " %d=%v", id, v.Float())
		default:
			key = fmt.Appendf(key, " %d=%q", id, fmt.Sprint(partition[id]))
		}
	}
	return string(key)
}

func (f *File) id() string {
	if f.vector != nil && f.vector.ContentOffset() != nil {
		return fmt.Sprint(f.Path, "@", *f.vector.ContentOffset())
	}
	return f.Path
}

// only returns the one data file that a delete file is about, or nothing.
func (f *File) only() string {
	if f.lowest == f.highest {
		return f.lowest
	}
	return ""
}

// Task is a data file with the delete files that apply to it.
type Task struct {
	*File
	deletes []*File
}

// Key is the same for two tasks only if they have the same rows.
func (t Task) Key() string {
	ids := make([]string, len(t.deletes))
	for i, d := range t.deletes {
		ids[i] = d.id()
	}
	slices.Sort(ids)
	return t.Path + "\x00" + strings.Join(ids, "\x00")
}

// Listing is the files of one snapshot.
type Listing struct {
	Tasks     []Task
	manifests []iceberg.ManifestFile
	deletes   []*File
}

// List returns the files at the head of a branch. Empty means main.
func (t *Table) List(ctx context.Context, s *State, branch string) (*Listing, error) {
	snapshot, err := s.head(branch)
	if err != nil || snapshot == nil {
		return &Listing{}, err
	}
	if snapshot.ManifestList == "" && len(snapshot.ManifestLocations) > 0 {
		return nil, refuse(UseEngine, "cannot read a snapshot that has no manifest list")
	}
	l := &Listing{}
	if l.manifests, err = snapshot.Manifests(s.Files); err != nil {
		return nil, fmt.Errorf("%s: %w", lakepath.Redact(snapshot.ManifestList), err)
	}
	contents := make([][]*File, len(l.manifests))
	// A manifest's entries inherit from the list, which may give it row ids later.
	keys := make([]string, len(l.manifests))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, m := range l.manifests {
		keys[i] = fmt.Sprint(m.FilePath(), m.FirstRowID() != nil, orZero(m.FirstRowID()))
		if contents[i] = t.manifests[keys[i]]; contents[i] != nil {
			continue
		}
		group.Go(func() error {
			contents[i] = []*File{}
			return eachEntry(ctx, s, m, func(entry iceberg.ManifestEntry) error {
				contents[i] = append(contents[i], newFile(m, entry))
				return nil
			})
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	t.manifests = make(map[string][]*File, len(keys))
	for i, files := range contents {
		t.manifests[keys[i]] = files
		for _, f := range files {
			if f.content == iceberg.EntryContentData {
				l.Tasks = append(l.Tasks, Task{File: f})
			} else {
				l.deletes = append(l.deletes, f)
			}
		}
	}
	l.matchDeletes(s)
	return l, nil
}

// eachEntry visits the live entries of a manifest.
func eachEntry(ctx context.Context, s *State, m iceberg.ManifestFile, visit func(iceberg.ManifestEntry) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", lakepath.Redact(m.FilePath()), err)
		}
	}()
	defer datafile.Recover(&err)
	if err := ctx.Err(); err != nil {
		return err
	}
	for entry, err := range m.Entries(s.Files, true) {
		if err == nil {
			err = visit(entry)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// matchDeletes follows the specification's section on scan planning.
func (l *Listing) matchDeletes(s *State) {
	if len(l.deletes) == 0 {
		return
	}
	byPath, byGroup := map[string][]*File{}, map[string][]*File{}
	var global []*File
	for _, d := range l.deletes {
		spec := s.Meta.PartitionSpecByID(d.spec)
		switch {
		case d.only() != "":
			byPath[d.only()] = append(byPath[d.only()], d)
		case d.content == iceberg.EntryContentEqDeletes && spec != nil && spec.IsUnpartitioned():
			global = append(global, d)
		default:
			byGroup[d.group] = append(byGroup[d.group], d)
		}
	}
	for i := range l.Tasks {
		task := &l.Tasks[i]
		// A deletion vector holds all that the position delete files do.
		vectored := slices.ContainsFunc(byPath[task.Path], func(d *File) bool { return d.vector != nil })
		for _, d := range slices.Concat(byPath[task.Path], byGroup[task.group], global) {
			applies := task.sequence < d.sequence
			if d.content == iceberg.EntryContentPosDeletes {
				named := d.lowest <= task.Path && (d.highest == "" || task.Path <= d.highest)
				applies = task.sequence <= d.sequence && named && vectored == (d.vector != nil)
			}
			if applies {
				task.deletes = append(task.deletes, d)
			}
		}
	}
}

// ByPath returns the tasks by the paths of their data files.
func (l *Listing) ByPath() map[string]Task {
	tasks := make(map[string]Task, len(l.Tasks))
	for _, task := range l.Tasks {
		tasks[task.Path] = task
	}
	return tasks
}

// Readable returns a refusal if a file is in a form that only an engine reads.
func (l *Listing) Readable() error {
	check := func(f *File) error {
		switch {
		case f.encrypted:
			return refuse(UseEngine, "cannot read encrypted files, such as %s", lakepath.Redact(f.Path))
		case f.format != iceberg.ParquetFile && f.vector == nil:
			return refuse(UseEngine, "cannot read %s files, such as %s", f.format, lakepath.Redact(f.Path))
		}
		return nil
	}
	for _, task := range l.Tasks {
		for _, f := range append([]*File{task.File}, task.deletes...) {
			if err := check(f); err != nil {
				return err
			}
		}
	}
	return nil
}

// MatchedOn reports whether an equality delete that still applies to a file matches on a field.
func (l *Listing) MatchedOn(id int) bool {
	return slices.ContainsFunc(l.Tasks, func(t Task) bool {
		return slices.ContainsFunc(t.deletes, func(d *File) bool { return slices.Contains(d.equalityIDs, id) })
	})
}
