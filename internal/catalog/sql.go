package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	icecatalog "github.com/apache/iceberg-go/catalog"
	icesql "github.com/apache/iceberg-go/catalog/sql"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
	_ "modernc.org/sqlite" // the driver

	"lakeplan/internal/format/formats"
	"lakeplan/internal/input"
	"lakeplan/internal/lakepath"
	"lakeplan/lakeschema"
	"lakeplan/lakeschema/catalog/directory"
	"lakeplan/lakeschema/source"
)

// sqlCatalog reads the two tables that Java's JdbcCatalog and PyIceberg's SqlCatalog share. It asks
// them itself, with nothing but SELECT: iceberg-go would create them, and loads a table's files to say
// where they are.
type sqlCatalog struct {
	*catalog
	// key is the catalog_name of its rows. One database can hold several catalogs.
	key     string
	dialect icesql.SupportedDialect
	connect func(write bool) *sql.DB
	db      *sql.DB

	mu     sync.Mutex
	writer *sql.DB
	// kind is the SQL for a row's type, once the database has been examined.
	kind string
}

func newSQL(c *catalog) (_ backend, err error) {
	s := &sqlCatalog{catalog: c, key: cmp.Or(c.get("catalog-name"), c.name)}
	uri, jdbc := strings.CutPrefix(c.get("uri"), "jdbc:")
	scheme, rest, _ := strings.Cut(uri, ":")
	switch scheme, _, _ = strings.Cut(scheme, "+"); scheme { // SQLAlchemy adds its driver
	case "sqlite":
		if !jdbc { // three slashes start a relative path, and four an absolute one
			rest = strings.TrimPrefix(rest, "///")
		}
		err = s.useSQLite(rest)
	case "postgresql", "postgres":
		err = s.usePostgres("postgres:" + rest)
	default:
		err = c.mistake("has no uri of SQLite or PostgreSQL", "write it like sqlite:///catalog.db or postgresql://user@host/database")
	}
	if err != nil {
		return nil, err
	}
	s.db = s.connect(false)
	s.db.SetMaxOpenConns(requestsAtOnce)
	s.db.SetMaxIdleConns(requestsAtOnce)
	return s, nil
}

func (s *sqlCatalog) useSQLite(path string) error {
	path, _, _ = strings.Cut(path, "?")
	s.dialect, s.address = icesql.SQLite, s.path("uri", lakepath.AsPath(path))
	file, err := filepath.Abs(s.address)
	if _, statErr := os.Stat(file); cmp.Or(err, statErr) != nil {
		return &fault{problem: fmt.Sprintf("%s cannot be opened", s.catalog), detail: cmp.Or(err, errors.Unwrap(statErr)).Error(),
			remedy: "check its uri: sqlite:///catalog.db is a relative path, and sqlite:////data/catalog.db an absolute one"}
	}
	s.connect = func(write bool) *sql.DB {
		query := url.Values{"mode": {"ro"}, "_pragma": {fmt.Sprintf("busy_timeout(%d)", s.timeout.Milliseconds())}}
		if write {
			query.Set("mode", "rw")
			query.Set("_txlock", "immediate")
		}
		db, _ := sql.Open("sqlite", "file:"+pathAsURL(file)+"?"+query.Encode()) // it fails only without the driver
		return db
	}
	return nil
}

func (s *sqlCatalog) usePostgres(uri string) error {
	config, err := pgx.ParseConfig(uri)
	if err != nil { // which would repeat the password
		return s.mistake("has a uri that PostgreSQL does not take", "write it like postgresql://user@host:5432/database, and give the password as a property of its own")
	}
	config.User, config.Password = cmp.Or(s.get("user", "jdbc.user"), config.User), cmp.Or(s.get("password", "jdbc.password"), config.Password)
	s.secrets.add(config.Password)
	if schema := config.RuntimeParams["currentSchema"]; schema != "" { // JDBC's name for it
		delete(config.RuntimeParams, "currentSchema")
		config.RuntimeParams["search_path"] = schema
	}
	config.DefaultQueryExecMode = pgx.QueryExecModeExec // a pooler such as PgBouncer may lose a prepared statement
	config.ConnectTimeout = s.timeout
	s.dialect, s.address = icesql.Postgres, fmt.Sprintf("%s:%d", config.Host, config.Port)
	s.connect = func(bool) *sql.DB { return stdlib.OpenDB(*config) }
	return nil
}

// query returns the names of the columns, and then rows of text with "" for NULL.
func (s *sqlCatalog) query(ctx context.Context, text string, args ...any) (result [][]string, err error) {
	err = s.call(ctx, func(ctx context.Context) error {
		rows, err := s.db.QueryContext(ctx, text, args...)
		if err != nil {
			return err
		}
		defer rows.Close()
		columns, err := rows.Columns()
		if err != nil {
			return err
		}
		values, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		for result = [][]string{columns}; rows.Next(); {
			if err := rows.Scan(targets...); err != nil {
				return err
			}
			row := make([]string, len(values))
			for i, value := range values {
				row[i] = value.String
			}
			result = append(result, row)
		}
		return rows.Err()
	})
	return result, s.judge(err)
}

func (s *sqlCatalog) judge(err error) error {
	_, worded := errors.AsType[*fault](err)
	pg, fromPostgres := errors.AsType[*pgconn.PgError](err)
	switch {
	case err == nil, worded, errors.Is(err, context.Canceled):
		return err
	case fromPostgres && (strings.HasPrefix(pg.Code, "28") || pg.Code == "42501"):
		return s.refused(pg.Message, "check its user and password, and that the user may select from iceberg_tables and iceberg_namespace_properties")
	case fromPostgres && pg.Code == "42P01", strings.Contains(err.Error(), "no such table"):
		return &fault{problem: fmt.Sprintf("the database of %s holds no Iceberg catalog", s.catalog), detail: err.Error(), remedy: "check its uri"}
	}
	return s.failed(err)
}

// examine returns the SQL for a row's type. It fails if the rows are all another catalog's, where
// every table would pass for missing.
func (s *sqlCatalog) examine(ctx context.Context) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.kind != "" {
		return s.kind, nil
	}
	columns, err := s.query(ctx, "SELECT * FROM iceberg_tables WHERE 1 = 0")
	if err != nil {
		return "", err
	}
	rows, err := s.query(ctx, "SELECT catalog_name FROM iceberg_tables UNION SELECT catalog_name FROM iceberg_namespace_properties ORDER BY 1")
	if err != nil {
		return "", err
	}
	if keys := slices.Concat(rows[1:]...); len(keys) > 0 && !slices.Contains(keys, s.key) {
		return "", &fault{problem: fmt.Sprintf("the database of %s has nothing under the name %q", s.catalog, s.key),
			remedy: "set catalog-name to the name that its writers use; " + input.Choices(s.key, keys)}
	}
	// The first version of the schema has no views.
	if s.kind = "'TABLE'"; slices.ContainsFunc(columns[0], func(name string) bool { return strings.EqualFold(name, "iceberg_type") }) {
		s.kind = "COALESCE(iceberg_type, 'TABLE')"
	}
	return s.kind, nil
}

// rows returns the name, type and metadata location of what is in a namespace, or of one thing there.
func (s *sqlCatalog) rows(ctx context.Context, namespace lakeschema.Path, name string) ([][]string, error) {
	kind, err := s.examine(ctx)
	if err != nil {
		return nil, err
	}
	text := "SELECT table_name, " + kind + ", metadata_location FROM iceberg_tables WHERE catalog_name = $1 AND table_namespace = $2"
	args := []any{s.key, strings.Join(namespace, ".")}
	if name != "" {
		text, args = text+" AND table_name = $3", append(args, name)
	}
	rows, err := s.query(ctx, text, args...)
	if err != nil {
		return nil, err
	}
	return rows[1:], nil
}

func (s *sqlCatalog) locate(ctx context.Context, name lakeschema.Path, kind string) (string, error) {
	rows, err := s.rows(ctx, name.Parent(), name.Last())
	switch {
	case err != nil:
		return "", err
	case len(rows) == 0:
		return "", errNotFound
	case rows[0][1] != kind:
		return "", wrongKind(kind == icesql.ViewType)
	case rows[0][2] == "":
		return "", errNoMetadata
	}
	return rows[0][2], nil
}

func (s *sqlCatalog) table(ctx context.Context, name lakeschema.Path, opts source.Options) (*lakeschema.Table, error) {
	location, err := s.locate(ctx, name, icesql.TableType)
	if err != nil {
		return nil, err
	}
	return formats.ReadRegistered(ctx, location, nil, tableOptions(opts))
}

func (s *sqlCatalog) view(ctx context.Context, name lakeschema.Path) (v directory.View, err error) {
	location, err := s.locate(ctx, name, icesql.ViewType)
	if err == nil {
		v.Metadata, err = s.files.viewMetadata(ctx, location)
	}
	return v, err
}

func (s *sqlCatalog) namespaces(ctx context.Context, parent lakeschema.Path) (children []string, err error) {
	if _, err := s.examine(ctx); err != nil {
		return nil, err
	}
	rows, err := s.query(ctx, "SELECT table_namespace FROM iceberg_tables WHERE catalog_name = $1 "+
		"UNION SELECT namespace FROM iceberg_namespace_properties WHERE catalog_name = $1", s.key)
	if err != nil {
		return nil, err
	}
	exists := len(parent) == 0
	for _, row := range rows[1:] {
		if levels := strings.Split(row[0], "."); row[0] != "" && len(levels) >= len(parent) && slices.Equal(levels[:len(parent)], parent) {
			exists, children = true, append(children, levels[len(parent):min(len(parent)+1, len(levels))]...)
		}
	}
	if !exists {
		return nil, errNotFound
	}
	slices.Sort(children)
	return slices.Compact(children), nil
}

func (s *sqlCatalog) names(ctx context.Context, namespace lakeschema.Path, views bool) (names []string, err error) {
	rows, err := s.rows(ctx, namespace, "")
	for _, row := range rows {
		if (row[1] == icesql.ViewType) == views {
			names = append(names, row[0])
		}
	}
	return names, err
}

func (s *sqlCatalog) iceberg(ctx context.Context) (icecatalog.Catalog, error) {
	if _, err := s.examine(ctx); err != nil {
		return nil, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writer == nil {
		s.writer = s.connect(true)
		s.writer.SetMaxIdleConns(0) // commits are far apart, and a firewall drops an idle connection silently
	}
	// The catalog's own tables are its owner's to create and to upgrade.
	properties := s.clientProperties()
	properties["init_catalog_tables"] = "false"
	delete(properties, icesql.SchemaVersionKey)
	if warehouse := properties["warehouse"]; warehouse != "" {
		properties["warehouse"] = filepath.ToSlash(warehouse) // iceberg-go takes it for a URL
	}
	client, err := icesql.NewCatalog(s.key, s.writer, s.dialect, properties)
	if err != nil {
		return nil, s.judge(err)
	}
	return sqlClient{client, properties["warehouse"]}, nil
}

type sqlClient struct {
	*icesql.Catalog
	warehouse string
}

// Warehouse returns where a new table goes if its namespace has no location.
func (c sqlClient) Warehouse() string { return c.warehouse }

func (s *sqlCatalog) close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.writer != nil {
		return errors.Join(s.writer.Close(), s.db.Close())
	}
	return s.db.Close()
}
