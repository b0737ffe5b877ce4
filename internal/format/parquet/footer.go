package parquet

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"sync"

	"lakeplan/internal/plain"
	"lakeplan/lakeschema"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	// trailerSize is that of the footer's length and the magic, which end a file.
	trailerSize = 8
	// maxTail is the most that is worth copying from a file's end to save a second read.
	maxTail = 8 << 10
	// MaxFooterBytes is the size of the largest footer that is read.
	MaxFooterBytes = 256 << 20
	// slack allows for a footer that is a little longer than the one before.
	slack = 256
	// A remote file is read in two requests at most: a guess at its footer, then what that lacks. Of
	// a very long footer only the start is fetched, once an earlier file has shown how long schemas are.
	firstGuess, leastGuess, mostGuess = 64 << 10, 16 << 10, 256 << 10
	remoteStart                       = 1 << 20
)

// footer is what one file tells.
type footer struct {
	schema *schema
	rows   int64
	// nulls has a count, or absent, for each of schema.Columns, if statistics were asked for.
	nulls []int64
}

// schemaCache holds each schema by its bytes, so that it is decoded once for all its files.
type schemaCache struct {
	mu      sync.Mutex
	schemas map[string]func() (*schema, error)
}

func (c *schemaCache) get(encoded []byte) (*schema, error) {
	c.mu.Lock()
	decode := c.schemas[string(encoded)]
	if decode == nil {
		if c.schemas == nil {
			c.schemas = map[string]func() (*schema, error){}
		}
		kept := bytes.Clone(encoded)
		decode = sync.OnceValues(func() (*schema, error) { return decodeSchema(kept) })
		c.schemas[string(encoded)] = decode
	}
	c.mu.Unlock()
	return decode()
}

// footerReader reads one file after another, and expects each to be much like the last. Then a file
// costs an open, a stat, a close, and one read, or two if its footer is long.
type footerReader struct {
	cache      *schemaCache
	statistics bool
	buffer     []byte
	recent     [4]*schema
	// footerSize and schemaSize are those of the last file.
	footerSize, schemaSize int
}

// read is a plain.Reader.
func (r *footerReader) read(f *plain.File) (plain.Footer, error) {
	found, err := r.find(f)
	if err != nil {
		return plain.Footer{}, err
	}
	return plain.Footer{Schema: &found.schema.Schema, Rows: found.rows, Nulls: found.nulls}, nil
}

// guess returns how much of a file's end to read first.
func (r *footerReader) guess(remote bool) int {
	switch {
	case remote && r.footerSize == 0:
		return firstGuess
	case remote:
		return min(max(r.footerSize+r.footerSize/4, leastGuess), mostGuess)
	case r.footerSize <= maxTail:
		return trailerSize + r.footerSize + slack
	}
	return trailerSize
}

func (r *footerReader) find(f *plain.File) (footer, error) {
	want := min(int64(r.guess(f.Remote)), f.Size)
	tail, err := r.fill(f, f.Size-want, int(want))
	switch {
	case err != nil:
		return footer{}, err
	case bytes.HasSuffix(tail, []byte(encryptedMagic)):
		return footer{}, r.encrypted(f)
	case f.Size < int64(len(magic)+trailerSize) || !bytes.HasSuffix(tail, []byte(magic)):
		return footer{}, plain.ErrForeign
	}
	tail, trailer := tail[:len(tail)-trailerSize], tail[len(tail)-trailerSize:]
	length := int64(binary.LittleEndian.Uint32(trailer))
	start := f.Size - trailerSize - length
	if start < int64(len(magic)) {
		return footer{}, f.Damaged("the Parquet footer claims %d bytes, and the file has %d", length, f.Size)
	}
	if length > MaxFooterBytes {
		return footer{}, f.Damaged("the Parquet footer is larger than %d MiB", MaxFooterBytes>>20)
	}
	r.footerSize = int(length)
	if r.footerSize <= len(tail) {
		found, err := r.decode(tail[len(tail)-r.footerSize:])
		return found, damaged(f, err)
	}
	part := max(r.schemaSize+slack, 4*slack)
	if r.statistics || f.Remote && r.schemaSize == 0 {
		part = r.footerSize
	} else if f.Remote {
		part = max(4*r.schemaSize, remoteStart)
	}
	for ; ; part *= 4 {
		part = min(part, r.footerSize)
		data, err := r.fill(f, start, part)
		if err != nil {
			return footer{}, err
		}
		if found, err := r.decode(data); !errors.Is(err, errShort) || part == r.footerSize {
			return found, damaged(f, err)
		}
	}
}

func (r *footerReader) fill(f *plain.File, offset int64, size int) ([]byte, error) {
	r.buffer = slices.Grow(r.buffer[:0], size)[:size]
	return r.buffer, f.Fill(r.buffer, offset)
}

// encrypted returns the error for a file that ends as one with an encrypted footer does.
func (r *footerReader) encrypted(f *plain.File) error {
	head, err := r.fill(f, 0, len(encryptedMagic))
	if err != nil || string(head) != encryptedMagic {
		return cmp.Or(err, plain.ErrForeign)
	}
	return &lakeschema.InputError{Pos: lakeschema.Position{File: f.Path}, Problem: "the Parquet footer is encrypted",
		Remedy: "give the table's CREATE TABLE statement as the source instead"}
}

// decode reads a FileMetaData as far as it must. Writers put the schema and the row count first.
func (r *footerReader) decode(data []byte) (footer, error) {
	t := thrift{data: data}
	found := footer{rows: absent}
	var groups []byte
	for id, wire := range t.fields(wireStruct) {
		switch {
		case id == 2 && wire == wireList:
			found.schema = r.schemaAt(&t)
		case id == 3:
			if found.rows = t.int64(wire); found.rows < 0 {
				t.fail(errors.New("its row count is negative"))
			}
		case id == 4 && wire == wireList && r.statistics:
			groups = data[t.at:]
			if found.schema == nil || found.rows == absent {
				t.skip(wire)
			}
		default:
			t.skip(wire)
		}
		if found.schema != nil && found.rows != absent && (groups != nil || !r.statistics) {
			break
		}
	}
	switch {
	case t.err != nil:
		return footer{}, t.err
	case found.schema == nil || found.rows == absent:
		return footer{}, errors.New("it lacks the schema or the row count")
	case r.statistics:
		t = thrift{data: groups}
		found.nulls = t.nullCounts(len(found.schema.Columns))
	}
	return found, t.err
}

// schemaAt reads a schema. The encoding delimits itself, so one that starts with a known schema is that schema.
func (r *footerReader) schemaAt(t *thrift) *schema {
	rest := t.data[t.at:]
	for _, s := range r.recent {
		if s != nil && len(rest) >= len(s.encoded) && string(rest[:len(s.encoded)]) == s.encoded {
			t.at += len(s.encoded)
			return s
		}
	}
	from := t.at
	if t.skip(wireList); t.err != nil {
		return nil
	}
	s, err := r.cache.get(t.data[from:t.at])
	if err != nil {
		t.fail(err)
		return nil
	}
	copy(r.recent[1:], r.recent[:])
	r.recent[0], r.schemaSize = s, 0
	for _, s := range r.recent {
		if s != nil {
			r.schemaSize = max(r.schemaSize, len(s.encoded))
		}
	}
	return s
}

// nullCounts adds up the null_count of each column over a list of row groups.
func (r *thrift) nullCounts(columns int) []int64 {
	const metaData, statistics, nullCount = 3, 12, 3
	counts := make([]int64, columns)
	for groups, wire := r.list(wireList); groups > 0 && r.err == nil; groups-- {
		chunks := 0
		for id, wire := range r.fields(wire) {
			if id != 1 {
				r.skip(wire)
				continue
			}
			var item byte
			chunks, item = r.list(wire)
			for i := range min(chunks, columns) {
				if n := r.countAt(item, metaData, statistics, nullCount); n < 0 || counts[i] < 0 {
					counts[i] = absent
				} else {
					counts[i] += n
				}
			}
			if chunks != columns {
				break
			}
		}
		if chunks != columns {
			r.fail(fmt.Errorf("a row group has %d columns, and the schema has %d", chunks, columns))
		}
	}
	return counts
}

// countAt passes over a struct, and returns the integer that a chain of field ids leads to, or absent.
func (r *thrift) countAt(wire byte, ids ...int) int64 {
	if len(ids) == 0 {
		return r.int64(wire)
	}
	count := int64(absent)
	for id, wire := range r.fields(wire) {
		if id == ids[0] {
			count = r.countAt(wire, ids[1:]...)
		} else {
			r.skip(wire)
		}
	}
	return count
}

func damaged(f *plain.File, err error) error {
	if err == nil {
		return nil
	}
	return f.Damaged("the Parquet footer cannot be used: %v", err)
}
