package planner

import (
	"cmp"
	"fmt"
	"slices"

	"lakeplan/internal/expr"
	"lakeplan/lakeschema"
)

// failure is a step that the engine turns down on the table that the steps before it leave.
type failure struct {
	// path is the field to refuse. It is empty for the partitioning and for a rewrite.
	path  lakeschema.Path
	table *lakeschema.Table
	op    lakeschema.Op
	why   error
}

func (f *failure) Error() string { return fmt.Sprintf("%s %s: %v", f.op.Kind, f.path, f.why) }

func (f *failure) same(other *failure) bool {
	return f.path.Equal(other.path) && f.op.Kind == other.op.Kind
}

// builder turns work into phases, simulating each step on the table that the last one left.
type builder struct {
	*planning
	now *lakeschema.Table
	// renames are those that have run, by which present paths are followed.
	renames []lakeschema.Op
}

func (p *planning) build() ([]Phase, *lakeschema.Table, error) {
	b := &builder{planning: p}
	if len(p.features) > 0 {
		b.now = p.Current
	} else if p.Current != nil {
		b.now = p.table
	}
	var phases []Phase
	for _, batch := range p.batches() {
		phase, err := b.phase(batch)
		if err != nil {
			return nil, nil, err
		}
		if len(phase.Steps) > 0 {
			phases = append(phases, phase)
		}
	}
	return phases, b.now, nil
}

// planned is an action and the work that it comes from.
type planned struct {
	action
	works []*work
	// inverse takes the action back, once it has run. It is nil if nothing does.
	inverse *lakeschema.Op
}

func (b *builder) phase(batch []*work) (Phase, error) {
	phase := Phase{Name: batch[0].phase, Start: b.now}
	followed := *b
	var taken []planned
	var notes []string
	busy := map[*work]bool{}
	for _, a := range b.merged(batch) {
		before := b.now
		step, err := b.step(a.action)
		switch {
		case err != nil && !a.optional:
			return phase, err
		case err != nil && a.otherwise != "":
			notes = append(notes, a.otherwise)
		case step != nil:
			a.inverse = b.inverse(step, before)
			phase.Steps, taken = append(phase.Steps, *step), append(taken, a)
			for _, w := range a.works {
				busy[w] = true
			}
		}
	}
	var watched []lakeschema.Path
	reasons, noted := map[Reason]bool{}, map[string]bool{}
	for _, w := range batch {
		if !busy[w] {
			continue
		}
		phase.Gate.Reasons = appendUnseen(phase.Gate.Reasons, reasons, w.gate)
		phase.Notes = appendUnseen(phase.Notes, noted, w.notes)
		for _, c := range w.conditions {
			phase.Guard.Conditions = addCondition(phase.Guard.Conditions, followed.condition(c))
		}
		for _, path := range w.watched {
			watched = append(watched, followed.follow(path))
		}
	}
	phase.Notes = appendUnseen(phase.Notes, noted, notes)
	if phase.End = b.now; phase.Start != nil {
		phase.Guard.Columns = guardedColumns(phase.Start, phase.Steps, phase.Guard.Conditions, watched)
	}
	for _, c := range phase.Guard.Conditions { // each reads what a verify would
		b.warnOfEngine(phase.Start, lakeschema.Op{Kind: lakeschema.OpVerify, Table: c.Table, Conversions: c.Conversions})
	}
	b.undo(&phase, taken)
	return phase, nil
}

func appendUnseen[T comparable](list []T, seen map[T]bool, items []T) []T {
	for _, item := range items {
		if !seen[item] {
			seen[item], list = true, append(list, item)
		}
	}
	return list
}

// merged returns a batch's actions in order. Those that read or write rows are joined, so that the
// table is scanned once for all of them.
func (b *builder) merged(batch []*work) []planned {
	var all []planned
	type key struct {
		rank rank
		kind lakeschema.OpKind
	}
	at := map[key]int{}
	for _, w := range batch {
		for _, a := range w.actions {
			k := key{a.rank, a.op.Kind}
			if i, ok := at[k]; ok && len(a.op.Conversions) > 0 {
				all[i].op.Conversions = slices.Concat(all[i].op.Conversions, a.op.Conversions)
				all[i].works = append(all[i].works, w)
				continue
			}
			at[k], all = len(all), append(all, planned{action: a, works: []*work{w}})
		}
	}
	slices.SortStableFunc(all, func(a, b planned) int { return cmp.Compare(a.rank, b.rank) })
	if b.now != nil && b.now.Can.PlainFiles {
		return b.redeclared(all)
	}
	return all
}

// step carries an action out on the simulated table. It returns nil if there is nothing to do.
func (b *builder) step(a action) (*Step, error) {
	op := b.followOp(a)
	if a.late != nil {
		op = a.late(b.now, op)
	}
	if b.now != nil && needless(b.now, op) {
		return nil, nil
	}
	fitted, err := b.Engine.Fit(b.now, op)
	var next *lakeschema.Table
	if err == nil {
		next, err = lakeschema.Simulate(b.now, fitted)
	}
	if err != nil {
		return nil, &failure{a.node.path(), b.now, op, err}
	}
	b.warnOfEngine(b.now, fitted)
	step := &Step{Op: fitted, Summary: cmp.Or(a.summary, summary(b.now, fitted)), Cost: cost(b.now, fitted)}
	if b.now = next; fitted.Kind == lakeschema.OpRename {
		b.renames = append(b.renames, fitted)
	}
	return step, nil
}

func needless(t *lakeschema.Table, op lakeschema.Op) bool {
	switch op.Kind {
	case lakeschema.OpMove:
		return t.Field(op.Path) != nil && (lakeschema.SameName(placeOf(t, op.Path).After, op.Place.After) || followsButForFolders(t, op))
	case lakeschema.OpIdentify:
		return len(t.Identifiers)+len(op.Identifiers) == 0
	}
	return false
}

// followsButForFolders reports whether only partition columns, which engines list last, lie between a
// column and its place. Hudi adds a column before them or after them, depending on schema-on-read.
func followsButForFolders(t *lakeschema.Table, op lakeschema.Op) bool {
	if !t.Can.PartitionsLast || len(op.Path) > 1 {
		return false
	}
	listed := slices.DeleteFunc(slices.Clone(t.Fields), func(f lakeschema.Field) bool {
		return slices.ContainsFunc(t.Partition, func(p lakeschema.PartitionField) bool { return p.Source.Equal(lakeschema.Path{f.Name}) })
	})
	at := lakeschema.Index(listed, op.Path[0])
	return at > 0 && lakeschema.SameName(listed[at-1].Name, op.Place.After)
}

func placeOf(t *lakeschema.Table, path lakeschema.Path) *lakeschema.Place {
	siblings := t.Fields
	if len(path) > 1 {
		siblings = t.Field(path.Parent()).Type.Fields
	}
	if i := lakeschema.Index(siblings, path.Last()); i > 0 {
		return &lakeschema.Place{After: siblings[i-1].Name}
	}
	return &lakeschema.Place{}
}

// follow returns where the field that is now at path stands after the steps so far, spelt as the
// engine has named it.
func (b *builder) follow(path lakeschema.Path) lakeschema.Path {
	for _, rename := range b.renames {
		path = path.Renamed(rename.Path, rename.Name)
	}
	if b.now == nil {
		return path
	}
	path, fields := slices.Clone(path), b.now.Fields
	for i, name := range path {
		at := lakeschema.Index(fields, name)
		if at < 0 {
			break
		}
		path[i], fields = fields[at].Name, fields[at].Type.Fields
	}
	return path
}

func (b *builder) followOp(a action) lakeschema.Op {
	op := a.op
	if op.Place != nil && op.Place.After != "" && !a.afterNew {
		op.Place = &lakeschema.Place{After: b.follow(op.Path.Parent().Child(op.Place.After)).Last()}
	}
	if op.Kind == lakeschema.OpAdd {
		op.Path = b.follow(op.Path.Parent()).Child(op.Path.Last())
	} else {
		op.Path = b.follow(op.Path)
	}
	op.Partition = slices.Clone(op.Partition)
	for i := range op.Partition {
		op.Partition[i].Source = b.follow(op.Partition[i].Source)
	}
	if op.Table == nil {
		op.Conversions = b.conversions(op.Conversions)
	}
	return op
}

func (b *builder) conversions(conversions []lakeschema.Conversion) []lakeschema.Conversion {
	conversions = slices.Clone(conversions)
	for i := range conversions {
		c := &conversions[i]
		c.From, c.To, c.Value = b.follow(c.From), b.follow(c.To), expr.Rebase(c.Value, b.follow)
	}
	return conversions
}

func (b *builder) condition(c lakeschema.Condition) lakeschema.Condition {
	if c.Table == nil {
		c.Conversions = b.conversions(c.Conversions)
	}
	return c
}

// addCondition joins conditions of one kind, so that one scan checks them.
func addCondition(conditions []lakeschema.Condition, c lakeschema.Condition) []lakeschema.Condition {
	for i := range conditions {
		if other := &conditions[i]; other.Kind == c.Kind && other.Branch == c.Branch && other.Table == c.Table {
			other.Conversions = slices.Concat(other.Conversions, c.Conversions)
			return conditions
		}
	}
	return append(conditions, c)
}

// guardedColumns returns every top-level name that the steps depend on or bring about.
func guardedColumns(start *lakeschema.Table, steps []Step, conditions []lakeschema.Condition, paths []lakeschema.Path) []string {
	var conversions []lakeschema.Conversion
	for _, c := range conditions {
		conversions = append(conversions, c.Conversions...)
	}
	for _, step := range steps {
		op := step.Op
		paths, conversions = append(paths, op.Path), append(conversions, op.Conversions...)
		if op.Kind == lakeschema.OpRename {
			paths = append(paths, op.Path.Renamed(op.Path, op.Name))
		}
		for _, f := range op.Partition {
			paths = append(paths, f.Source)
		}
		if op.Table != nil {
			for _, f := range slices.Concat(start.Fields, op.Table.Fields) {
				paths = append(paths, lakeschema.Path{f.Name})
			}
		}
	}
	for _, c := range conversions {
		paths = append(append(paths, c.From, c.To), c.Value.Refs()...)
	}
	var columns []string
	seen := map[string]bool{}
	for _, path := range paths {
		if len(path) > 0 && !seen[lakeschema.FoldName(path[0])] {
			seen[lakeschema.FoldName(path[0])], columns = true, append(columns, path[0])
		}
	}
	return columns
}
