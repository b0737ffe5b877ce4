// Package numbering follows fields through two versions of a Protobuf or Thrift message by their numbers.
package numbering

import (
	"fmt"
	"slices"

	"lakeplan/lakeschema"
)

// Trace compares fields, whose origin is now, with the old ones of an earlier version. It returns them
// with an alias for each that has kept its number under a new name, and what else the numbers show.
func Trace(now lakeschema.Origin, fields []lakeschema.Field, was lakeschema.Origin, old []lakeschema.Field) ([]lakeschema.Field, []lakeschema.Finding) {
	if now.Language != was.Language || len(now.Numbers) == 0 {
		return fields, nil
	}
	n := tracer{now: now, was: was}
	fields = lakeschema.Clone(fields)
	n.trace(nil, nil, fields, old)
	return fields, n.findings
}

type tracer struct {
	now, was lakeschema.Origin
	findings []lakeschema.Finding
}

func (n *tracer) trace(parent, oldParent lakeschema.Path, fields, old []lakeschema.Field) {
	byNumber, byName, used := map[int]*lakeschema.Field{}, map[string]*lakeschema.Field{}, map[int]bool{}
	for i := range old {
		byName[lakeschema.FoldName(old[i].Name)] = &old[i]
		if number, ok := n.was.Numbers[oldParent.Child(old[i].Name).Key()]; ok {
			byNumber[number.Value] = &old[i]
		}
	}
	for _, f := range fields {
		used[n.now.Numbers[parent.Child(f.Name).Key()].Value] = true
	}
	for i := range fields {
		f, path := &fields[i], parent.Child(fields[i].Name)
		number, numbered := n.now.Numbers[path.Key()]
		earlier := byName[lakeschema.FoldName(f.Name)]
		switch holder := byNumber[number.Value]; {
		case !numbered || earlier != nil || holder == nil:
		case holder.Type.Kind == f.Type.Kind || wholeNumber(holder.Type) && wholeNumber(f.Type):
			earlier, f.Aliases = holder, append(slices.Clip(f.Aliases), holder.Name)
		default: // with another name and another type, it is another field
			n.findings = append(n.findings, lakeschema.Finding{Rule: "field-number-changed", Severity: lakeschema.Error, Path: path, Pos: f.Pos,
				Message: fmt.Sprintf("%s takes the number %d, under which old messages hold %s, of another type", path, number.Value, holder.Name),
				Fix:     "Give it a number that the message has never used."})
		}
		if numbered && slices.ContainsFunc(n.was.Reserved[oldParent.Key()], func(r [2]int) bool { return r[0] <= number.Value && number.Value <= r[1] }) {
			n.findings = append(n.findings, lakeschema.Finding{Rule: "field-number-changed", Severity: lakeschema.Error, Path: path, Pos: f.Pos,
				Message: fmt.Sprintf("%s takes the number %d, which was reserved, so old messages would fill it with another field's values", path, number.Value),
				Fix:     "Give it a number that the message has never used."})
		}
		if earlier == nil {
			continue
		}
		oldPath := oldParent.Child(earlier.Name)
		if was, ok := n.was.Numbers[oldPath.Key()]; ok && numbered {
			n.compare(path, f.Pos, was, number, used[was.Value] || byNumber[number.Value] != nil)
		}
		if f.Type.Nested() && f.Type.Kind == earlier.Type.Kind {
			n.trace(path, oldPath, f.Type.Fields, earlier.Type.Fields)
		}
	}
}

func wholeNumber(t lakeschema.Type) bool {
	return slices.Contains([]lakeschema.Kind{lakeschema.Byte, lakeschema.Short, lakeschema.Int, lakeschema.Long, lakeschema.Uint32, lakeschema.Uint64}, t.Kind)
}

// compare judges one column's two numbers. shared is set if either is also another field's.
func (n *tracer) compare(path lakeschema.Path, pos lakeschema.Position, was, now lakeschema.Number, shared bool) {
	changed := lakeschema.Finding{Rule: "field-number-changed", Severity: lakeschema.Warning, Path: path, Pos: pos,
		Message: fmt.Sprintf("%s had the number %d and now has %d, so old messages ", path, was.Value, now.Value),
		Fix:     "Give it its earlier number again. For new values, take a new name and a new number."}
	switch {
	case was.Value != now.Value && shared:
		changed.Severity, changed.Message = lakeschema.Error, changed.Message+"and the table disagree on which field is which"
		n.findings = append(n.findings, changed)
	case was.Value != now.Value:
		changed.Message += "leave it empty"
		n.findings = append(n.findings, changed)
	case now.Implicit && !was.Implicit:
		n.findings = append(n.findings, lakeschema.Finding{Rule: "null-becomes-zero", Severity: lakeschema.Warning, Path: path, Pos: pos,
			Message: fmt.Sprintf("%s can no longer tell an absent value from 0, false or the empty string", path),
			Fix:     "Keep it `optional`."})
	}
}
