package cloud

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"net/http"
	"path"
	"strings"

	"lakeplan/lakeschema/store"
)

// object is a key, or a prefix, in a bucket.
type object struct {
	*bucket
	key, location string
}

func (o object) missing() error {
	return &fs.PathError{Op: "read", Path: o.location, Err: fs.ErrNotExist}
}

func (o object) prefix() string {
	if o.key == "" {
		return ""
	}
	return strings.TrimRight(o.key, "/") + "/"
}

func (o object) onlyFolder() bool { return o.key == "" || strings.HasSuffix(o.key, "/") }

func (o object) page(ctx context.Context, q query) (p page, err error) {
	err = o.request(ctx, func(ctx context.Context, c client, _ func()) error {
		p, err = c.list(ctx, q)
		return err
	})
	return p, err
}

func (o object) head(ctx context.Context) (entry store.Entry, err error) {
	err = o.request(ctx, func(ctx context.Context, c client, _ func()) error {
		entry, err = c.head(ctx, o.key)
		return err
	})
	entry.Name = path.Base(o.key)
	return entry, err
}

func (o object) stat(ctx context.Context) (store.Entry, error) {
	entry, err := store.Entry{}, o.missing()
	if !o.onlyFolder() {
		// An empty object may only mark a folder. With leave to list a prefix alone, S3 refuses a missing key.
		entry, err = o.head(ctx)
		if status := statusOf(err); status == http.StatusNotFound {
			err = o.missing()
		} else if status != http.StatusForbidden && (err != nil || entry.Size > 0 || entry.Dir) {
			return entry, err
		}
	}
	for q := (query{prefix: o.prefix(), recursive: true, limit: 1}); ; {
		p, listErr := o.page(ctx, q)
		switch {
		case listErr != nil && (err != nil || !errors.Is(listErr, fs.ErrPermission)):
			return store.Entry{}, listErr
		case len(p.entries) > 0 || o.key == "":
			return store.Entry{Name: path.Base(o.key), Dir: true}, nil
		case p.next == "" || p.next == q.token:
			return entry, err
		}
		q.token = p.next
	}
}

func (o object) list(ctx context.Context, opts store.Listing, yield func(store.Entry) bool) error {
	q := query{prefix: o.prefix(), recursive: opts.Recursive, limit: 1000}
	if opts.After != "" {
		q.after = q.prefix + opts.After
	}
	exists := o.key == "" || opts.After != ""
	folders, tokens := map[string]bool{}, map[string]bool{}
	for {
		p, err := o.page(ctx, q)
		if err != nil {
			return err
		}
		for _, entry := range p.entries {
			name, inside := strings.CutPrefix(entry.Name, q.prefix)
			if !inside {
				return problem(o.location, "the store listed an object outside this folder", o.vendor.checkEndpoint())
			}
			name, marker := strings.CutSuffix(name, "/")
			entry.Name, entry.Dir, exists = name, entry.Dir || marker, true
			if name <= opts.After || entry.Dir && (opts.Recursive || folders[name]) {
				continue
			}
			if entry.Dir {
				folders[name] = true
			}
			if !yield(entry) {
				return nil
			}
		}
		switch {
		case p.next == "" && exists:
			return nil
		case p.next == "":
			return o.missing()
		case tokens[p.next]:
			return problem(o.location, "the store's listing goes round in a circle", o.vendor.checkEndpoint())
		}
		q.token, tokens[p.next] = p.next, true
	}
}

// part is some bytes of an object, and what the answer said about the whole.
type part struct {
	data []byte
	store.Entry
	etag string
}

func (o object) tail(ctx context.Context, length int64) (part, error) {
	if o.vendor.readsFromEnd {
		return o.read(ctx, -length, length)
	}
	// The first request is for the size, and may as well bring a small file whole.
	const small = 64 << 10
	p, err := o.read(ctx, 0, small)
	if err != nil || int64(len(p.data)) == p.Size {
		p.data = p.data[max(0, int64(len(p.data))-length):]
		return p, err
	}
	return o.read(ctx, max(0, p.Size-length), length)
}

func (o object) read(ctx context.Context, offset, length int64) (p part, err error) {
	if o.onlyFolder() {
		return part{}, o.missing()
	}
	length = min(length, math.MaxInt64-max(offset, 0)-1)
	err = o.request(ctx, func(ctx context.Context, c client, progress func()) error {
		d, err := c.get(forDownload(ctx), o.key, offset, length)
		if err != nil {
			return err
		}
		defer d.body.Close()
		p, err = d.receive(offset, length, progress)
		return err
	})
	p.Name = path.Base(o.key)
	switch r, _ := errors.AsType[*refusal](err); {
	case r == nil:
	case r.status == http.StatusRequestedRangeNotSatisfiable:
		if p.Entry, err = o.head(ctx); err == nil && p.Size > max(offset, 0) {
			return part{}, changed(o.location)
		}
	case r.noKey:
		return part{}, o.missing()
	case r.status == http.StatusNotFound && !r.noBucket:
		// The bucket, or the whole service, may be what is missing.
		if _, err := o.page(ctx, query{prefix: o.key, limit: 1}); err != nil {
			return part{}, err
		}
		return part{}, o.missing()
	}
	return p, err
}

func byteRange(offset, length int64) string {
	if offset < 0 {
		return fmt.Sprintf("bytes=%d", offset)
	}
	return fmt.Sprintf("bytes=%d-%d", offset, offset+length-1)
}

// stride is how much of a body must come within the timeout.
const stride = 64 << 10

var errWrongRange = errors.New("the store answered with other bytes than were asked for")

// receive reads the bytes that were asked for, also from a server that ignores ranges.
func (d *download) receive(offset, length int64, progress func()) (part, error) {
	p := part{Entry: store.Entry{Size: d.length, Modified: d.modified, Dir: d.folder}, etag: d.etag}
	var first, last int64
	if d.contentRange != "" {
		if _, err := fmt.Sscanf(d.contentRange, "bytes %d-%d/%d", &first, &last, &p.Size); err != nil && d.length != 0 {
			return part{}, errWrongRange
		}
	}
	if p.Size < 0 {
		return part{}, errors.New("the store did not say how long the object is")
	}
	if offset < 0 {
		offset = max(0, p.Size+offset)
	}
	length = min(length, p.Size-offset)
	if length <= 0 {
		return p, nil
	}
	if first > offset {
		return part{}, errWrongRange
	}
	copyAll := func(to io.Writer, n int64) error {
		for ; n > 0; n -= stride {
			if _, err := io.CopyN(to, d.body, min(n, stride)); err != nil {
				return fmt.Errorf("%w: %w", io.ErrUnexpectedEOF, err)
			}
			progress()
		}
		return nil
	}
	data := bytes.NewBuffer(make([]byte, 0, min(length, partSize)+bytes.MinRead))
	if err := copyAll(io.Discard, offset-first); err != nil {
		return part{}, err
	}
	if err := copyAll(data, length); err != nil {
		return part{}, err
	}
	p.data = data.Bytes()
	return p, nil
}

// partSize is how much of a file is fetched at once.
const partSize = 8 << 20

// stream reads an object in parts. Each can be tried again, and no connection waits on a slow reader.
type stream struct {
	part
	offset   int64
	next     func(offset int64) (part, error)
	location string
}

func (s *stream) Read(into []byte) (int, error) {
	if len(s.data) == 0 {
		if s.offset >= s.Size {
			return 0, io.EOF
		}
		p, err := s.next(s.offset)
		if err != nil {
			return 0, err
		}
		if p.etag != s.etag || p.Size != s.Size {
			return 0, changed(s.location)
		}
		s.part = p
	}
	n := copy(into, s.data)
	s.data, s.offset = s.data[n:], s.offset+int64(n)
	return n, nil
}

func (s *stream) Close() error { return nil }

func changed(location string) error {
	return problem(location, "the object changed while it was read", "try again")
}
