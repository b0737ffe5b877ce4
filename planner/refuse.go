package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"lakeplan/lakeschema"
)

// refuse stops every change at and beneath n.
func (p *planning) refuse(n *node, rule, message, fix string) {
	n.refused = true
	p.report(n, rule, message, fix)
}

// refuseForEngine refuses what the engine cannot do, and names one that can.
func (p *planning) refuseForEngine(n *node, table *lakeschema.Table, op lakeschema.Op, why error) {
	fix := "No engine that lakeplan knows can do this; change the desired schema."
	if other := p.alternative(table, op); other != "" {
		fix = "Plan with --engine " + other + ", which can."
	} else if op.Kind == lakeschema.OpRepartition && !table.Can.PartitionsEvolve && !table.Can.PlainFiles {
		fix = "Keep the partitioning, or create a new table with the desired one, copy the rows, and move readers and writers to it."
	}
	p.refuse(n, "engine-cannot", fmt.Sprintf("cannot change %s: %v", n.subject(), why), fix)
}

// refuseFailed refuses the changes at which earlier attempts stopped.
func (p *planning) refuseFailed() {
	for _, f := range p.failures {
		if f.op.Kind == lakeschema.OpRepartition {
			continue // settle sees to it
		}
		for n := range p.root.all() {
			if !n.blocked() && (len(f.path) == 0 && n.rebuilt || len(f.path) > 0 && n.path().Equal(f.path)) {
				p.refuseForEngine(n, f.table, f.op, f.why)
			}
		}
	}
}

// partitioningFailure returns what stopped an earlier attempt to change the partitioning, or nil.
func (p *planning) partitioningFailure() *failure {
	if i := slices.IndexFunc(p.failures, func(f *failure) bool { return len(f.path) == 0 }); i >= 0 {
		return p.failures[i]
	}
	return nil
}

// alternative returns another engine that can carry out op, or "".
func (p *planning) alternative(table *lakeschema.Table, op lakeschema.Op) string {
	for _, other := range p.Alternatives {
		if other.String() != p.Engine.String() && other.TestedOn(cmp.Or(table, op.Table)) {
			if _, err := p.limited(other).Fit(table, op); err == nil {
				return other.String()
			}
		}
	}
	return ""
}

// refuseUnclear refuses what is ambiguous or cannot be stored, whichever route it would take.
func (p *planning) refuseUnclear() {
	if i := slices.IndexFunc(p.table.Findings, func(f lakeschema.Finding) bool { return f.Severity == lakeschema.Error }); i >= 0 && len(p.changes) > 0 {
		p.refuse(p.root, "table-unsound", "no change is planned while the table has an error ("+p.table.Findings[i].Rule+")",
			"Mend that first: a plan built on a doubtful schema could lose values.")
		return
	}
	for n := range p.root.all() {
		if len(n.children) > 0 {
			p.refuseLookalikes(n)
			p.refuseAmbiguous(n)
			p.refuseCaseTwins(n)
			p.refuseTakenNames(n)
		}
		if n.change(Add) != nil || n.change(Retype) != nil {
			p.refuseUnstorable(n)
		}
		if n.change(Add) != nil || n.renamed() && n.shadow == nil {
			p.refuseReusedName(n)
			p.refuseReservedName(n, n.wanted(), n.have)
		}
		p.refuseDeleteFlag(n)
		p.refuseIgnoredIntent(n)
	}
	p.refuseDottedClashes()
}

// refuseAmbiguous refuses a drop beside an add that could be the same field under a new name.
func (p *planning) refuseAmbiguous(parent *node) {
	explained := parent.nearest(func(n *node) bool { return n.convert != nil && n.convert.Using.Given() }) != nil
	if explained || p.sameOrigin() || parent.blocked() {
		return
	}
	var adds []*node
	for _, n := range parent.children {
		if n.have == nil && !n.refused {
			adds = append(adds, n)
		}
	}
	for _, gone := range parent.children {
		if gone.change(Drop) == nil || gone.retire != nil || gone.refused {
			continue
		}
		var names []string
		choices := []string{"Say which it is, with one of these intents."}
		for _, add := range adds {
			if !p.couldBecome(gone.have.Type, add.want.Type) {
				continue
			}
			add.refused = true
			if names = append(names, lakeschema.Path{add.name}.String()); len(names) <= maxChoices {
				choices = append(choices, "The same field under a new name, with its values:",
					"  "+newIntent(lakeschema.Rename, gone.path()).with("to", add.name).String())
			}
		}
		if len(names) > 0 {
			choices = append(choices, "Unrelated fields; the old values go:", "  "+p.retireLine(gone).String())
			p.refuse(gone, "rename-ambiguous", fmt.Sprintf("%s goes and %s comes with a type that fits: "+
				"this is either a rename, or a drop and an add", gone.path(), some(names, "or")), strings.Join(choices, "\n"))
		}
	}
}

const maxChoices = 3

// couldBecome reports whether have is want, apart from widenings at any depth.
func (p *planning) couldBecome(have, want lakeschema.Type) bool {
	if !have.Nested() && !want.Nested() {
		return p.spelt(have, want) || p.table.Can.Widens(have, p.stored(want))
	}
	if have.Kind != want.Kind || len(have.Fields) != len(want.Fields) {
		return false
	}
	return !slices.ContainsFunc(have.Fields, func(f lakeschema.Field) bool {
		i := lakeschema.Index(want.Fields, f.Name)
		return i < 0 || !p.couldBecome(f.Type, want.Fields[i].Type)
	})
}

func (p *planning) refuseUnstorable(n *node) {
	for path, f := range lakeschema.Walk([]lakeschema.Field{*n.want}) {
		at := n.wanted().Child(path[1:]...)
		if f.Type.Kind == lakeschema.Struct && len(f.Type.Fields) == 0 {
			p.refuse(n, "type-unsupported", fmt.Sprintf("%s is a struct with no fields, which data files cannot hold", at),
				"Give it a field, or remove it.")
		} else if !f.Type.Nested() {
			if _, err := p.table.Can.Store(f.Type); err != nil {
				p.refuse(n, "type-unsupported", fmt.Sprintf("%s cannot be %s: %v", at, f.Type, err), "Choose a type that this table can store.")
			}
		}
	}
}

// refuseIgnoredIntent refuses an expression for n that one for a field around it would override.
func (p *planning) refuseIgnoredIntent(n *node) {
	converts := func(n *node) bool { return n.convert != nil && n.convert.Using.Given() }
	if !converts(n) && !n.filling {
		return
	}
	if outer := n.parent.nearest(converts); outer != nil {
		p.refuse(outer, "intent-conflict", fmt.Sprintf("the `using` for %s gives all of it a value, so the one for %s would be ignored", outer.path(), n.path()),
			fmt.Sprintf("Write both into the intent for %s.", outer.path()))
	}
}

// refuseAnchored refuses to remove or replace a field that the table's own metadata needs.
func (p *planning) refuseAnchored() {
	for n := range p.root.all() {
		if n.blocked() || n.have == nil || n.parent == nil {
			continue
		}
		if n.change(Relax) != nil && slices.ContainsFunc(p.table.Identifiers, func(id lakeschema.Path) bool { return id.Within(n.live()) }) {
			p.refuse(n, "identifier-field", n.path().String()+" identifies rows, and so must stay required",
				"Keep it NOT NULL, or change the table's identifier fields first.")
		}
		if n.change(Drop) == nil && !n.rebuilt || n.parent.owner() != nil || p.table.Can.PlainFiles {
			continue
		}
		for path, f := range lakeschema.Walk([]lakeschema.Field{*n.have}) {
			p.refuseIfAnchor(n, n.parent.live().Child(path...), f.ID)
		}
	}
}

func (p *planning) refuseIfAnchor(n *node, path lakeschema.Path, id int) {
	const keep = "Keep the field in the desired schema, make it optional and stop writing it; or move the rows to a new table."
	switch {
	case n.refused:
	case slices.ContainsFunc(p.table.Partition, func(f lakeschema.PartitionField) bool { return f.Source.Equal(path) }):
		p.refuse(n, "partition-source", fmt.Sprintf("cannot drop or replace %s: the table is partitioned by %s", n.path(), path), keep)
	case id != 0 && slices.Contains(p.table.History.OldPartitionSources, id):
		p.refuse(n, "partition-source", fmt.Sprintf("cannot drop or replace %s: an earlier partitioning used %s, "+
			"and engines fail to read a table once such a field is gone", n.path(), path), keep)
	case id != 0 && slices.Contains(p.table.History.OldSortSources, id) && !slices.ContainsFunc(p.table.Sort, sortsBy(path)):
		p.report(n, "old-sort-source", fmt.Sprintf("an earlier write order used %s, and some older readers fail to load a table once such a field is gone", path),
			"Try the drop on a copy of the table with each reader first.")
	}
	if n.rebuilt && !n.refused && slices.ContainsFunc(p.table.Identifiers, path.Equal) {
		p.refuse(n, "identifier-field", fmt.Sprintf("cannot replace %s: %s identifies rows, and its replacement could not be made required", n.path(), path),
			"Move upserting writers to another key and change the table's identifier fields first.")
	}
}

func sortsBy(path lakeschema.Path) func(lakeschema.SortField) bool {
	return func(f lakeschema.SortField) bool { return f.Source.Within(path) }
}
