package storage

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"regexp"

	icebergio "github.com/apache/iceberg-go/io"

	"lakeplan/internal/lakepath"
)

// signedQuery matches the query of a URL, where a store's client may have put a token.
var signedQuery = regexp.MustCompile(`(https?://[^\s"?]*)\?[^\s"]*`)

type redacted struct{ error }

func (r redacted) Error() string { return signedQuery.ReplaceAllString(r.error.Error(), "$1") }
func (r redacted) Unwrap() error { return r.error }

// redact leaves other errors as they are, since readers compare theirs with io.EOF.
func redact(err error) error {
	if err == nil || !signedQuery.MatchString(err.Error()) {
		return err
	}
	return redacted{err}
}

func redactAfter[T any](value T, err error) (T, error) { return value, redact(err) }

// bucket is an object store whose errors hold no token.
type bucket struct{ driver icebergio.IO }

func (b bucket) Open(location string) (icebergio.File, error) {
	f, err := b.driver.Open(location)
	if err != nil {
		return nil, redact(err)
	}
	return download{f}, nil
}

func (b bucket) Remove(location string) error { return redact(b.driver.Remove(location)) }

func (b bucket) Create(location string) (Output, error) {
	writable, ok := b.driver.(icebergio.WriteFileIO)
	if !ok {
		return nil, &fs.PathError{Op: "create", Path: lakepath.Redact(location), Err: errors.ErrUnsupported}
	}
	w, err := writable.Create(location)
	if err != nil {
		return nil, redact(err)
	}
	return upload{w, b, location}, nil
}

type download struct{ icebergio.File }

func (d download) Read(p []byte) (int, error)             { return redactAfter(d.File.Read(p)) }
func (d download) ReadAt(p []byte, at int64) (int, error) { return redactAfter(d.File.ReadAt(p, at)) }
func (d download) Close() error                           { return redact(d.File.Close()) }

type upload struct {
	writer   icebergio.FileWriter
	bucket   bucket
	location string
}

func (u upload) Write(p []byte) (int, error) { return redactAfter(u.writer.Write(p)) }
func (u upload) Close() error                { return redact(u.writer.Close()) }

func (u upload) Abort() {
	_ = u.Close() // an upload can only be ended by finishing it
	_ = u.bucket.Remove(u.location)
}

// spooled is an object that is uploaded only once it is whole, so that giving it up never touches one of its name.
type spooled struct {
	*os.File
	files    Files
	location string
}

func spool(files Files, location string) (Output, error) {
	f, err := os.CreateTemp("", "lakeplan-")
	if err != nil {
		return nil, err
	}
	_ = os.Remove(f.Name()) // where the system allows it, a kill then leaves nothing
	return spooled{f, files, location}, nil
}

func (s spooled) Close() error {
	defer s.Abort()
	size, err := s.Seek(0, io.SeekCurrent)
	if err != nil {
		return err
	}
	out, err := s.files.Create(s.location)
	if err != nil {
		return err
	}
	_, err = io.Copy(out, io.NewSectionReader(s.File, 0, size))
	return errors.Join(err, out.Close()) // a store does not keep an upload that has failed
}

func (s spooled) Abort() {
	_ = s.File.Close()
	_ = os.Remove(s.Name())
}
