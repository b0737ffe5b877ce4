package iceberg

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"

	"lakeplan/lakeschema"
)

// readManifests fills in what only manifests tell. Each answer is whole or left unknown.
func (m *metadata) readManifests(ctx context.Context, t *lakeschema.Table, partitioning []term, heads []*snapshot) {
	var main []*snapshot
	if head := m.snapshot(m.snapshotID); head != nil {
		main = append(main, head)
	}
	deletesErr := m.readEqualityDeletes(ctx, &t.Data, heads)
	if m.noteOutage(deletesErr); m.outage != nil {
		return
	}
	sum := newTally(t, partitioning, m.specID)
	err := m.eachFile(ctx, main, dataManifest, sum.add)
	if m.noteOutage(err); err == nil {
		err = sum.store(&t.Data)
	}
	if err = cmp.Or(err, deletesErr); err != nil {
		t.Findings = append(t.Findings, lakeschema.Finding{
			Rule: ruleManifestsUnread, Severity: lakeschema.Info, Pos: t.Pos,
			Message: fmt.Sprintf("the table's manifests were not all read: %v", err),
			Fix:     "for partitions, NULL counts and the fields of equality deletes, make the whole metadata folder available",
		})
	}
}

var errFewerFiles = errors.New("they show less than the snapshot's summary counts")

func (m *metadata) readEqualityDeletes(ctx context.Context, data *lakeschema.Data, heads []*snapshot) error {
	fields, deletes, named := []int{}, int64(0), true
	err := m.eachFile(ctx, heads, deleteManifest, func(f dataFile) {
		if f.count("content") != equalityDeletes {
			return
		}
		deletes, named = deletes+f.count("record_count"), named && len(f.list("equality_ids")) > 0
		for _, item := range f.list("equality_ids") {
			if id, _ := integer(item); !slices.Contains(fields, int(id)) {
				fields = append(fields, int(id))
			}
		}
	})
	switch {
	case err != nil:
		return err
	case !named:
		return errors.New("an equality delete file does not name its fields")
	case deletes == 0 && data.EqualityDeletes > 0 && slices.ContainsFunc(heads, func(s *snapshot) bool {
		return m.stringMap(s.summary)["total-delete-files"] != "0"
	}):
		return errFewerFiles
	}
	data.EqualityFields, data.EqualityDeletes = sortedSet(fields), deletes
	return nil
}

// tally adds up the data files of a snapshot.
type tally struct {
	rows, bytes, files int64
	specID             int
	partitioning       []term
	sources            []lakeschema.Type
	// partitions is nil once a file cannot be placed, as when an older spec wrote it. A list that
	// left it out would send a backfill past its rows.
	partitions map[string]*lakeschema.Partition
	leaves     map[int]string
	// counted says of how many files nulls has the sum.
	nulls, counted map[int]int64
}

func newTally(t *lakeschema.Table, partitioning []term, specID int) *tally {
	sum := &tally{specID: specID, partitioning: partitioning, leaves: map[int]string{}, nulls: map[int]int64{}, counted: map[int]int64{}}
	if len(partitioning) > 0 && len(partitioning) == len(t.Partition) {
		sum.partitions = map[string]*lakeschema.Partition{}
		for _, p := range t.Partition {
			sum.sources = append(sum.sources, t.Field(p.Source).Type)
		}
	}
	for path, f := range lakeschema.Walk(t.Fields) {
		if !f.Type.Nested() {
			sum.leaves[f.ID] = path.Key()
		}
	}
	return sum
}

func (s *tally) add(f dataFile) {
	rows, bytes := f.count("record_count"), f.count("file_size_in_bytes")
	s.rows, s.bytes, s.files = s.rows+rows, s.bytes+bytes, s.files+1
	for _, item := range f.list("null_value_counts") {
		pair, _ := item.(map[string]any)
		if n, ok := integer(pair["value"]); ok && n >= 0 {
			id := int(record(pair).count("key"))
			s.nulls[id], s.counted[id] = s.nulls[id]+n, s.counted[id]+1
		}
	}
	if f.specID != s.specID {
		s.partitions = nil
	}
	if s.partitions == nil {
		return
	}
	values := make([]*string, len(s.partitioning))
	var key strings.Builder
	tuple := f.inner("partition")
	for i, field := range s.partitioning {
		value, present := tuple[f.partitionNames[field.id]]
		if present && value == nil {
			key.WriteString("\x02")
			continue
		}
		text, ok := partitionValue(value, field.transform, s.sources[i])
		if !ok {
			s.partitions = nil
			return
		}
		values[i] = &text
		key.WriteString("\x01" + strconv.Quote(text))
	}
	p := s.partitions[key.String()]
	if p == nil {
		p = &lakeschema.Partition{Values: values}
		s.partitions[key.String()] = p
	}
	p.Rows, p.Bytes = p.Rows+rows, p.Bytes+bytes
}

func (s *tally) store(data *lakeschema.Data) error {
	if s.files < data.Files {
		return errFewerFiles
	}
	data.Rows, data.Bytes, data.Files = s.rows, s.bytes, s.files
	for _, key := range slices.Sorted(maps.Keys(s.partitions)) {
		data.Partitions = append(data.Partitions, *s.partitions[key])
	}
	data.NullCounts = make(map[string]int64, len(s.leaves))
	for id, key := range s.leaves {
		if s.counted[id] == s.files {
			data.NullCounts[key] = s.nulls[id]
		}
	}
	return nil
}

// partitionValue spells a value as Iceberg names folders.
func partitionValue(value any, transform string, source lakeschema.Type) (string, bool) {
	switch v := value.(type) {
	case int32:
		return countedValue(int64(v), transform, source), true
	case int64:
		return countedValue(v, transform, source), true
	case time.Time:
		switch {
		case transform != lakeschema.Identity || source.Kind == lakeschema.Date:
			return v.Format(time.DateOnly), true
		case source.Kind == lakeschema.TimestampNS || source.Kind == lakeschema.TimestampTZNS:
			return countedValue(v.UnixNano(), transform, source), true
		}
		return countedValue(v.UnixMicro(), transform, source), true
	case time.Duration:
		return countedValue(v.Microseconds(), transform, source), true
	case *big.Rat:
		return v.FloatString(source.Scale), true
	case [16]byte:
		return partitionValue(v[:], transform, source)
	case []byte:
		if source.Kind == lakeschema.UUID && len(v) == 16 {
			return fmt.Sprintf("%x-%x-%x-%x-%x", v[:4], v[4:6], v[6:8], v[8:10], v[10:]), true
		}
		return base64.StdEncoding.EncodeToString(v), source.Kind == lakeschema.Binary || source.Kind == lakeschema.Fixed
	case string, bool, float32, float64:
		return fmt.Sprint(v), true
	}
	return "", false
}

// countedValue spells an integer, which for dates and times counts units from 1970.
func countedValue(n int64, transform string, source lakeschema.Type) string {
	const clock = "15:04:05.999999999"
	epoch := time.Unix(0, 0).UTC()
	switch transform {
	case "year":
		return epoch.AddDate(int(n), 0, 0).Format("2006")
	case "month":
		return epoch.AddDate(0, int(n), 0).Format("2006-01")
	case "day":
		return epoch.AddDate(0, 0, int(n)).Format(time.DateOnly)
	case "hour":
		return time.Unix(n*3600, 0).UTC().Format("2006-01-02-15")
	case lakeschema.Identity:
		switch source.Kind {
		case lakeschema.Date:
			return countedValue(n, "day", source)
		case lakeschema.Time:
			return time.UnixMicro(n).UTC().Format(clock)
		case lakeschema.Timestamp:
			return time.UnixMicro(n).UTC().Format("2006-01-02T" + clock)
		case lakeschema.TimestampTZ:
			return time.UnixMicro(n).UTC().Format("2006-01-02T" + clock + "-07:00")
		case lakeschema.TimestampNS:
			return time.Unix(0, n).UTC().Format("2006-01-02T" + clock)
		case lakeschema.TimestampTZNS:
			return time.Unix(0, n).UTC().Format("2006-01-02T" + clock + "-07:00")
		}
	}
	return strconv.FormatInt(n, 10)
}
