package remote

import (
	"context"
	"fmt"
	"net/url"
	"path/filepath"
	"slices"
	"strings"

	"lakeplan/ddl"
	"lakeplan/internal/execute"
	"lakeplan/internal/input"
	"lakeplan/internal/sqltext"
	"lakeplan/lakeschema"
)

// expect makes sure that the engine's table of this name is t. The other names must be as they are in t, and
// so may have to be absent.
func (e *Executor) expect(ctx context.Context, t *lakeschema.Table, others ...string) error {
	if err := e.connect(ctx); err != nil || t == nil {
		return err
	}
	if err := e.locate(ctx, t); err != nil {
		return err
	}
	return e.expectColumns(ctx, e.main, t, others...)
}

func (e *Executor) expectColumns(ctx context.Context, s *session, t *lakeschema.Table, names ...string) error {
	for _, f := range t.Fields {
		names = append(names, f.Name)
	}
	statements, err := ddl.Guard(e.engine, t, lakeschema.Guard{Columns: names})
	if err != nil {
		return &execute.Refusal{Problem: err.Error()}
	}
	if statements, err = e.configure(ctx, s, statements); err != nil {
		return err
	}
	name := e.spelt(t.Name)
	if e.name == "spark" { // which would otherwise answer from what it has cached
		if statement, err := s.run(ctx, []string{"REFRESH TABLE " + name}); err != nil {
			return e.failed(statement, err)
		}
	}
	// This runs before every batch and every scan, and a guard that has passed holds as long as the stamp does.
	guard := strings.Join(statements, ";")
	stamp, unstamped := s.Stamp(ctx, name)
	if earlier, _ := e.passed.Load(guard); unstamped == nil && earlier == stamp {
		return nil
	}
	statement, err := s.run(ctx, statements)
	if message, own := raised(err); own {
		_, differences, _ := strings.Cut(message, "starts from: ")
		differences, _, _ = strings.Cut(differences, ". It may have")
		return fmt.Errorf("%w: on %s, %s", execute.ErrChanged, e.engine, differences)
	} else if err != nil {
		return e.failed(statement, err)
	}
	if unstamped == nil {
		e.passed.Store(guard, stamp)
	}
	return nil
}

// spelt returns a table's name in the engine's SQL.
func (e *Executor) spelt(table string) string {
	if e.name == "spark" {
		return sqltext.Spark.Table(table)
	}
	return sqltext.Trino.Table(table)
}

// locate refuses a table of the same name in another place, as a connection to the wrong environment has.
func (e *Executor) locate(ctx context.Context, t *lakeschema.Table) error {
	if t.Location == "" || t.Location == e.located {
		return nil
	}
	found, err := e.location(ctx, t.Name)
	if err != nil {
		return err
	}
	// Trino does not tell where a managed Hive table is. Its columns are all there is to go by.
	if found != "" && !samePlace(found, t.Location) {
		return &execute.Refusal{
			Problem: fmt.Sprintf("%s has %s at %s, and the table that was planned is at %s", e.engine, t.Name, found, t.Location),
			Remedy:  "check the connection, the table's name and its `from`",
		}
	}
	e.located = t.Location
	return nil
}

var trinoLocation = input.Pattern(`(?m)^ +(?:external_)?location = '(.*)',?$`)

func (e *Executor) location(ctx context.Context, table string) (string, error) {
	if e.name != "spark" {
		declaration, err := e.Declaration(ctx, table)
		found := trinoLocation().FindAllStringSubmatch(declaration, -1)
		if len(found) == 0 {
			return "", err
		}
		return strings.ReplaceAll(found[len(found)-1][1], "''", "'"), nil
	}
	query := "DESCRIBE TABLE EXTENDED " + e.spelt(table)
	rows, err := e.main.Query(ctx, query)
	if err != nil {
		return "", e.failed(query, err)
	}
	details := false // a column may be named Location too
	for i := range rows {
		if details = details || text(rows, i, 0) == "# Detailed Table Information"; details && text(rows, i, 0) == "Location" {
			return text(rows, i, 1), nil
		}
	}
	return "", nil
}

// Declaration returns the CREATE TABLE that the engine's catalog holds.
func (e *Executor) Declaration(ctx context.Context, table string) (string, error) {
	if err := e.connect(ctx); err != nil {
		return "", err
	}
	query := "SHOW CREATE TABLE " + e.spelt(table)
	rows, err := e.main.Query(ctx, query)
	if err != nil {
		return "", e.failed(query, err)
	}
	return text(rows, 0, 0), nil
}

// samePlace overlooks the scheme, since s3: and s3a: name one place, and the escapes that only some catalogs add.
func samePlace(a, b string) bool {
	spellings := func(location string) []string {
		if _, rest, found := strings.Cut(location, ":/"); found {
			location = rest
		}
		all := []string{"/" + strings.Trim(location, "/")}
		if plain, err := url.PathUnescape(all[0]); err == nil {
			all = append(all, plain)
		}
		if real, err := filepath.EvalSymlinks(all[len(all)-1]); err == nil {
			all = append(all, real)
		}
		return all
	}
	others := spellings(b)
	return slices.ContainsFunc(spellings(a), func(one string) bool { return slices.Contains(others, one) })
}
