package icetable

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go/table"

	"lakeplan/internal/embedded/storage"
	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
)

// InFolder is the Home of a table that is named by its location. It can commit only to a table of the
// Hadoop catalog on a local or mounted disk, where the highest vN.metadata.json is the table.
type InFolder struct {
	Location string
	Files    storage.Files
	// Locate returns the metadata file that lakeplan's reader takes for the current one.
	Locate func(ctx context.Context) (string, error)
}

const (
	hintFile    = "version-hint.text"
	nameCatalog = "name the table as catalog:NAME/db.table"
)

var (
	hadoopName = input.Pattern(`^v(\d{1,18})(\.gz)?\.metadata\.json(\.gz)?$`)
	// stagedName is that under which Java's Hadoop catalog writes a commit before it renames it.
	stagedName = input.Pattern(`^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}(\.gz)?\.metadata\.json$`)
)

// versions is what a local metadata folder holds.
type versions struct {
	newest int64
	names  map[int64]string
	staged []string
	// foreign is a metadata file of some other catalog.
	foreign string
}

func listVersions(dir string) (versions, error) {
	v := versions{newest: -1, names: map[int64]string{}}
	folder, err := os.Open(dir)
	if err != nil {
		return v, err
	}
	defer folder.Close()
	names, err := folder.Readdirnames(-1)
	for _, name := range names {
		if !strings.Contains(name, ".metadata.json") || name[0] == '.' {
			continue
		}
		if parts := hadoopName().FindStringSubmatch(name); parts != nil {
			n, _ := strconv.ParseInt(parts[1], 10, 64)
			v.names[n], v.newest = name, max(v.newest, n)
		} else if stagedName().MatchString(name) {
			v.staged = append(v.staged, name)
		} else if strings.HasSuffix(strings.TrimSuffix(name, ".gz"), ".metadata.json") {
			v.foreign = max(v.foreign, name)
		}
	}
	return v, err
}

func (h InFolder) root() string {
	root := storage.LocalPath(h.Location)
	if absolute, err := filepath.Abs(root); err == nil {
		root = absolute
	}
	if _, err := os.Stat(filepath.Join(root, "metadata")); err != nil && filepath.Base(root) == "metadata" {
		return filepath.Dir(root)
	}
	return root
}

func (h InFolder) metadata() string { return filepath.Join(h.root(), "metadata") }

// current returns the newest metadata file, or else why the folder cannot be committed to.
func (h InFolder) current() (string, error) {
	if lakepath.Remote(h.Location) {
		return "", refuse("register the table in a REST, SQL, Hive or Glue catalog, and "+nameCatalog, "cannot commit to a folder on an object store, which has no safe rename")
	}
	hint, hintErr := input.ReadDocument(filepath.Join(h.metadata(), hintFile))
	v, err := listVersions(h.metadata())
	switch {
	case err != nil:
		return "", refuse("name the table's folder, or "+nameCatalog, "cannot commit to %s, which has no metadata folder", h.Location)
	case v.foreign != "" || v.newest < 0:
		return "", refuse(nameCatalog, "cannot commit to %s by its folder: a catalog wrote %s there, and would not see the commit", h.Location, v.foreign)
	}
	// Engines count up from the hint, and would never reach a version beyond a gap.
	if hinted, err := strconv.ParseInt(strings.TrimSpace(string(hint)), 10, 64); hintErr == nil && err == nil {
		for n := min(hinted, v.newest); n <= max(hinted, v.newest); n++ {
			if v.names[n] == "" && !h.hasVersion(n) {
				return "", refuse("restore that file, or correct "+hintFile, "cannot commit to %s: version %d of its metadata is missing", h.Location, n)
			}
		}
	}
	return filepath.Join(h.metadata(), v.names[v.newest]), nil
}

// hasVersion finds a file that a listing missed because it was committed meanwhile.
func (h InFolder) hasVersion(n int64) bool {
	for _, suffix := range []string{".metadata.json", ".gz.metadata.json"} {
		if _, err := os.Stat(filepath.Join(h.metadata(), fmt.Sprint("v", n, suffix))); err == nil {
			return true
		}
	}
	return false
}

// Load implements Home.
func (h InFolder) Load(ctx context.Context) (s *State, err error) {
	s = &State{Files: h.Files}
	if s.File, s.ReadOnly = h.current(); s.ReadOnly != nil {
		if s.File, err = h.Locate(ctx); err != nil {
			return nil, err
		}
	}
	if s.text, err = readMetadata(h.Files, s.File); err != nil {
		return nil, err
	}
	if s.Meta, err = table.ParseMetadataBytes(s.text); err != nil {
		return nil, refuse(UseEngine, "cannot read %s (%v)", lakepath.Redact(s.File), err)
	}
	folder, _ := lakepath.Split(s.File)
	folder, _ = lakepath.Split(folder)
	switch stated := s.Meta.Location(); {
	case lakepath.Remote(folder) && lakepath.Remote(stated):
		_, here, _ := strings.Cut(folder, "://") // s3 and s3a are one
		if _, there, _ := strings.Cut(stated, "://"); here != strings.TrimRight(there, "/") {
			s.Files = storage.Moved(h.Files, stated, folder)
		}
	case !sameFolder(stated, folder):
		s.Files = storage.Moved(h.Files, stated, folder)
		relative := !lakepath.Remote(stated) && !filepath.IsAbs(storage.LocalPath(stated))
		if s.ReadOnly == nil && (!relative || !strings.HasSuffix(folder, string(filepath.Separator)+storage.LocalPath(stated))) {
			s.ReadOnly = refuse("name the table where it lives; a copy must have its paths rewritten first",
				"cannot commit to %s: its metadata places the table at %s", h.Location, lakepath.Redact(stated))
		}
	}
	return s, nil
}

func sameFolder(a, b string) bool {
	if lakepath.Remote(a) || lakepath.Remote(b) {
		return false
	}
	first, err1 := os.Stat(storage.LocalPath(a))
	second, err2 := os.Stat(storage.LocalPath(b))
	return err1 == nil && err2 == nil && os.SameFile(first, second)
}

func readMetadata(files storage.Files, location string) ([]byte, error) {
	f, err := files.Open(location)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	text, err := input.ReadAll(lakepath.Redact(location), f)
	if err != nil {
		return nil, err
	}
	return input.Gunzip(lakepath.Redact(location), text)
}

// CanCreate implements Home.
func (h InFolder) CanCreate(context.Context, Definition) error {
	if lakepath.Remote(h.Location) {
		return refuse(nameCatalog, "cannot create a table by its folder on an object store, which has no safe rename")
	}
	entries, err := os.ReadDir(h.root())
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, entry := range entries {
		if entry.Name() != "metadata" && !strings.HasPrefix(entry.Name(), ".") {
			return refuse("choose an empty folder", "cannot create a table in %s, which holds %s", h.Location, entry.Name())
		}
	}
	return nil
}

// Create implements Home.
func (h InFolder) Create(ctx context.Context, d Definition) error {
	if v, _ := listVersions(h.metadata()); v.newest >= 0 || v.foreign != "" {
		return ErrBeaten
	}
	if err := h.CanCreate(ctx, d); err != nil {
		return err
	}
	meta, err := table.NewMetadata(d.schema, &d.spec, d.order, filepath.ToSlash(h.root()), d.properties)
	if err != nil {
		return err
	}
	if err := storage.MakeFolder(h.metadata()); err != nil {
		return err
	}
	return publish(ctx, h.metadata(), nil, meta)
}

// Commit implements Home. It demands that base is still the newest version, which covers every requirement.
func (h InFolder) Commit(ctx context.Context, base *State, _ []table.Requirement, updates []table.Update) error {
	logged := strings.TrimRight(base.Meta.Location(), "/") + "/metadata/" + filepath.Base(base.File)
	meta, err := table.UpdateTableMetadata(base.Meta, updates, logged)
	if err != nil {
		return err
	}
	return publish(ctx, h.metadata(), base, meta)
}
