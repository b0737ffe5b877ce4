package catalog

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	icecatalog "github.com/apache/iceberg-go/catalog"

	"lakeplan/internal/catalog/rules"
	"lakeplan/internal/format/formats"
	"lakeplan/internal/known"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
	"lakeplan/lakeschema/source"
)

// metastore is a catalog in Hive's model, which Glue shares: databases of tables of any format.
type metastore struct {
	*catalog
	recordStore
}

type recordStore interface {
	databases(ctx context.Context) ([]string, error)
	entries(ctx context.Context, database string) ([]entry, error)
	record(ctx context.Context, database, name string) (*record, error)
	partitions(ctx context.Context, table lakeschema.Path, each func(partition)) error
	iceberg(ctx context.Context) (icecatalog.Catalog, error)
	close() error
}

type entry struct {
	name string
	view bool
}

// record is what a metastore holds of a table or a view.
type record struct {
	name, kind, owner string
	parameters        map[string]string
	storage
	partitionKeys              []column
	originalText, expandedText string
	// dialects are the texts of a Glue view that several engines read.
	dialects []string
}

type storage struct {
	location, inputFormat, serde string
	serdeParameters              map[string]string
	columns                      []column
	bucketColumns                []string
}

type column struct{ name, typ, comment string }

type partition struct {
	values []string
	storage
}

var errNoMetadata = &fault{problem: "the catalog has no metadata_location for this", remedy: "register it again, with its newest metadata file"}

func wrongKind(wantView bool) error {
	if wantView {
		return &fault{problem: "this is a table, not a view"}
	}
	return &fault{problem: "this is a view, not a table", remedy: "list it under lineage, to see what it reads"}
}

func unsupported(problem string) error {
	return &fault{problem: problem, remedy: "lakeplan reads Iceberg, Delta, Hudi, Parquet and ORC tables", is: errors.ErrUnsupported}
}

// parameter looks a key up in any case, as Athena's DDL lowers it.
func (r *record) parameter(key string) string {
	return cmp.Or(r.parameters[key], r.parameters[strings.ToLower(key)], r.parameters[strings.ToUpper(key)])
}

func (r *record) isView() bool {
	return strings.HasSuffix(r.kind, "_VIEW") || r.isIcebergView() || len(r.dialects) > 0
}

func (r *record) isIcebergView() bool {
	return variableForm(r.parameter("table_type")) == "iceberg-view"
}

// provider is the data source that Spark reads the table with, or "" if that is Hive's own classes.
func (r *record) provider() string {
	if provider := strings.ToLower(r.parameter("spark.sql.sources.provider")); provider != "hive" {
		return provider
	}
	return ""
}

// format names the table's format, or else what it has instead. A table format's record also names a
// file format, which must not win.
func (r *record) format() (format string, readable bool) {
	hints := []string{r.parameter("table_type"), r.parameter("storage_handler"), r.provider(), r.inputFormat, r.serde}
	for _, hint := range hints {
		hint = strings.ReplaceAll(strings.ToLower(hint), "hoodie", "hudi")
		for _, f := range known.Formats {
			if !f.Plain && strings.Contains(hint, f.Name) {
				return f.Name, true
			}
		}
	}
	switch class := cmp.Or(hints[1], r.provider(), r.serde, r.inputFormat, r.parameter("classification")); {
	case strings.Contains(r.inputFormat, "Symlink"):
		return "a manifest of another table's files", false
	case class == "":
		return "not stated", false
	default:
		return cmp.Or(fileFormat(class), class[strings.LastIndexByte(class, '.')+1:]), fileFormat(class) != ""
	}
}

func fileFormat(class string) string {
	switch class = strings.ToLower(class); {
	case strings.Contains(class, "parquet"):
		return "parquet"
	case class == "orc" || strings.Contains(class, ".orc"):
		return "orc"
	}
	return ""
}

// folder is where the table is. For one that Hive cannot read, Spark gives the metastore a placeholder.
func (r *record) folder() string {
	if path := r.serdeParameters["path"]; path != "" && r.provider() != "" {
		return path
	}
	return r.location
}

func (m *metastore) lookUp(ctx context.Context, name lakeschema.Path, view bool) (*record, error) {
	if len(name) != 2 {
		return nil, &fault{problem: "a name in Hive or Glue has two levels", remedy: "write it like catalog:" + m.name + "/shop.orders"}
	}
	r, err := m.record(ctx, name[0], name[1])
	if err == nil && r.isView() != view {
		return nil, wrongKind(view)
	}
	return r, err
}

func (m *metastore) table(ctx context.Context, name lakeschema.Path, opts source.Options) (*lakeschema.Table, error) {
	r, err := m.lookUp(ctx, name, false)
	if err != nil {
		return nil, err
	}
	format, readable := r.format()
	switch {
	case !readable:
		return nil, unsupported("the table's format is " + format)
	case format == "iceberg":
		// The metastore's columns are only a copy. They keep dropped fields, and other tools edit them.
		if location := r.parameter("metadata_location"); location != "" {
			return formats.ReadRegistered(ctx, location, nil, tableOptions(opts))
		}
		if r.parameter("iceberg.catalog") != "location_based_table" {
			return nil, errNoMetadata
		}
	case strings.EqualFold(r.parameter("transactional"), "true"):
		return nil, unsupported("this is a transactional Hive table, whose files are a base and deltas")
	}
	if r.folder() == "" {
		return nil, &fault{problem: "the catalog has no location for this table"}
	}
	if known.FormatNamed(format).Plain {
		return m.plainFiles(ctx, name, r, format, opts)
	}
	t, err := source.Open(ctx, r.folder(), opts)
	if format == "hudi" && (err != nil || t.Format != format) {
		// A Delta log beside the timeline, as XTable writes one, is the first to be found.
		if own, ownErr := source.Open(ctx, lakepath.Join(r.folder(), ".hoodie"), opts); ownErr == nil {
			return own, nil
		}
	}
	if err == nil && (t.Format != format || !t.Live) {
		return nil, &fault{problem: fmt.Sprintf("the catalog has this as a %s table, but none is at its location", format), detail: r.folder(),
			remedy: "restore the table's metadata, or correct the location"}
	}
	return t, err
}

func (m *metastore) plainFiles(ctx context.Context, name lakeschema.Path, r *record, format string, opts source.Options) (*lakeschema.Table, error) {
	declared, err := r.declaration(directory.Location{Catalog: m.name, Name: name}, format)
	if err != nil {
		return nil, err
	}
	t, err := formats.ReadDeclared(ctx, declared, tableOptions(opts))
	if err != nil {
		return nil, err
	}
	if buckets := r.buckets(); len(buckets) > 0 {
		t.Bindings = append(t.Bindings, lakeschema.Binding{Kind: lakeschema.BindBucketing, Paths: buckets})
		note(t, rules.Bucketed, lakeschema.Warning, nil, "the table is bucketed by %s, which a plan that declares it anew does not keep", buckets[0])
	}
	// Athena's projection, and Spark without the catalog's partitions, go by the folders alone.
	if len(r.partitionKeys) == 0 || strings.EqualFold(r.parameter("projection.enabled"), "true") ||
		r.provider() != "" && r.parameter("spark.sql.partitionProvider") != "catalog" {
		return t, nil
	}
	audit := newPartitionAudit(r, format)
	if err := m.partitions(ctx, name, audit.add); err != nil {
		return nil, err
	}
	audit.report(t)
	return t, nil
}

func note(t *lakeschema.Table, rule string, severity lakeschema.Severity, path lakeschema.Path, format string, args ...any) {
	f := lakeschema.Finding{Rule: rule, Severity: severity, Path: path, Pos: t.Pos, Message: fmt.Sprintf(format, args...)}
	for _, listed := range rules.All {
		if listed.ID == rule {
			f.Fix = listed.Remedy
		}
	}
	t.Findings = append(t.Findings, f)
}

func (m *metastore) view(ctx context.Context, name lakeschema.Path) (v directory.View, err error) {
	r, err := m.lookUp(ctx, name, true)
	switch {
	case err != nil:
		return v, err
	case !r.isIcebergView():
		return r.view(name)
	case r.parameter("metadata_location") == "":
		return v, errNoMetadata
	}
	v.Metadata, err = m.files.viewMetadata(ctx, r.parameter("metadata_location"))
	return v, err
}

func (m *metastore) namespaces(ctx context.Context, parent lakeschema.Path) ([]string, error) {
	if len(parent) > 0 {
		return nil, nil
	}
	return m.databases(ctx)
}

func (m *metastore) names(ctx context.Context, namespace lakeschema.Path, views bool) (names []string, err error) {
	if len(namespace) == 0 {
		return nil, nil
	}
	if len(namespace) > 1 {
		return nil, errNotFound
	}
	entries, err := m.entries(ctx, namespace[0])
	for _, e := range entries {
		if e.view == views {
			names = append(names, e.name)
		}
	}
	return names, err
}
