// Package mention searches the text files that no other source reads, such as YAML, Terraform and
// dashboards. One that names a table is a possible user of it.
package mention

import (
	"bufio"
	"context"
	"errors"
	"io"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
	"lakeplan/lineage/internal/gather"
	"lakeplan/lineage/internal/sqluse"
)

// New returns the source. It takes no file, since a name alone is no lineage, and must report
// before set does.
func New(set *sqluse.Set) gather.Source { return &source{set: set} }

type source struct {
	set   *sqluse.Set
	files []*gather.File
}

var (
	// descriptions are the extensions of prose, schemas and lock files.
	descriptions = []string{".md", ".markdown", ".rst", ".adoc", ".html", ".svg", ".avsc", ".proto", ".lock", ".pdf"}
	// dbtOutput is what dbt writes beside its manifest.
	dbtOutput = []string{"dbt.log", "graph_summary.json", "semantic_manifest.json"}
	// describesTables finds a contract, a plan, dbt's artifacts, and table metadata.
	describesTables = input.Pattern(`(?m)^kind: *["']?DataContract|^dataContractSpecification:|"kind": *"DataContract"|"(?:dbt_schema_version|table-uuid|last-column-id|commitInfo)" *:|"metaData": ?\{"id": ?"[0-9a-f-]{36}"|^hoodie\.table\.name|"generator": "` + lakeschema.OwnSQL + `"`)
	// Other tools' files look like dbt's properties, but hold queries.
	dbtProperties = input.Pattern(`(?m)^(?:sources:(?s:.*)\btables|models|snapshots|seeds):\s*(?:#.*\s*)*- +name:`)
	queryKey      = input.Pattern(`(?m)^[ -]*(?:query|sql):`)
	ownConfig     = input.Pattern(`(?i)^lakeplan\b.*\.ya?ml$`)
)

func (s *source) Read(f *gather.File) (bool, error) {
	switch name := filepath.Base(f.Path); {
	case f.Binary, slices.Contains(descriptions, f.Ext), slices.Contains(dbtOutput, name), ownConfig().MatchString(name):
	case describesTables().MatchString(f.Head[:min(len(f.Head), 4096)]):
	case (f.Ext == ".yml" || f.Ext == ".yaml") && dbtProperties().MatchString(f.Head) && !queryKey().MatchString(f.Head):
	default:
		s.files = append(s.files, &gather.File{Path: f.Path, Root: f.Root, Open: f.Open})
	}
	return false, nil
}

// Report queues a script for each file that names a target. The others are not counted.
func (s *source) Report(ctx context.Context, targets *gather.Targets) error {
	if len(s.files) == 0 {
		return nil
	}
	finder := newFinder(targets)
	for _, f := range s.files {
		if err := ctx.Err(); err != nil {
			return err
		}
		hits, err := search(f, finder)
		if err != nil {
			return input.FileError(f.Path, err)
		}
		if len(hits) == 0 {
			continue
		}
		// The script's text is the names, each at an offset that is its line.
		script := s.set.File(f, "text", "")
		script.Locate = func(line int) lakeschema.Position { return lakeschema.Position{File: f.Path, Line: line} }
		for _, h := range hits {
			var b sqluse.Builder
			b.Add(h.name, h.line)
			script.Opaque = append(script.Opaque, sqluse.Opaque{Text: b.Text(sqluse.Plain("")), Reason: "the file names it, and lakeplan does not read this kind of file"})
		}
		s.set.Add(script)
	}
	return nil
}

const chunkSize, overlap = 1 << 20, 1 << 10

// search returns the first mention of each name. It reads in chunks, since the file may be a huge one of data.
func search(f *gather.File, finder *finder) ([]hit, error) {
	file, err := f.Open()
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var (
		hits    []hit
		reader  = bufio.NewReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)))
		carried string
	)
	for line := 1; ; {
		data, err := io.ReadAll(io.LimitReader(reader, chunkSize))
		if err != nil || len(data) == 0 {
			return hits, err
		}
		rest, err := reader.ReadSlice('\n')
		if err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, bufio.ErrBufferFull) {
			return nil, err
		}
		// Without its NULs, UTF-16 spells ASCII names as every other encoding does.
		text := carried + strings.ReplaceAll(string(append(data, rest...)), "\x00", "")
		hits = finder.find(hits, text, line)
		line += strings.Count(text, "\n")
		// A long line may be cut inside a name.
		carried = text[max(strings.LastIndexByte(text, '\n')+1, len(text)-overlap):]
	}
}
