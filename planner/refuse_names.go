package planner

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"lakeplan/internal/clash"
	"lakeplan/lakeschema"
)

// refuseCaseTwins refuses changes to fields that engines cannot tell apart.
func (p *planning) refuseCaseTwins(parent *node) {
	for _, pick := range []func(*node) *lakeschema.Field{haveSide, wantSide} {
		seen := map[string]*node{}
		for _, n := range parent.children {
			f := pick(n)
			if f == nil {
				continue
			}
			key := lakeschema.FoldName(f.Name)
			if twin := seen[key]; twin != nil && (!twin.refused || !n.refused) {
				twin.refused = true
				p.refuse(n, "name-clash", fmt.Sprintf("%s and %s differ only in case, so SQL cannot tell them apart", twin.path(), n.path()),
					"Keep one of them in the desired schema. If the table has both, rename one through the table format's own API.")
			}
			seen[key] = n
		}
	}
}

// refuseLookalikes refuses a drop beside an add whose name differs only in Unicode normalisation,
// whatever their types and intents: nobody who reviews the plan could see the difference.
func (p *planning) refuseLookalikes(parent *node) {
	if p.sameOrigin() || parent.blocked() {
		return
	}
	dropped := map[string]*node{}
	for _, n := range parent.children {
		if n.want == nil && !n.refused {
			dropped[clash.Look(n.name)] = n
		}
	}
	for _, add := range parent.children {
		if add.have != nil {
			continue
		}
		if gone := dropped[clash.Look(add.name)]; gone != nil && clash.Lookalike(gone.name, add.name) {
			gone.refused = true
			p.refuse(add, "name-lookalike", fmt.Sprintf("%s would be dropped and added again: the table spells it %+q and the desired schema %+q, %s",
				gone.path(), gone.name, add.name, lookalikeCause),
				"Copy the name into the desired schema from `lakeplan inspect`. Or, to change the table's spelling:\n  "+
					newIntent(lakeschema.Rename, gone.path()).with("to", add.name).escaped())
		}
	}
}

const lookalikeCause = "which differ in Unicode normalisation (NFC and NFD) and are two names to every engine"

// refuseTakenNames refuses to give a field a name that its bearer does not free in time. Only a
// rename in place frees one, and SQL cannot run a cycle of those safely.
func (p *planning) refuseTakenNames(parent *node) {
	for _, n := range parent.children {
		if n.refused || n.have != nil && !n.renamed() || n.shadow != nil {
			continue
		}
		switch bearer := n.nameBearer(); {
		case bearer == nil:
		case bearer.refused || !bearer.renamed() || bearer.convert != nil || n.fill != nil:
			p.refuse(n, "name-taken", fmt.Sprintf("%s cannot take the name %s while another field has it", n.path(), lakeschema.Path{n.want.Name}),
				"Retire or rename that field in one change, and give its name away in a later one.")
		case n.inRenameCycle():
			p.refuse(n, "rename-cycle", fmt.Sprintf("%s trades names with another field; run twice, the same statements would trade them back", n.path()),
				"Rename one of them to a third name first, and finish in a second change.")
		}
	}
}

// nameBearer returns the sibling that has the name which n is to take, or nil.
func (n *node) nameBearer() *node {
	at := lakeschema.Index(n.parent.have.Type.Fields, n.want.Name)
	if at < 0 {
		return nil
	}
	for _, other := range n.parent.children {
		if other != n && other.have != nil && other.at == at {
			return other
		}
	}
	return nil
}

func (n *node) inRenameCycle() bool {
	next := n
	for range n.parent.children {
		if next = next.nameBearer(); next == nil || next.want == nil {
			return false
		} else if next == n {
			return true
		}
	}
	return false
}

// refuseReusedName refuses a name under which files hold another field's values.
func (p *planning) refuseReusedName(n *node) {
	name := n.want.Name
	if n.blocked() {
		return
	}
	if !p.history().had(n.parent, name) && (!p.table.Can.NamesReturn || n.nameBearer() == nil) {
		if can, schemas := p.Current.Can, p.table.History.Schemas; can.NamesReturn && !can.PlainFiles && len(schemas) > 0 && schemas[0].ID > 0 {
			p.report(n, "name-past-unknown", fmt.Sprintf("the table's history does not go back to its creation, so it cannot show that %s is a new name", n.wanted()),
				"If a field of that name was once dropped, and files from that time remain, choose another name.")
		}
		return
	}
	returning := n.have != nil && p.history().first(n.have.ID, func(f *lakeschema.Field) bool { return lakeschema.SameName(f.Name, name) }) != nil
	switch {
	case returning || p.table.Can.PlainFiles && (n.have != nil || p.inNewestFiles(n.live())):
	case p.Current.Can.NamesReturn: // whether or not a feature would change that
		n.raise(Dangerous)
		p.refuse(n, "name-reuse", fmt.Sprintf("the table once had another %s, and files that are read by name would serve its values again", n.wanted()),
			fmt.Sprintf("Choose a name that the table has never had, such as %s.", lakeschema.Path{name + "_v2"}))
	default:
		n.raise(Caution)
		p.report(n, "name-recycled", fmt.Sprintf("the table once had another %s; its values do not come back, "+
			"but readers that match files or statistics by name have served them", n.wanted()), p.insteadOfRecycling(n))
	}
}

// insteadOfRecycling first offers to bring a dropped field back, which a new one of its name would prevent.
func (p *planning) insteadOfRecycling(n *node) string {
	if n.have != nil || !p.table.Can.FieldIDs || !p.history().dropped(n.live()) {
		return "Prefer a name that the table has never had."
	}
	return fmt.Sprintf("If the drop was a mistake, do not run this plan. On Iceberg, bring the field back with its values:\n"+
		"  lakeplan rollback %s --restore %s\nFor a new field, prefer a name that the table has never had.",
		plainOr(p.table.Name, "TABLE"), plainOr(n.live().String(), "FIELD"))
}

// plainOr returns a name that any shell takes as it is, or else the placeholder.
func plainOr(name, placeholder string) string {
	if name == "" || strings.ContainsFunc(name, func(r rune) bool { return r != '_' && r != '.' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
		return placeholder
	}
	return name
}

// refuseReservedName refuses to give a field, which is nil if it is new, a path that the table needs.
func (p *planning) refuseReservedName(n *node, path lakeschema.Path, f *lakeschema.Field) {
	name := strings.Join(path, ".")
	source, partitions := p.table.History.PartitionNames[name]
	partitions = partitions && (f == nil || f.ID != source) || slices.Contains(p.newPartitionNames(), name)
	switch {
	case len(path) == 1 && slices.Contains(p.table.Can.Reserved, lakeschema.FoldName(name)):
		n.raise(Dangerous)
		p.refuse(n, "name-reserved", fmt.Sprintf("%s is the name of a metadata column, and Spark fails to read a table that has one of its own", path), "Choose another name.")
	case partitions:
		n.raise(Dangerous)
		p.refuse(n, "name-reserved", fmt.Sprintf("%s is the name of one of the table's partition fields, past, present or planned", path), "Choose another name.")
	}
}

// newPartitionNames returns the names that engines may give the partition fields that the table lacks.
func (p *planning) newPartitionNames() []string {
	var names []string
	for _, f := range p.Desired.Partition {
		if f.Transform == lakeschema.Identity || p.Current != nil && slices.ContainsFunc(p.table.Partition, f.Equal) {
			continue
		}
		transform, width, sized := strings.Cut(strings.TrimSuffix(f.Transform, "]"), "[")
		name := strings.Join(f.Source, ".") + "_" + strings.TrimSuffix(transform, "ate") // truncate gives _trunc
		if names = append(names, name); sized {
			names = append(names, name+"_"+width)
		}
	}
	return names
}

// refuseDottedClashes refuses a new name such as "a.b" beside a struct a with a field b.
func (p *planning) refuseDottedClashes() {
	if p.table.Can.DottedNames {
		return
	}
	seen := map[string]lakeschema.Path{}
	for _, fields := range [][]lakeschema.Field{p.table.Fields, p.Desired.Fields} {
		for path := range lakeschema.Walk(fields) {
			joined := lakeschema.FoldName(strings.Join(path, "."))
			other, taken := seen[joined]
			if !taken {
				seen[joined] = path
			} else if !other.Equal(path) {
				n := p.root.find(path, wantSide)
				if n == nil {
					n = p.root
				}
				p.refuse(n, "name-clash", fmt.Sprintf("%s and %s are one name to this table, which joins names with dots", other, path),
					"Choose a name without the dot.")
			}
		}
	}
}

// refuseDeleteFlag lets the column that deletes rows be added, as a boolean, and gives it no values.
func (p *planning) refuseDeleteFlag(n *node) {
	if !n.topLevel() || n.want == nil || n.refused || !p.isDeleteFlag(n.want) {
		return
	}
	if n.change(Add) != nil || n.change(Retype) != nil || n.renamed() {
		p.refuseFlagType(n, n.want)
	}
	if !n.refused && (n.renamed() || n.filling || n.convert != nil) {
		n.raise(Dangerous)
		p.refuse(n, "name-reserved", fmt.Sprintf("cannot give values to %s: the table deletes each row that is written with true there", n.wanted()),
			"Choose another name. To let writers delete rows, add it as a new boolean column, with no intent.")
	}
}

// refuseFlagType refuses n if the column f would be the delete flag, and is no boolean.
func (p *planning) refuseFlagType(n *node, f *lakeschema.Field) {
	if p.isDeleteFlag(f) && f.Type.Kind != lakeschema.Boolean {
		n.raise(Dangerous)
		p.refuse(n, "name-reserved", fmt.Sprintf("%s marks the rows to delete, and writes fail unless it is a boolean", lakeschema.Path{f.Name}),
			"Make it a boolean, or choose another name.")
	}
}

func (p *planning) isDeleteFlag(f *lakeschema.Field) bool {
	return p.table.Can.DeleteFlag != "" && lakeschema.SameName(f.Name, p.table.Can.DeleteFlag)
}
