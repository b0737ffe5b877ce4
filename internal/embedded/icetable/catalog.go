package icetable

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"strings"

	"github.com/apache/iceberg-go/catalog"
	"github.com/apache/iceberg-go/catalog/rest"
	icebergio "github.com/apache/iceberg-go/io"
	"github.com/apache/iceberg-go/table"
	"github.com/aws/smithy-go"

	"lakeplan/internal/embedded/storage"
	"lakeplan/internal/lakepath"
)

// InCatalog is the Home of a table that a catalog names.
type InCatalog struct {
	Catalog catalog.Catalog
	Name    table.Identifier
	// Redact takes secrets out of the catalog's errors.
	Redact func(error) error
}

// Load implements Home.
func (h InCatalog) Load(ctx context.Context) (*State, error) {
	t, err := h.Catalog.LoadTable(ctx, h.Name)
	if err != nil {
		return nil, h.Redact(err)
	}
	// The files keep their context, and must outlive it to be cleaned up.
	files := storage.New(func(string) (icebergio.IO, error) {
		remote, err := t.FS(context.WithoutCancel(ctx))
		if err != nil {
			return nil, h.Redact(err)
		}
		return remote, nil
	})
	readOnly := h.canWriteTo(cmp.Or(t.Properties()[table.WriteMetadataPathKey], t.Location()))
	return &State{Meta: t.Metadata(), File: t.MetadataLocation(), Files: files, ReadOnly: readOnly}, nil
}

// canWriteTo refuses a local folder whose name changes in a URL. iceberg-go names a new metadata file
// by such a URL, so the catalog would point other clients at a file that is not there, or outside the
// table. A REST server writes the file itself, and the Hadoop catalog keeps no pointer.
func (h InCatalog) canWriteTo(folder string) error {
	if kind := h.Catalog.CatalogType(); kind == catalog.REST || kind == catalog.Hadoop || lakepath.Remote(folder) {
		return nil
	}
	if u, err := url.Parse(folder); err == nil && u.Opaque == "" && !strings.ContainsAny(u.JoinPath("metadata").String(), "%?#") {
		return nil
	}
	return refuse("keep the table in a folder without such characters, or run the plan on Spark or Trino",
		"cannot commit to %s through this catalog: a space, accent, backslash or the like in that path would be escaped, and other clients would not find the commit", folder)
}

// Commit implements Home.
func (h InCatalog) Commit(ctx context.Context, _ *State, requirements []table.Requirement, updates []table.Update) error {
	_, _, err := h.Catalog.CommitTable(ctx, h.Name, requirements, updates)
	return h.outcome(err)
}

// outcome takes an error for a definite no only if it is known to be one.
func (h InCatalog) outcome(err error) error {
	switch {
	case err == nil:
		return nil
	// Only the REST catalog marks a failed requirement as ErrCommitFailed.
	case errors.Is(err, table.ErrCommitFailed), errors.Is(err, catalog.ErrTableAlreadyExists),
		strings.Contains(strings.ToLower(err.Error()), "requirement failed"):
		return fmt.Errorf("%w (%w)", ErrBeaten, h.Redact(err))
	case denied(err):
		return fmt.Errorf("%w: %w", errDenied, h.Redact(err))
	case errors.Is(err, catalog.ErrNoSuchNamespace):
		return refuse("create the namespace first", "cannot create %s: %v", strings.Join(h.Name, "."), h.Redact(err))
	}
	return fmt.Errorf("%w (%w)", ErrInDoubt, h.Redact(err))
}

// denied reports whether a catalog has said that it will not take a commit, however often it is asked.
func denied(err error) bool {
	if glue, ok := errors.AsType[smithy.APIError](err); ok {
		return glue.ErrorCode() == "AccessDeniedException"
	}
	return errors.Is(err, rest.ErrForbidden) || errors.Is(err, rest.ErrUnauthorized) || errors.Is(err, fs.ErrPermission)
}

// CanCreate implements Home.
func (h InCatalog) CanCreate(ctx context.Context, d Definition) error {
	if folder := cmp.Or(d.properties[table.WriteMetadataPathKey], d.location); folder != "" {
		return h.canWriteTo(folder)
	}
	if kind := h.Catalog.CatalogType(); kind != catalog.SQL && kind != catalog.Hive {
		return nil
	}
	namespace, name := catalog.NamespaceFromIdent(h.Name), catalog.TableNameFromIdent(h.Name)
	properties, _ := h.Catalog.LoadNamespaceProperties(ctx, namespace) // Create reports a failure
	if parent := properties["location"]; parent != "" {
		return h.canWriteTo(parent + "/" + name)
	}
	if c, ok := h.Catalog.(interface{ Warehouse() string }); ok && c.Warehouse() != "" {
		return h.canWriteTo(c.Warehouse() + "/" + strings.Join(namespace, ".") + ".db/" + name)
	}
	return nil
}

// Create implements Home.
func (h InCatalog) Create(ctx context.Context, d Definition) error {
	options := []catalog.CreateTableOpt{
		catalog.WithPartitionSpec(&d.spec), catalog.WithSortOrder(d.order), catalog.WithProperties(d.properties),
	}
	if d.location != "" {
		options = append(options, catalog.WithLocation(d.location))
	}
	_, err := h.Catalog.CreateTable(ctx, h.Name, d.schema, options...)
	return h.outcome(err)
}
