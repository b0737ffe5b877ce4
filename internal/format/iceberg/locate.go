package iceberg

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

const (
	metadataFolder = "metadata"
	hintFile       = "version-hint.text"
	nameTheFile    = "to be sure, name the file that the catalog has as the table's metadata_location"
)

// IsMetadataFile reports whether a file's name is that of table metadata.
func IsMetadataFile(name string) bool {
	_, ok := stemOf(name)
	return ok
}

// Detect reports whether a local dir is the folder of a table. It lists no more than it must.
func Detect(dir string) bool { return IsMetadataFolder(filepath.Join(dir, metadataFolder)) }

// IsMetadata reports whether a file that starts with these bytes looks like metadata, whatever its name.
func IsMetadata(head []byte) bool {
	if !bytes.HasPrefix(bytes.TrimLeft(head, "\ufeff \t\r\n"), []byte("{")) {
		return false
	}
	s := scanner{data: bytes.TrimPrefix(head, []byte("\ufeff"))}
	for key := range s.members() {
		switch string(key) {
		case "format-version", "table-uuid", "view-uuid", "last-column-id":
			return true
		}
		s.skip()
	}
	return false
}

// IsMetadataFolder reports whether a local dir itself holds a table's metadata files.
func IsMetadataFolder(dir string) bool {
	if _, err := os.Lstat(filepath.Join(dir, hintFile)); err == nil {
		return true
	}
	f, err := os.Open(dir + string(filepath.Separator))
	if err != nil {
		return false
	}
	defer f.Close()
	for {
		names, err := f.Readdirnames(64)
		if slices.ContainsFunc(names, IsMetadataFile) {
			return true
		}
		if err != nil {
			return false
		}
	}
}

func stemOf(name string) (string, bool) {
	for _, suffix := range []string{".gz.metadata.json", ".metadata.json", ".metadata.json.gz"} {
		if stem, ok := strings.CutSuffix(name, suffix); ok {
			return stem, !strings.HasPrefix(name, ".")
		}
	}
	return "", false
}

// candidate is a metadata file in a table's folder. Hadoop tables name them vN, and a file under
// such a name is committed. Catalogs name them NNNNN-uuid, and write them before they commit.
type candidate struct {
	name, stem string
	number     int64 // or unset
	hadoop     bool
}

func newCandidate(name, stem string) candidate {
	c := candidate{name: name, stem: stem, number: unset}
	digits, hadoop := strings.CutPrefix(stem, "v")
	if !hadoop {
		// A Hadoop commit under way is named by a bare UUID, which may start with eight digits.
		if len(stem) == 36 && stem[8] == '-' {
			return c
		}
		digits, _, _ = strings.Cut(stem, "-")
	}
	if n, err := strconv.ParseUint(digits, 10, 63); err == nil {
		c.number, c.hadoop = int64(n), hadoop
	}
	return c
}

// folder is a table's metadata folder, with its metadata files, highest number first.
type folder struct {
	reach
	dir      string
	files    []candidate
	hinted   bool
	findings []lakeschema.Finding
}

func (r reach) list(ctx context.Context, location string) (*folder, error) {
	f := &folder{reach: r, dir: lakepath.Join(location, metadataFolder)}
	names, err := r.names(ctx, f.dir)
	if errors.Is(err, fs.ErrNotExist) {
		f.dir = location
		names, err = r.names(ctx, location)
	}
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		f.hinted = f.hinted || name == hintFile
		if stem, ok := stemOf(name); ok {
			f.files = append(f.files, newCandidate(name, stem))
		}
	}
	if len(f.files) == 0 {
		return nil, problem(f.dir, "the folder has no *.metadata.json file", "name the folder that holds the table's metadata folder, or a metadata file")
	}
	slices.SortFunc(f.files, func(a, b candidate) int {
		if a.number != b.number {
			return cmp.Compare(b.number, a.number)
		}
		return strings.Compare(b.name, a.name)
	})
	if f.files[0].number != unset {
		f.files = slices.DeleteFunc(f.files, func(c candidate) bool { return c.number == unset })
	}
	return f, nil
}

func (f *folder) note(rule string, severity lakeschema.Severity, fix, format string, args ...any) {
	f.findings = append(f.findings, lakeschema.Finding{
		Rule: rule, Severity: severity, Message: fmt.Sprintf(format, args...), Fix: fix, Pos: lakeschema.Position{File: f.dir},
	})
}

// loadCurrent loads the metadata file that is most likely the table's current one, with findings
// for any doubt. If that file is damaged it fails, since an earlier one would give a wrong schema.
func (r reach) loadCurrent(ctx context.Context, location string) (*metadata, []lakeschema.Finding, error) {
	f, err := r.list(ctx, location)
	if err != nil {
		return nil, nil, err
	}
	hint, err := f.hint(ctx)
	if err != nil {
		return nil, nil, err
	}
	f.follow(hint)
	m, chosen, err := f.newest(ctx)
	if err != nil {
		return nil, nil, err
	}
	switch {
	case hint != "" && !chosen.matches(hint):
		f.note(ruleStaleHint, lakeschema.Warning, "a reader that trusts the hint sees another schema; correct "+hintFile+", or name the metadata file",
			"%s says %.60q, but the newest metadata is %s, which was read", hintFile, hint, chosen.name)
	case hint == "" && !chosen.hadoop && len(f.findings) == 0 && len(f.files) > 1:
		f.note(ruleUnconfirmed, lakeschema.Info, nameTheFile,
			"read %s, the highest numbered; only the catalog knows whether it was committed", chosen.name)
	}
	return m, f.findings, nil
}

// hint returns what version-hint.text says: a number, or a file's name with or without its suffix.
func (f *folder) hint(ctx context.Context) (string, error) {
	if !f.hinted {
		return "", nil
	}
	name := lakepath.Join(f.dir, hintFile)
	file, _, err := f.open(ctx, name)
	switch {
	case errors.Is(err, fs.ErrNotExist): // a writer removes the hint before it moves the new one in
		return "", nil
	case err != nil && lakepath.Remote(name):
		return "", err
	case err != nil:
		return "", problem(name, "this is not a readable file", "remove it, or name the metadata file")
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 1024))
	if err != nil {
		return "", err
	}
	hint := strings.TrimSpace(string(text))
	ahead := func() bool {
		n, err := strconv.ParseInt(hint, 10, 64)
		return err == nil && n > f.files[0].number
	}
	if ahead() { // as after a commit since the listing
		again, err := f.list(ctx, f.dir)
		if err != nil {
			return "", err
		}
		f.files = again.files
	}
	if ahead() {
		return "", problem(name, fmt.Sprintf("the hint names version %s, but the newest metadata here is %s", hint, f.files[0].name),
			"the folder is an incomplete copy; copy the rest, or name the metadata file to read")
	}
	return hint, nil
}

// follow leaves out the files that a Hadoop table's engines never see: they count up from the hint,
// and stop at the first number that is missing.
func (f *folder) follow(hint string) {
	at := slices.IndexFunc(f.files, func(c candidate) bool { return c.hadoop && c.matches(hint) })
	if at < 0 {
		return
	}
	last := f.files[at].number
	for _, c := range slices.Backward(f.files[:at]) {
		if c.hadoop && c.number == last+1 {
			last++
		}
	}
	unseen := func(c candidate) bool { return c.hadoop && c.number > last }
	if at = slices.IndexFunc(f.files, unseen); at >= 0 {
		f.note(ruleGuess, lakeschema.Warning, "if that file is the table's, restore the missing ones or correct "+hintFile,
			"passed over %s, as engines do: they count up from %s, and version %d is missing", f.files[at].name, hintFile, last+1)
		f.files = slices.DeleteFunc(f.files, unseen)
	}
}

func (c candidate) matches(hint string) bool {
	n, err := strconv.ParseInt(hint, 10, 64)
	return err == nil && n == c.number || hint == c.stem || path.Base(hint) == c.name
}

// heads returns the files that may be the last of a line of commits: those with no file of the
// next number, and those that share their number. A table that was dropped and created again in
// the same folder, or moved from Hadoop to a catalog, starts a new line from 0.
func (f *folder) heads() []candidate {
	type place struct {
		number int64
		hadoop bool
	}
	count := make(map[place]int, len(f.files))
	for _, c := range f.files {
		count[place{c.number, c.hadoop}]++
	}
	var heads []candidate
	for _, c := range f.files {
		if count[place{c.number, c.hadoop}] > 1 || count[place{c.number + 1, c.hadoop}] == 0 {
			heads = append(heads, c)
		}
	}
	return heads
}

// newest loads the highest numbered file, unless another line of commits has gone on later.
func (f *folder) newest(ctx context.Context) (*metadata, candidate, error) {
	heads := f.heads()
	chosen := heads[0]
	best, err := f.load(ctx, lakepath.Join(f.dir, chosen.name))
	if err != nil || len(heads) == 1 {
		return best, chosen, err
	}
	superseded := map[string]bool{}
	supersede := func(m *metadata) {
		for _, location := range m.earlierFiles() {
			superseded[path.Base(location)] = true
		}
	}
	supersede(best)
	var doubt string
	for _, c := range heads[1:] {
		if superseded[c.name] {
			continue
		}
		other, err := f.load(ctx, lakepath.Join(f.dir, c.name))
		tied := c.number == chosen.number || c.hadoop != chosen.hadoop
		if err != nil {
			if tied || errors.Is(err, store.ErrUnavailable) || errors.Is(err, fs.ErrPermission) || ctx.Err() != nil {
				best.release()
				return nil, c, err
			}
			continue
		}
		supersede(other)
		switch {
		case other.uuid != "" && best.uuid != "" && other.uuid != best.uuid:
			tied, doubt = true, "the folder holds the metadata of more than one table, as after a DROP and a CREATE"
		case tied && !superseded[chosen.name]:
			doubt = cmp.Or(doubt, fmt.Sprintf("%s and %s could each be the last commit", chosen.name, c.name))
		}
		if superseded[chosen.name] || tied && other.updated > best.updated {
			best, other, chosen = other, best, c
		}
		other.release()
	}
	if doubt != "" {
		f.note(ruleGuess, lakeschema.Warning, nameTheFile, "%s; read %s, which was written last", doubt, chosen.name)
	}
	return best, chosen, nil
}
