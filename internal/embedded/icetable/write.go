package icetable

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/apache/iceberg-go"

	"lakeplan/internal/embedded/datafile"
)

// Written is a data file that is not committed yet.
type Written struct {
	Path      string
	Summary   datafile.Summary
	Partition Partition
}

// maxGroupBytes bounds the memory of one core.
const maxGroupBytes = 64 << 20

// Style returns how the table's properties want files written.
func (s *State) Style() datafile.Style {
	p := s.Table.Properties
	style := datafile.Style{IDs: true, Codec: p["write.parquet.compression-codec"], GroupBytes: maxGroupBytes}
	if style.Codec == "" || strings.EqualFold(style.Codec, "zstd") || strings.EqualFold(style.Codec, "gzip") {
		style.Level, _ = strconv.Atoi(p["write.parquet.compression-level"])
	}
	if size, err := strconv.ParseInt(p["write.parquet.row-group-size-bytes"], 10, 64); err == nil && size > 0 {
		style.GroupBytes = min(size, maxGroupBytes)
	}
	return style
}

func (s *State) dataFolder() string {
	p := s.Table.Properties
	return strings.TrimRight(cmp.Or(p["write.data.path"], p["write.object-storage.path"], p["write.folder-storage.path"],
		strings.TrimRight(s.Meta.Location(), "/")+"/data"), "/")
}

func (s *State) metadataFile(name string) string {
	folder := cmp.Or(s.Table.Properties["write.metadata.path"], strings.TrimRight(s.Meta.Location(), "/")+"/metadata")
	return strings.TrimRight(folder, "/") + "/" + name
}

// CanWrite returns why data files of a listing cannot be replaced, or nil.
func (s *State) CanWrite(l *Listing) error {
	paths, specs := make(map[string]bool, len(l.Tasks)), map[int]bool{}
	for _, task := range l.Tasks {
		if paths[task.Path] {
			return refuse("remove one of the two entries", "cannot replace %s, which the table lists twice", task.Path)
		}
		paths[task.Path], specs[task.spec] = true, true
	}
	for spec := range specs {
		if _, err := s.newManifest(spec, iceberg.ManifestContentData, 0); err != nil {
			return refuse(UseEngine, "cannot write a manifest for partition spec %d (%v)", spec, err)
		}
	}
	if format := s.Table.Properties["write.format.default"]; format != "" && !strings.EqualFold(format, "parquet") {
		return refuse(UseEngine, "cannot write %s files, which write.format.default asks for", fmt.Sprintf("%.20s", strings.ToUpper(format)))
	}
	return nil
}
