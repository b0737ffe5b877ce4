// Package icetable reads the files of an Iceberg table and commits to it.
//
// It takes metadata, manifests and catalogs from iceberg-go, but none of that library's scans,
// transactions or schema updates: those can bring deleted rows back, and commit schemas that other
// readers cannot load.
package icetable

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table"

	"lakeplan/internal/embedded/storage"
	"lakeplan/internal/execute"
	icebergschema "lakeplan/internal/format/iceberg"
	"lakeplan/lakeschema"
)

// UseEngine is the remedy for what only an engine can do.
const UseEngine = "configure a Spark or Trino connection, or run the plan's SQL there"

// Home is where a table's current metadata is recorded.
type Home interface {
	// Load reads the table as it is now. It fills in all of a State but Table.
	Load(ctx context.Context) (*State, error)
	// Commit applies updates if the requirements hold. Its error wraps ErrBeaten or ErrInDoubt,
	// or else says why nothing was committed.
	Commit(ctx context.Context, base *State, requirements []table.Requirement, updates []table.Update) error
	// CanCreate returns why no table can be created here, or nil.
	CanCreate(ctx context.Context, d Definition) error
	// Create makes the table. Its errors are those of Commit.
	Create(ctx context.Context, d Definition) error
}

var (
	// ErrBeaten says that another writer committed first.
	ErrBeaten = errors.New("another writer committed first")
	// ErrInDoubt says that a commit may or may not have gone through, now or later.
	ErrInDoubt = errors.New("the commit was not confirmed")
	// errDenied says that the catalog does not allow the commit.
	errDenied = errors.New("the catalog refused the commit")
)

// State is a table at one commit.
type State struct {
	Meta table.Metadata
	// File is the location of Meta.
	File  string
	Files storage.Files
	// ReadOnly says why the table cannot be committed to, or is nil.
	ReadOnly error
	// Table is Meta as lakeplan reads it, with its past schemas.
	Table *lakeschema.Table
	// text is that of File, where the Home has it.
	text []byte
}

// Table is a handle on one table. It remembers the manifests and delete files that it has read.
// Only Open may be called concurrently.
type Table struct {
	home      Home
	manifests map[string][]*File
	deletes   deleteCache
}

// New returns the table that lives in home.
func New(home Home) *Table { return &Table{home: home} }

// Load reads the table as it is now.
func (t *Table) Load(ctx context.Context) (*State, error) {
	s, err := t.home.Load(ctx)
	if err != nil {
		return nil, err
	}
	if s.text == nil {
		if s.text, err = json.Marshal(s.Meta); err != nil {
			return nil, err
		}
	}
	if s.Table, err = icebergschema.Parse(s.File, s.text, true); err != nil {
		return nil, err
	}
	if s.encrypted() {
		return nil, refuse(UseEngine, "cannot read an encrypted table")
	}
	for _, schema := range s.Meta.Schemas() {
		if name := roundedDefault(schema); name != "" {
			return nil, refuse(UseEngine, "would round the default of %s, which is beyond 2^53", name)
		}
	}
	return s, nil
}

func (s *State) encrypted() bool {
	for range s.Meta.EncryptionKeys() {
		return true
	}
	return s.Table.Properties["encryption.key-id"] != ""
}

// roundedDefault names a field whose default iceberg-go has passed through a float64.
func roundedDefault(schema *iceberg.Schema) string {
	fields, err := schema.FlatFields()
	if err != nil {
		return ""
	}
	for f := range fields {
		for _, value := range []any{f.InitialDefault, f.WriteDefault} {
			if n, ok := value.(float64); ok && math.Abs(n) >= 1<<53 && f.Type.Equals(iceberg.PrimitiveTypes.Int64) {
				return f.Name
			}
		}
	}
	return ""
}

// Expect loads the table, and fails with execute.ErrChanged unless its definition is as expected.
func (t *Table) Expect(ctx context.Context, expected *lakeschema.Table) (*State, error) {
	s, err := t.Load(ctx)
	if err != nil {
		return nil, err
	}
	return s, s.matches(expected)
}

func (s *State) matches(expected *lakeschema.Table) error {
	if s.Table.Fingerprint() != expected.Fingerprint() {
		return fmt.Errorf("%w: its fields or partitioning are no longer those that were planned for", execute.ErrChanged)
	}
	return nil
}

func refuse(remedy, format string, args ...any) error {
	return &execute.Refusal{Problem: "the embedded executor " + fmt.Sprintf(format, args...), Remedy: remedy}
}

// head returns the snapshot of a branch or tag, or nil if the table has none yet. Empty means main.
func (s *State) head(branch string) (*table.Snapshot, error) {
	if branch == "" || branch == table.MainBranch {
		return s.Meta.CurrentSnapshot(), nil
	}
	if snapshot := s.Meta.SnapshotByName(branch); snapshot != nil {
		return snapshot, nil
	}
	return nil, fmt.Errorf("%w: it has no branch %s any more", execute.ErrChanged, branch)
}

// unmoved requires that the table and its fields stay what they are in s, and the heads of some branches too.
func (s *State) unmoved(branches ...string) []table.Requirement {
	requirements := []table.Requirement{table.AssertCurrentSchemaID(s.Meta.CurrentSchema().ID)}
	if s.Table.UUID != "" {
		requirements = append(requirements, table.AssertTableUUID(s.Meta.TableUUID()))
	}
	for i, branch := range branches {
		if slices.Index(branches, branch) < i {
			continue
		}
		var id *int64
		if snapshot, _ := s.head(branch); snapshot != nil {
			id = &snapshot.SnapshotID
		}
		if branch == "" {
			branch = table.MainBranch
		}
		requirements = append(requirements, table.AssertRefSnapshotID(branch, id))
	}
	return requirements
}
