package hudi

import (
	"bytes"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/twmb/avro"

	"lakeplan/internal/input"
	"lakeplan/internal/tablelog"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

// archive is the archived timeline, to which Hudi moves all but the last few dozen commits.
type archive struct {
	folder string
	// tree is set for the Parquet files of 1.x. Those of 0.x are in Hudi's log format.
	tree bool
	// files are those not read yet, newest first.
	files        []store.Entry
	listed, read bool
}

// maxArchiveBytes is how much of an archive is read, from its newest file back.
const maxArchiveBytes = 32 << 20

var (
	archiveLog  = input.Pattern(`^\.commits_\.archive\.(\d+)`)
	archiveTree = input.Pattern(`^\d+_(\d+)_\d+\.parquet$`)
)

// cutOff reports whether the table has had commits that are not among r.commits.
func (r *reader) cutOff(ctx context.Context) (bool, error) {
	a := &r.archive
	if a.listed {
		return len(a.files) > 0, nil
	}
	pattern := archiveLog
	if a.tree {
		pattern = archiveTree
	}
	order := map[string]uint64{}
	for entry, err := range r.Store.List(ctx, r.Path(a.folder), store.Listing{}) {
		if errors.Is(err, fs.ErrNotExist) {
			break
		} else if err != nil {
			return false, r.Failure(a.folder, err)
		}
		if m := pattern().FindStringSubmatch(entry.Name); m != nil {
			order[entry.Name], _ = strconv.ParseUint(m[1], 10, 64)
			a.files = append(a.files, entry)
		}
	}
	slices.SortFunc(a.files, func(x, y store.Entry) int {
		return cmp.Or(cmp.Compare(order[y.Name], order[x.Name]), cmp.Compare(x.Name, y.Name))
	})
	a.listed = true
	return len(a.files) > 0, nil
}

// keepLive leaves out the files that a compaction of the tree has replaced, or that no manifest lists yet.
func (r *reader) keepLive(ctx context.Context) error {
	a := &r.archive
	version, _, err := r.ReadOptional(ctx, a.folder+"/_version_")
	if _, notNumber := strconv.Atoi(string(version)); err != nil || notNumber != nil {
		return err
	}
	data, _, err := r.ReadOptional(ctx, a.folder+"/manifest_"+string(version))
	var manifest struct{ Files []struct{ FileName string } }
	if json.Unmarshal(data, &manifest) == nil && len(manifest.Files) > 0 {
		live := map[string]bool{}
		for _, file := range manifest.Files {
			live[file.FileName] = true
		}
		a.files = slices.DeleteFunc(a.files, func(e store.Entry) bool { return !live[e.Name] })
	}
	return err
}

// unarchive adds the archived commits to r.commits, as far back as it can without a gap.
func (r *reader) unarchive(ctx context.Context) error {
	a := &r.archive
	if more, err := r.cutOff(ctx); err != nil || !more || a.read {
		return err
	}
	a.read = true
	decode := decodeLog
	if a.tree {
		decode = decodeTree
		if err := r.keepLive(ctx); err != nil {
			return err
		}
	}
	count, budget := 0, int64(maxArchiveBytes)
	for ; count < len(a.files) && a.files[count].Size <= budget; count++ {
		budget -= max(a.files[count].Size, 16<<10)
	}
	found, done := make([][]*commit, count), make([]bool, count)
	err := r.Each(ctx, count, func(i int) error {
		name := a.folder + "/" + a.files[i].Name
		data, err := r.Read(ctx, name)
		if err != nil {
			return err
		}
		if found[i], err = decode(data); err != nil {
			return r.Fault("restore the file", "%s is cut short or damaged (%v)", name, err)
		}
		for _, c := range found[i] {
			c.name, c.time = name, r.timeOf(c.instant, time.Time{})
		}
		done[i] = true
		return nil
	})
	if err != nil && !tablelog.Damaged(err) {
		return err
	}
	known := map[string]bool{}
	for _, c := range r.commits {
		known[c.instant] = true
	}
	for i := 0; i < count && done[i]; i++ {
		for _, c := range found[i] {
			if !known[c.instant] {
				known[c.instant], r.commits = true, append(r.commits, c)
			}
		}
		a.files = a.files[1:]
	}
	sortCommits(r.commits)
	if len(a.files) > 0 {
		problem := "it is too large"
		if err != nil {
			problem = tablelog.Problem(err)
		}
		r.note(lakeschema.Finding{
			Rule: ruleArchiveUnread, Severity: lakeschema.Info,
			Message: "the archived timeline was not read to its start: " + problem,
			Fix:     "do not give a new field a name that the table may have had",
		})
	}
	return nil
}

func isCommit(action string) bool {
	return action == "commit" || action == "deltacommit" || action == "replacecommit"
}

// decodeTree reads a file of HoodieLSMTimelineInstant records.
func decodeTree(data []byte) (commits []*commit, err error) {
	defer func() {
		// parquet-go panics on some malformed files.
		if recover() != nil {
			err = errors.New("it is not valid Parquet")
		}
	}()
	type instant struct {
		Instant  string `parquet:"instantTime,optional"`
		Action   string `parquet:"action,optional"`
		Metadata []byte `parquet:"metadata,optional"`
	}
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return nil, err
	}
	rows := parquet.NewGenericReader[instant](file)
	defer rows.Close()
	for {
		var row [1]instant
		n, err := rows.Read(row[:])
		if n == 1 && isCommit(row[0].Action) {
			m, err := decodeCommit(row[0].Metadata)
			if err != nil {
				return nil, err
			}
			commits = append(commits, &commit{instant: row[0].Instant, commitMetadata: m})
		}
		if errors.Is(err, io.EOF) {
			return commits, nil
		} else if err != nil || n == 0 {
			return nil, cmp.Or(err, io.ErrNoProgress)
		}
	}
}

// cursor reads the big-endian numbers and counted bytes of a log file. Past the end it gives zeros.
type cursor struct {
	data  []byte
	short bool
}

func (c *cursor) take(n uint64) (taken []byte) {
	if c.short = c.short || n > uint64(len(c.data)); !c.short {
		taken, c.data = c.data[:n], c.data[n:]
	}
	return taken
}

func (c *cursor) number(size uint64) uint64 {
	var padded [8]byte
	copy(padded[8-size:], c.take(size))
	return binary.BigEndian.Uint64(padded[:])
}

// decodeLog reads a log file whose Avro blocks hold HoodieArchivedMetaEntry records.
func decodeLog(data []byte) (commits []*commit, err error) {
	const magic, avroBlock, schemaHeader = "#HUDI#", 3, 2
	for file := (cursor{data: data}); len(file.data) > 0; {
		if string(file.take(uint64(len(magic)))) != magic {
			return nil, errors.New("a block does not begin with " + magic)
		}
		block := cursor{data: file.take(file.number(8))}
		block.take(4) // the format's version
		kind, schemaText := block.number(4), ""
		for headers := block.number(4); headers > 0 && !block.short; headers-- {
			if key, value := block.number(4), block.take(block.number(4)); key == schemaHeader {
				schemaText = string(value)
			}
		}
		content := cursor{data: block.take(block.number(8))}
		if block.short {
			return nil, io.ErrUnexpectedEOF
		}
		if kind == avroBlock {
			found, err := decodeBlock(schemaText, &content)
			if err != nil {
				return nil, err
			}
			commits = append(commits, found...)
		}
	}
	return commits, nil
}

func decodeBlock(schemaText string, content *cursor) (commits []*commit, err error) {
	schema, err := avro.Parse(schemaText)
	if err != nil {
		return nil, errors.New("a block's schema is not valid")
	}
	content.take(4) // the block's version
	for records := content.number(4); records > 0 && !content.short; records-- {
		var entry map[string]any
		if _, err := schema.Decode(content.take(content.number(4)), &entry); err != nil {
			return nil, err
		}
		text := func(key string) string { s, _ := entry[key].(string); return s }
		if !isCommit(text("actionType")) || !strings.EqualFold(cmp.Or(text("actionState"), "completed"), "completed") {
			continue
		}
		record := entry["hoodieReplaceCommitMetadata"]
		if record == nil {
			record = entry["hoodieCommitMetadata"]
		}
		m, err := commitOf(record)
		if err != nil {
			return nil, err
		}
		commits = append(commits, &commit{instant: text("commitTime"), commitMetadata: m})
	}
	if content.short {
		return nil, io.ErrUnexpectedEOF
	}
	return commits, nil
}
