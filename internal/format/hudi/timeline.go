package hudi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/twmb/avro/ocf"

	"lakeplan/internal/input"
	"lakeplan/lakeschema/store"
)

// commit is a completed commit, deltacommit or replacecommit.
type commit struct {
	// name is the file that holds it, and instant the time at which it was requested, which orders it.
	name, instant string
	time          time.Time
	// commitMetadata is nil until the file is read.
	*commitMetadata
}

type commitMetadata struct {
	Operation string                 `json:"operationType"`
	Compacted bool                   `json:"compacted"`
	Extra     map[string]string      `json:"extraMetadata"`
	Written   map[string][]writeStat `json:"partitionToWriteStats"`
	Replaced  map[string][]string    `json:"partitionToReplaceFileIds"`
}

type writeStat struct {
	FileID  string `json:"fileId"`
	Path    string `json:"path"`
	Writes  int64  `json:"numWrites"`
	Inserts int64  `json:"numInserts"`
	Size    int64  `json:"fileSizeInBytes"`
	Bytes   int64  `json:"totalWriteBytes"`
}

// service reports whether the commit only rearranges files. It may carry a schema that was out of
// date before it finished.
func (m *commitMetadata) service() bool {
	return m.Compacted || slices.Contains([]string{"CLUSTER", "COMPACT", "INDEX", "LOG_COMPACT"}, strings.ToUpper(m.Operation))
}

func (m *commitMetadata) bringsRows() bool {
	return !m.service() && len(m.Written) > 0 && !strings.HasPrefix(strings.ToUpper(m.Operation), "DELETE")
}

// From layout 2 on, the time of completion follows that of the request.
var completed = input.Pattern(`^(\d+)(?:_(\d+))?\.(?:commit|deltacommit|replacecommit)$`)

var instantFile = input.Pattern(`^\d+[._]`)

// inside reports whether a name from the table's own files stays within its folder.
func inside(name string) bool { return filepath.IsLocal(name) && !strings.Contains(name, "://") }

// below returns the relative path that a property gives, unless that would leave the table.
func (r *reader) below(key, fallback string) string {
	if name := r.property(key, fallback); inside(name) {
		return strings.TrimRight(name, "/")
	}
	return fallback
}

// list finds the commits of the active timeline.
func (r *reader) list(ctx context.Context) error {
	r.timeline, r.archive.folder = metaFolder, inMeta(r.below("hoodie.archivelog.folder", "archived"))
	if layout := r.property("hoodie.timeline.layout.version", ""); layout == "2" || layout == "" && r.version >= 8 {
		r.timeline = inMeta(r.below("hoodie.timeline.path", "timeline"))
		r.archive.folder, r.archive.tree = r.timeline+"/"+r.below("hoodie.timeline.history.path", "history"), true
	}
	for entry, err := range r.Store.List(ctx, r.Path(r.timeline), store.Listing{}) {
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return r.Failure(r.timeline, err)
		}
		r.begun = r.begun || instantFile().MatchString(entry.Name)
		if m := completed().FindStringSubmatch(entry.Name); m != nil && !entry.Dir {
			r.commits = append(r.commits, &commit{name: r.timeline + "/" + entry.Name, instant: m[1], time: r.timeOf(cmp.Or(m[2], m[1]), entry.Modified)})
		}
	}
	sortCommits(r.commits)
	return nil
}

// requireNoData fails if a table that no instant has touched has data files, and so has lost its timeline.
func (r *reader) requireNoData(ctx context.Context) error {
	if r.begun {
		return nil
	}
	for entry, err := range r.Store.List(ctx, r.Location, store.Listing{Recursive: true, NamesOnly: true}) {
		if err != nil {
			return r.Failure("", err)
		}
		if !strings.HasPrefix(entry.Name, metaFolder+"/") && dataFile().MatchString(entry.Name) {
			return r.Fault("restore the timeline, or copy the whole of "+metaFolder, "%s holds no commit, but the table has the data file %s", r.timeline, entry.Name)
		}
	}
	return nil
}

// dataFile matches the names of base files and log files, which hold an instant.
var dataFile = input.Pattern(`_\d+\.(?:parquet$|orc$|hfile$|log\.)`)

func sortCommits(commits []*commit) {
	slices.SortStableFunc(commits, func(a, b *commit) int { return cmp.Or(cmp.Compare(a.instant, b.instant), cmp.Compare(a.name, b.name)) })
}

// timeOf dates an instant. Unless the table says UTC, it is in its writer's zone, which nothing
// records; so the file's time is taken, if that is near enough not to be a copy's.
func (r *reader) timeOf(instant string, modified time.Time) time.Time {
	const seconds, widestZone = "20060102150405", 15 * time.Hour
	if len(instant) > len(seconds) {
		instant = instant[:len(seconds)] + "." + instant[len(seconds):]
	}
	stated, err := time.Parse(seconds, instant)
	switch {
	case err != nil:
		return time.Time{}
	case !strings.EqualFold(r.property("hoodie.table.timeline.timezone", ""), "UTC") && modified.Sub(stated).Abs() < widestZone:
		return modified.UTC().Truncate(time.Millisecond)
	}
	return stated
}

// load reads those of the commits that have not been read.
func (r *reader) load(ctx context.Context, commits []*commit) error {
	return r.Each(ctx, len(commits), func(i int) error {
		c := commits[i]
		if c.commitMetadata != nil {
			return nil
		}
		data, err := r.Read(ctx, c.name)
		if err != nil {
			return err
		}
		if c.commitMetadata, err = decodeCommit(data); err != nil {
			return r.Fault("restore the file, or try again if a writer is making it", "%s is cut short or damaged (%v)", c.name, err)
		}
		return nil
	})
}

// newest returns the latest commit that passes test, or nil, and reads few that are older.
func (r *reader) newest(ctx context.Context, test func(*commitMetadata) bool) (*commit, error) {
	for end, size := len(r.commits), 1; end > 0; end, size = end-size, size*4 {
		batch := r.commits[max(0, end-size):end]
		if err := r.load(ctx, batch); err != nil {
			return nil, err
		}
		for _, c := range slices.Backward(batch) {
			if test(c.commitMetadata) {
				return c, nil
			}
		}
	}
	return nil, nil
}

// decodeCommit reads JSON, which 0.x writes, or an Avro container. Hudi takes an empty file as a
// commit that did nothing.
func decodeCommit(data []byte) (*commitMetadata, error) {
	m := &commitMetadata{}
	switch {
	case len(data) == 0:
		return m, nil
	case !bytes.HasPrefix(data, []byte("Obj\x01")):
		if err := json.Unmarshal(data, m); err != nil {
			return nil, err
		}
		return m, nil
	}
	file, err := ocf.NewReader(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var record any
	if err := file.Decode(&record); err != nil {
		return nil, err
	}
	return commitOf(record)
}

// commitOf converts an Avro record, whose members have the names that they have in JSON.
func commitOf(record any) (*commitMetadata, error) {
	data, err := json.Marshal(record)
	if err != nil {
		return nil, err
	}
	return decodeCommit(data)
}
