// Package declared is the lineage that people write down: consumers.yaml, and the consumers that a
// contract names. People mistype, so a name that is nearly right counts as a possible use.
package declared

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"lakeplan/internal/clash"
	"lakeplan/internal/fieldpath"
	"lakeplan/internal/input"
	"lakeplan/internal/tablename"
	"lakeplan/lakeschema"
	"lakeplan/lineage"
	"lakeplan/lineage/internal/gather"
)

// New returns a source that reads consumers files, and reports the targets' contracts too.
func New() gather.Source { return &source{} }

type source struct{ roots []*root }

// root is the files under one lineage path.
type root struct {
	path  string
	files []*consumersFile
}

var (
	topKey   = input.Pattern(`(?im)(^|\A\s*\{\s*)["']?consumer(s["']?\s*:|["']?\s*:\s*[-\[])`) // "consumer:" over a map is Kafka's
	usesKey  = input.Pattern(`(?m)(^|[\s{,])(reads|writes)\s*:`)
	otherKey = input.Pattern(`(?m)^(apiVersion|spec|models|sources|exposures|tables):`)
)

// holdsConsumers errs towards yes: a file with a misspelt key must be an error, and not be passed over.
func holdsConsumers(f *gather.File) bool {
	named := strings.HasPrefix(strings.ToLower(filepath.Base(f.Path)), "consumers.")
	switch f.Ext {
	case ".yaml", ".yml":
		return topKey().MatchString(f.Head) || (named || usesKey().MatchString(f.Head)) && !otherKey().MatchString(f.Head)
	case ".json", ".txt", "":
		return topKey().MatchString(f.Head)
	}
	return f.Path == f.Root && f.Ext != ".sql" && topKey().MatchString(f.Head)
}

func (s *source) Read(f *gather.File) (bool, error) {
	if !holdsConsumers(f) {
		return false, nil
	}
	text, err := f.Document()
	if err != nil {
		return true, err
	}
	file, err := parse(f.Path, []byte(text))
	if err != nil {
		return true, err
	}
	if len(s.roots) == 0 || s.roots[len(s.roots)-1].path != f.Root {
		s.roots = append(s.roots, &root{path: f.Root})
	}
	last := s.roots[len(s.roots)-1]
	last.files = append(last.files, file)
	return true, nil
}

func (s *source) Report(_ context.Context, targets *gather.Targets) error {
	for _, m := range targets.All() {
		reportContract(m)
	}
	for _, root := range s.roots {
		r := reporter{targets: targets, covered: map[int]bool{}, slips: map[string][]gather.Match{}}
		evidence := lineage.Evidence{Source: root.path, Kind: "consumers", Files: len(root.files)}
		for _, file := range root.files {
			evidence.Understood += len(file.Consumers)
			for _, c := range file.Consumers {
				r.consumer(file, c)
			}
		}
		for _, m := range targets.All() {
			evidence.Covers = r.covered[m.Index]
			m.Usage.Evidence = append(m.Usage.Evidence, evidence)
		}
	}
	return nil
}

func reportContract(m gather.Match) {
	contract := m.Target.Contract
	if contract == nil || len(contract.Consumers) == 0 {
		return
	}
	for _, c := range contract.Consumers {
		use := lineage.Use{Consumer: c.Name, Owner: c.Owner, Access: lineage.Reads, Streaming: c.Streaming, Pos: c.Pos}
		if len(c.Reads) == 0 {
			add(m, use)
		}
		for _, use.Path = range c.Reads {
			add(m, use)
		}
	}
	m.Usage.Evidence = append(m.Usage.Evidence, lineage.Evidence{
		Source: contract.Consumers[0].Pos.File, Kind: "contract", Covers: true, Files: 1, Understood: len(contract.Consumers),
	})
}

func add(m gather.Match, use lineage.Use) {
	switch {
	case len(use.Path) > 0:
		m.AddNamed(use, input.Suggest)
	case use.Positional:
		use.Star = true
		m.Add(use)
	default:
		use.Reason = fmt.Sprintf("%s the table, and does not say which fields", use.Access)
		use.Access, use.Star = lineage.Possible, true
		m.Add(use)
	}
}

type reporter struct {
	targets *gather.Targets
	covered map[int]bool
	slips   map[string][]gather.Match
}

func (r *reporter) consumer(file *consumersFile, c consumerEntry) {
	use := lineage.Use{Consumer: c.Name, Owner: c.Owner, Streaming: c.Streaming, Pos: c.Pos}
	if len(c.Reads)+len(c.Writes) == 0 {
		use.Access, use.Reason = lineage.Possible, "does not say which tables it uses"
		for _, m := range r.targets.All() {
			m.Add(use)
		}
		return
	}
	use.Access = lineage.Reads
	for _, table := range c.Reads {
		r.table(file, table, use)
	}
	// Only a stream's reads are upset by a backfill.
	use.Access, use.Positional, use.Streaming = lineage.Writes, c.Positional, false
	for _, table := range c.Writes {
		r.table(file, table, use)
	}
}

func (r *reporter) table(file *consumersFile, table tableEntry, use lineage.Use) {
	matches := r.match(table.Name)
	for _, m := range matches {
		if use.Access == lineage.Reads && m.Covers() && table.Name != anyTable {
			r.covered[m.Index] = true
		}
		for _, field := range table.Fields {
			use.Path, use.Pos = field.Path, field.Pos
			add(m, use)
		}
	}
	confirms := func(name string) bool { return tablename.Split(name).Equal(tablename.Split(table.Name)) }
	if len(matches) > 0 || slices.ContainsFunc(file.OtherTables, confirms) {
		return
	}
	for _, m := range r.slipsFor(table.Name) {
		slip := use
		slip.Access = lineage.Possible
		slip.Reason = fmt.Sprintf("%s %s; did you mean %s? If not, list it under other_tables", use.Access, table.Name, m.Target.Name)
		for _, field := range table.Fields {
			slip.Path, _ = fieldpath.Resolve(m.Target.Fields, field.Path)
			slip.Pos = field.Pos
			m.Add(slip)
		}
	}
}

func (r *reporter) match(name string) []gather.Match {
	switch {
	case name == anyTable:
		return r.targets.All()
	case isLocation(name):
		return r.targets.ByLocation(name)
	case strings.Contains(name, `\`): // a path of Windows, or an odd name
		if matches := r.targets.ByLocation(name); matches != nil {
			return matches
		}
	}
	return r.targets.ByName(tablename.Split(name))
}

// slipsFor returns the targets of which a name that fits none may be a misspelling.
func (r *reporter) slipsFor(name string) []gather.Match {
	matches, done := r.slips[name]
	if done {
		return matches
	}
	typed := tablename.Split(name)
	for _, m := range r.targets.All() {
		slip := func(known string) bool { return isSlip(typed, tablename.Split(known)) }
		if slip(m.Target.Name) || slices.ContainsFunc(m.Target.Aliases, slip) || namesField(typed, m.Target) {
			matches = append(matches, m)
		}
	}
	r.slips[name] = matches
	return matches
}

// namesField reports whether a field stands where a table belongs: address.zip, or orders.address.zip.
func namesField(typed lakeschema.Path, t *lineage.Target) bool {
	table := tablename.Split(t.Name).Last()
	for i := range typed {
		if i == 0 || lakeschema.SameName(typed[i-1], table) {
			if _, rest := fieldpath.Resolve(t.Fields, typed[i:]); len(rest) == 0 {
				return true
			}
		}
	}
	return false
}

// isSlip reports whether typed is nearly known, has another mark for its dot, or runs on into a field.
func isSlip(typed, known lakeschema.Path) bool {
	known = known[max(len(known)-2, 0):]
	if len(known) == 0 {
		return false
	}
	for i := 0; i+len(known) < len(typed); i++ {
		if len(known) == 2 && typed[i:].Within(known) {
			return true
		}
	}
	if len(typed) == 1 && near(typed[0], strings.Join(known, "")) {
		return true
	}
	for i := 1; i <= min(len(typed), len(known)); i++ {
		if !near(typed[len(typed)-i], known[len(known)-i]) {
			return false
		}
	}
	return len(typed) > 0
}

// near takes names that differ only in their digits, as sales_2025 and sales_2026, for two names.
func near(a, b string) bool {
	if clash.Look(a) == clash.Look(b) {
		return true
	}
	letters := func(r rune) rune {
		if unicode.IsDigit(r) {
			return -1
		}
		return r
	}
	numbered := strings.ContainsFunc(a, unicode.IsDigit) && strings.ContainsFunc(b, unicode.IsDigit)
	if numbered && lakeschema.SameName(strings.Map(letters, a), strings.Map(letters, b)) {
		return false
	}
	return input.Suggest(a, []string{b}) != ""
}
