package embedded

import (
	"context"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"lakeplan/internal/embedded/datafile"
	"lakeplan/internal/embedded/storage"
	"lakeplan/internal/execute"
	"lakeplan/internal/lakepath"
	"lakeplan/internal/plain"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/store"
)

// plainFile is a data file beneath a dataset's folder. Its name counts from there.
type plainFile struct {
	store.Entry
	location string
}

// listPlain returns the files that engines read in a folder, sorted.
func (e *Executor) listPlain(ctx context.Context, root string) ([]plainFile, error) {
	if !lakepath.Remote(root) {
		root = storage.LocalPath(root)
	}
	s := lakepath.OrLocal(e.options.Read.Store)
	top, err := s.Stat(ctx, root)
	if err != nil {
		return nil, err
	}
	if !top.Dir {
		_, top.Name = lakepath.Split(root)
		return []plainFile{{top, root}}, nil
	}
	var files []plainFile
	for folders := []string{""}; len(folders) > 0; folders = folders[1:] {
		dir := root
		if folders[0] != "" {
			dir = lakepath.Join(root, folders[0])
		}
		// A local listing follows links only one level at a time.
		for entry, err := range s.List(ctx, dir, store.Listing{Recursive: lakepath.Remote(root)}) {
			if err != nil {
				return nil, err
			}
			switch entry.Name = path.Join(folders[0], entry.Name); {
			case strings.HasPrefix(entry.Name+"/", "_spark_metadata/"):
				return nil, refuse(useSpark,
					"cannot read %s: a streaming job writes it, and only its log in _spark_metadata tells which files count", lakepath.Redact(root))
			case hidden(entry):
			case entry.Dir:
				folders = append(folders, entry.Name)
			case entry.Size > 0:
				files = append(files, plainFile{entry, lakepath.Join(root, entry.Name)})
			}
		}
	}
	slices.SortFunc(files, func(a, b plainFile) int { return strings.Compare(a.Name, b.Name) })
	return files, nil
}

// hidden reports whether engines pass over an entry, or a folder above it.
func hidden(entry store.Entry) bool {
	names := strings.Split(entry.Name, "/")
	for i, name := range names {
		if name != "" && plain.Hidden(name, entry.Dir || i < len(names)-1) {
			return true
		}
	}
	return false
}

func (e *Executor) plainParts(t *lakeschema.Table, files []plainFile) []part {
	parts := make([]part, len(files))
	for i, f := range files {
		parts[i] = part{
			key: digestOf(fmt.Sprint(f.Name, "\x00", f.Size, f.Modified.UnixNano())), bytes: f.Size,
			open: func(context.Context) (*datafile.Input, error) { return e.openPlain(t, f) },
		}
	}
	return parts
}

func (e *Executor) openPlain(t *lakeschema.Table, f plainFile) (*datafile.Input, error) {
	file, err := e.files.Open(f.location)
	if err != nil {
		return nil, err
	}
	in, err := datafile.OpenInput(f.location, file, f.Size)
	if err != nil {
		return nil, fmt.Errorf("%w; if it is not data, move it out of the table's folder", err)
	}
	in.Match = datafile.Match{ByName: true, Supply: func(path lakeschema.Path, field lakeschema.Field, _ bool) (arrow.Array, error) {
		if !slices.ContainsFunc(t.Partition, func(p lakeschema.PartitionField) bool { return p.Source.Equal(path) }) {
			return nil, nil
		}
		return folderValue(f.Name, field)
	}}
	// Without a declaration the files are the schema, and a field that is new in one would be left behind.
	if p, err := in.Project(t.Fields, datafile.Match{ByName: true}); err == nil && !t.Declared && len(p.Extra) > 0 {
		in.Close()
		return nil, in.Fault(fmt.Errorf("%w: this file has the field %s", execute.ErrChanged, p.Extra[0]))
	}
	return in, nil
}

// folderValue returns the value that a file's folders give a partition column.
func folderValue(file string, f lakeschema.Field) (arrow.Array, error) {
	for folder := range strings.SplitSeq(path.Dir(file), "/") {
		name, text, found := strings.Cut(folder, "=")
		switch {
		case !found || !lakeschema.SameName(plain.Unescape(name), f.Name):
		case text == plain.NullValue:
			return datafile.Null(f.Type), nil
		default:
			return datafile.Parse(f.Type, plain.Unescape(text))
		}
	}
	return nil, fmt.Errorf("the file is in no folder for this partition column")
}

// escape spells a name or a value in a folder as Hive does.
func escape(text string) string {
	var escaped []byte
	for _, c := range []byte(text) {
		if c < ' ' || c == 0x7f || strings.IndexByte("\"#%'*/:=?\\{[]^", c) >= 0 {
			escaped = fmt.Appendf(escaped, "%%%02X", c)
		} else {
			escaped = append(escaped, c)
		}
	}
	return string(escaped)
}

// folderOf returns the folder of a row, as Spark names it.
func folderOf(columns []lakeschema.Path, values []datafile.Leaf, row int32) (string, error) {
	names := make([]string, len(columns))
	for i, column := range columns {
		text := plain.NullValue
		if !values[i].IsNull(row) {
			switch a := values[i].Values.(type) {
			case *array.Timestamp:
				text = a.Value(int(row)).ToTime(a.DataType().(*arrow.TimestampType).Unit).UTC().Format("2006-01-02 15:04:05.999999999")
			case *array.Binary:
				text = a.ValueString(int(row))
			case *array.Decimal128:
				text = a.Value(int(row)).ToString(a.DataType().(*arrow.Decimal128Type).Scale)
			default:
				text = a.ValueStr(int(row))
			}
			if text == "" || text == plain.NullValue {
				return "", fmt.Errorf("%s is %q in a row, and a folder for that reads as NULL; say in `using` what it becomes", column, text)
			}
		}
		names[i] = escape(column.Last()) + "=" + escape(text)
	}
	return strings.Join(names, "/"), nil
}

var windowsEscapes = strings.NewReplacer("<", "%3C", ">", "%3E", "|", "%7C", "./", "%2E/", " /", "%20/")

// forWindows also escapes what Windows refuses in a folder's name, or silently takes off its end.
func forWindows(folder string) string {
	return strings.TrimSuffix(windowsEscapes.Replace(folder+"/"), "/")
}
