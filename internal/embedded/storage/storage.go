// Package storage reads, writes and removes a table's files, on the local disk or on any object
// store whose iceberg-go driver is linked.
package storage

import (
	"bufio"
	"cmp"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	icebergio "github.com/apache/iceberg-go/io"

	"lakeplan/internal/lakepath"
)

// Files is what a table's files are reached through.
type Files interface {
	icebergio.IO
	// Create starts a file that nobody refers to yet.
	Create(location string) (Output, error)
}

// Output is a file being written.
type Output interface {
	io.Writer
	// Close makes the file whole and durable.
	Close() error
	// Abort removes the file. It may follow a Close that failed.
	Abort()
}

// connectionLife is well within the five minutes before their end in which iceberg-go renews vended credentials.
const connectionLife = time.Minute

// New returns the local disk together with object stores. connect is called for each bucket that is used, and
// again from time to time, since a backfill can outlast the credentials that a catalog has vended.
func New(connect func(location string) (icebergio.IO, error)) Files {
	return &files{connect: connect, buckets: map[string]connection{}}
}

type files struct {
	connect func(location string) (icebergio.IO, error)
	mu      sync.Mutex
	buckets map[string]connection
}

type connection struct {
	bucket
	made time.Time
}

func (f *files) remote(location string) (Files, error) {
	if !lakepath.Remote(location) { // a file URL that names another host
		return nil, lakepath.Unreachable(location)
	}
	scheme, rest, _ := strings.Cut(location, "://")
	name, _, _ := strings.Cut(rest, "/")
	root := scheme + "://" + name + "/"
	f.mu.Lock()
	defer f.mu.Unlock()
	if time.Since(f.buckets[root].made) > connectionLife {
		connected, err := f.connect(root)
		if err != nil {
			return nil, redact(err)
		}
		f.buckets[root] = connection{bucket{connected}, time.Now()}
	}
	return f.buckets[root], nil
}

// LocalPath returns the path that a local location means, in the one spelling by which paths are compared.
func LocalPath(location string) string { return filepath.Clean(lakepath.AsPath(location)) }

func (f *files) Open(location string) (icebergio.File, error) {
	if path, ok := lakepath.LocalPath(location); ok {
		file, err := os.Open(path)
		if err == nil {
			return file, nil
		}
		if errors.Is(err, fs.ErrNotExist) { // iceberg-go does escape its file URLs
			if escaped, again := (icebergio.LocalFS{}).Open(location); again == nil {
				return escaped, nil
			}
		}
		return nil, err
	}
	remote, err := f.remote(location)
	if err != nil {
		return nil, err
	}
	return remote.Open(location)
}

func (f *files) Remove(location string) error {
	if path, ok := lakepath.LocalPath(location); ok {
		return os.Remove(path)
	}
	remote, err := f.remote(location)
	if err != nil {
		return err
	}
	return remote.Remove(location)
}

func (f *files) Create(location string) (Output, error) {
	if path, ok := lakepath.LocalPath(location); ok {
		return createLocal(path)
	}
	remote, err := f.remote(location)
	if err != nil {
		return nil, err
	}
	return remote.Create(location)
}

type localFile struct {
	*bufio.Writer
	file *os.File
}

func createLocal(path string) (Output, error) {
	if err := MakeFolder(filepath.Dir(path)); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return nil, err
	}
	return &localFile{Writer: bufio.NewWriterSize(file, 64<<10), file: file}, nil
}

func (l *localFile) Close() error {
	if err := cmp.Or(l.Flush(), l.file.Sync(), l.file.Close()); err != nil {
		return err
	}
	SyncFolder(filepath.Dir(l.file.Name()))
	return nil
}

func (l *localFile) Abort() {
	_ = l.file.Close()
	_ = os.Remove(l.file.Name())
}

// MakeFolder makes a local folder and its parents, durably.
func MakeFolder(dir string) error {
	if _, err := os.Stat(dir); !errors.Is(err, fs.ErrNotExist) || filepath.Dir(dir) == dir {
		return err
	}
	if err := MakeFolder(filepath.Dir(dir)); err != nil {
		return err
	}
	if err := os.Mkdir(dir, 0o777); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	SyncFolder(filepath.Dir(dir))
	return nil
}

// SyncFolder makes a local folder's entries durable, on the file systems that can.
func SyncFolder(dir string) {
	if f, err := os.Open(dir); err == nil {
		_ = f.Sync()
		_ = f.Close()
	}
}

// WriteFile writes a whole file, or none of it.
func WriteFile(files Files, location string, data []byte) error {
	out, err := files.Create(location)
	if err != nil {
		return err
	}
	if _, err = out.Write(data); err == nil {
		err = out.Close()
	}
	if err != nil {
		out.Abort()
	}
	return err
}

// Moved returns files in which whatever lay beneath one folder is found beneath another.
func Moved(files Files, from, to string) Files {
	return moved{files, strings.TrimRight(from, "/") + "/", strings.TrimRight(to, "/") + "/"}
}

type moved struct {
	files    Files
	from, to string
}

func (m moved) at(location string) string {
	if rest, ok := strings.CutPrefix(location, m.from); ok {
		return m.to + rest
	}
	if !lakepath.Remote(location) && !lakepath.Remote(m.from) {
		if rest, ok := strings.CutPrefix(LocalPath(location), LocalPath(m.from)+string(filepath.Separator)); ok {
			return m.to + rest
		}
	}
	return location
}

func (m moved) Open(location string) (icebergio.File, error) { return m.files.Open(m.at(location)) }
func (m moved) Remove(location string) error                 { return m.files.Remove(m.at(location)) }
func (m moved) Create(location string) (Output, error)       { return m.files.Create(m.at(location)) }
