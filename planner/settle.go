package planner

import (
	"errors"
	"fmt"
	"slices"

	"lakeplan/lakeschema"
)

// settle gives every change its strategy, once the routes and refusals are known.
func (p *planning) settle() {
	p.settleNesting(p.root, nil)
	for _, c := range p.changes {
		n, owner := c.node, c.node.owner()
		switch {
		case n.blocked():
			c.Strategy = Refused
		case c.Kind == Repartition:
			p.settlePartitioning(c)
		case owner == nil, owner == n && c.Kind == Reorder && !p.table.Can.PlainFiles:
			p.settleInPlace(c)
		case p.table.Can.PlainFiles:
			c.Strategy = Rewrite
		default:
			c.Strategy = DualWrite
		}
		if (c.Strategy == Rewrite || c.Strategy == DualWrite) && !c.cosmetic() {
			c.Class = Dangerous
		}
	}
}

// settleNesting leaves only the outermost of nested rebuilt fields, which stands or falls as a whole.
func (p *planning) settleNesting(n, owner *node) {
	if owner != nil {
		n.rebuilt = false
		if n.shadow != nil && !owner.refused {
			p.refuse(owner, "migration-unfinished",
				fmt.Sprintf("%s needs a shadow while %s, inside it, has one of its own", owner.path(), n.path()),
				"Take the other changes out of the desired schema and finish that migration first.")
		}
		owner.refused = owner.refused || n.refused
	} else if n.rebuilt {
		owner = n
	}
	// A shadow's values must not change when the stage rises.
	n.filling = n.filling || owner != nil && n.lastFill != nil
	for _, child := range n.children {
		p.settleNesting(child, owner)
	}
}

func (p *planning) settleInPlace(c *change) {
	c.Strategy = InPlace
	if !c.cosmetic() && c.Kind != Reorder {
		return
	}
	op := p.operation(c)
	_, err := p.Engine.Fit(p.table, op)
	if err == nil && c.node.inKey && !p.table.Can.KeysEvolve {
		err = errors.New("a map's key cannot change in place")
	}
	if err != nil {
		c.Strategy = Skipped
		p.reportSkipped(c, op, err)
	}
}

func (p *planning) settlePartitioning(c *change) {
	if f := p.partitioningFailure(); f != nil {
		c.Strategy = Refused
		p.refuseForEngine(&node{}, f.table, f.op, f.why)
		return
	}
	names := p.newPartitionNames()
	if i := slices.IndexFunc(p.table.Fields, func(f lakeschema.Field) bool { return slices.Contains(names, f.Name) }); i >= 0 {
		c.Strategy = Refused
		p.report(p.root, "name-reserved", fmt.Sprintf("the new partition field would be called %s, as a column is", lakeschema.Path{p.table.Fields[i].Name}),
			"Partition by that column, or rename it first.")
		return
	}
	c.Strategy = Rewrite
	for _, f := range p.Desired.Partition {
		n := p.root.find(f.Source, wantSide)
		if n == nil || n.blocked() || !p.table.Can.PlainFiles && (n.owner() != nil || n.have == nil && n.nameBearer() != nil) {
			c.Strategy = Refused
			p.report(p.root, "migration-unfinished", fmt.Sprintf("cannot partition by %s before that field has its final form", f.Source),
				"Finish the field's migration first, and change the partitioning afterwards.")
			return
		}
	}
	if p.table.Can.PlainFiles {
		return
	}
	c.Strategy = InPlace
	table, op := p.table, p.operation(c)
	for _, f := range p.Desired.Partition {
		if n := p.root.find(f.Source, wantSide); n.have == nil {
			if added, err := lakeschema.Simulate(table, p.appended(n)); err == nil {
				table = added
			}
		}
	}
	if _, err := p.Engine.Fit(table, op); err != nil {
		c.Strategy = Refused
		p.refuseForEngine(&node{}, table, op, err)
	}
}
