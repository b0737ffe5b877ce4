// Package sqluse resolves SQL against tables' schemas, and tells which nested fields it uses.
//
// Each script is resolved on its own, in parallel, with stored views taken as tables whose schema
// is not known. A second pass joins the scripts by the names of the datasets that they define and
// read. What cannot be parsed or resolved becomes a possible use of every table that it may touch.
package sqluse

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/internal/gather"
)

// Script is the SQL of one consumer: a file, a model, a view or a logged query.
type Script struct {
	Consumer, Owner string
	// Origin is the source under which the script is counted.
	Origin *Origin
	// Locate turns the origin of an offset in one of the texts into a position.
	Locate func(offset int) lakeschema.Position

	// Parts run in order in one session, and share USE and temporary views.
	Parts []Text
	// Opaque is what is not understood. Every table that it names is possibly used.
	Opaque []Opaque
	// Dialect is an engine's name. If it is not Stated, it is only the first guess.
	Dialect string
	Stated  bool
	// Catalog and Schema complete the names that lack them.
	Catalog string
	Schema  lakeschema.Path
	// Ref spells the table of dbt's ref or source, or returns "". It may be nil.
	Ref func(function string, args []string) string

	// Defines is the dataset that holds the result of the script's queries. View says that it is a view.
	Defines lakeschema.Path
	View    bool
	// Columns rename those of the result, unless it has a star.
	Columns []string
	// RowsOnly says that the rows of the result are counted, and its columns not read.
	RowsOnly bool
	// Depends are datasets that the script is known to read, whether or not its SQL shows it.
	Depends []lakeschema.Path
	// Exposure marks a dashboard or the like, which has only Depends.
	Exposure bool
	// Macros marks definitions, whose callers name the tables that stand as placeholders here.
	Macros    bool
	Streaming bool
	// Logged marks a query that ran at Time. A consumer's repeated uses are reported once.
	Logged bool
	Time   time.Time
}

// Opaque is text that may name tables, and why it is not resolved.
type Opaque struct {
	Text   Text
	Reason string
	// Program says that Text is a whole program, in which any word may be a table's name.
	Program bool
	// FieldsOf, if set, are tables or patterns. Text, which may not be empty, is then searched for the names of their fields.
	FieldsOf []lakeschema.Path
	// FieldsOfQueried does the same for the tables that the script's SQL reads.
	FieldsOfQueried bool
}

// Origin is one lineage source, with the counts for its evidence.
type Origin struct {
	// Files is for the caller to count.
	Files    int
	evidence lineage.Evidence
	order    int
}

// Set gathers the scripts of all sources, so that a view in one is known to a query in another.
// As the last of the sources, it takes no file and reports for them all.
type Set struct {
	opts      gather.Options
	translate Translator
	scripts   []*Script
	origins   []*Origin
	byName    map[[2]string]*Origin
	consumers map[string]bool
}

// Translator respells one statement of MySQL's dialect as Spark SQL.
type Translator interface {
	// Split cuts a script into statements.
	Split(script Text) []Text
	Translate(statement Text) (Text, error)
}

// NewSet returns an empty set.
func NewSet(opts gather.Options, mysql Translator) *Set {
	return &Set{opts: opts, translate: mysql, byName: map[[2]string]*Origin{}, consumers: map[string]bool{}}
}

// Origin returns the source with this name and kind.
func (s *Set) Origin(source, kind string) *Origin {
	key := [2]string{source, kind}
	if s.byName[key] == nil {
		s.byName[key] = &Origin{evidence: lineage.Evidence{Source: source, Kind: kind}, order: len(s.origins)}
		s.origins = append(s.origins, s.byName[key])
	}
	return s.byName[key]
}

// Add queues a script.
func (s *Set) Add(script *Script) {
	if script.Dialect == "" {
		script.Dialect = s.opts.Dialect
	}
	s.scripts = append(s.scripts, script)
}

// Read takes no file.
func (s *Set) Read(*gather.File) (bool, error) { return false, nil }

// Report resolves the scripts, and adds their uses and evidence to the targets.
func (s *Set) Report(ctx context.Context, targets *gather.Targets) error {
	// Nearly all that is allocated here is short-lived. Room that is never touched, and so takes no
	// memory itself, makes the collector run less often.
	defer runtime.KeepAlive(make([]byte, min(len(s.scripts)<<12, 48<<20)))
	tables := newCatalog(targets)
	sessions := make([]*session, len(s.scripts))
	if err := inParallel(ctx, len(sessions), func(i int) { sessions[i] = runScript(s.scripts[i], tables, s.translate) }); err != nil {
		return err
	}
	if len(targets.All()) > 1 {
		informed := tables.informed(sessions)
		again := toRepeat(informed, sessions)
		if err := inParallel(ctx, len(again), func(n int) { sessions[again[n]] = runScript(s.scripts[again[n]], informed, s.translate) }); err != nil {
			return err
		}
	}
	newReport(s, tables, sessions).write()
	return nil
}

func inParallel(ctx context.Context, count int, do func(i int)) error {
	var (
		next    atomic.Int64
		workers sync.WaitGroup
	)
	for range min(runtime.GOMAXPROCS(0), count) {
		workers.Go(func() {
			for i := int(next.Add(1)) - 1; i < count && ctx.Err() == nil; i = int(next.Add(1)) - 1 {
				do(i)
			}
		})
	}
	workers.Wait()
	return ctx.Err()
}
