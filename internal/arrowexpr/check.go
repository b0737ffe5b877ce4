package arrowexpr

import (
	"fmt"

	"github.com/apache/arrow-go/v18/arrow"

	"lakeplan/internal/expr"
	"lakeplan/lakeschema"
)

// FaultKind is a kind of row that a condition forbids.
type FaultKind string

// The kinds of fault.
const (
	Fails   FaultKind = "fails"
	Loses   FaultKind = "loses"
	Differs FaultKind = "differs"
	OnlyNew FaultKind = "only-new"
	OnlyOld FaultKind = "only-old"
	Filled  FaultKind = "filled"
)

// Fault is the rows of one batch that break a condition in one way.
type Fault struct {
	Kind FaultKind
	// Conversion is a position in the condition's conversions.
	Conversion int
	// Rows count from the start of the batch, in order. There is at least one.
	Rows []int
	// Accepted marks a loss that the conversion accepts, which does not break the condition.
	Accepted bool
	// What completes "rows in which", and Remedy is a sentence.
	What, Remedy string
	// Example is the first value at fault, or empty. It is the old field's, or else the new one's.
	Example string
}

// Check finds the rows that break a condition.
type Check struct {
	table
	probes []probe
}

// probe looks at one conversion.
type probe struct {
	*place
	// open, if set, says where to look at all.
	open program
	// fails, if set, foresees failures. opaque, if set, is a value whose failures show only when it is run.
	fails, opaque program
	// breaks says where there is the fault breach. What fails meanwhile is the fault failure.
	breaks          program
	breach, failure Fault
	example         program
}

// NewCheck prepares a condition on a table with these fields. OpPreflight is Lossless, whose targets need
// not exist, and OpVerify is Converted. A copy is verified with Copy and Digest instead.
func NewCheck(fields []lakeschema.Field, condition lakeschema.Condition) (c *Check, err error) {
	defer catchMalformed(&err)
	kind, copying := condition.Kind, condition.Table != nil
	if copying && kind != lakeschema.Lossless {
		return nil, fmt.Errorf("the condition %s does not apply to the rows of one table", kind)
	}
	c = &Check{table: newTable(fields)}
	for i, conversion := range condition.Conversions {
		if kind == lakeschema.NoValues {
			conversion.Value = nil
		} else if conversion.Value == nil && kind != lakeschema.NoneOnlyNew && kind != lakeschema.NoneOnlyOld {
			return nil, noValue(conversion)
		}
		if copying {
			if conversion.OnlyNulls = false; len(conversion.From) > 1 || lakeschema.Find(fields, conversion.From) == nil {
				conversion.From = nil
			}
		}
		p := probe{}
		if p.place, err = c.place(conversion, kind == lakeschema.Lossless); err != nil {
			return nil, err
		}
		if err := p.prepare(kind); err != nil {
			return nil, err
		}
		p.breach.Conversion, p.failure.Conversion = i, i
		c.probes = append(c.probes, p)
	}
	return c, nil
}

// prepare has the conditions and the words of internal/rowsql's checks.
func (p *probe) prepare(kind lakeschema.ConditionKind) error {
	subject, example := p.From.String(), p.from
	if p.from == nil {
		subject = "the value for " + p.To.String()
	}
	if p.Value != nil {
		p.failure = Fault{Kind: Fails, What: fmt.Sprintf("%s cannot be converted to %s", subject, p.Value.Type),
			Remedy: "Correct those rows, or say in `using` what they become."}
	}
	var breaks *node
	switch kind {
	case lakeschema.Lossless:
		if p.OnlyNulls && p.to != nil {
			p.open = p.compile(expr.IsNull(p.to))
		}
		p.fails, breaks = p.compile(expr.Fails(p.Value)), expr.Loses(p.Value)
		if expr.Opaque(p.Value) {
			p.opaque = p.compile(p.Value)
		} else if p.fails == nil && breaks == nil {
			example = nil
		}
		p.breach = Fault{Kind: Loses, Accepted: p.AcceptLoss, What: fmt.Sprintf("%s would lose information as %s", subject, p.Value.Type),
			Remedy: "Correct those rows, choose a wider type, or give the intent an accept_loss."}
	case lakeschema.Converted:
		breaks = expr.Differs(p.to, p.Value)
		p.breach = Fault{Kind: Differs, What: fmt.Sprintf("%s is not the conversion of %s", p.To, p.From),
			Remedy: "Make sure that every writer fills it, then run the backfill again."}
		if p.OnlyNulls {
			breaks = expr.And(expr.IsNull(p.to), expr.NotNull(p.Value))
		}
		if p.OnlyNulls || p.from == nil {
			p.breach.What = fmt.Sprintf("%s is not filled", p.To)
		}
	case lakeschema.NoValues:
		breaks, example = expr.NotNull(p.to), p.to
		p.breach = Fault{Kind: Filled, What: p.To.String() + " has a value", Remedy: "Going on would lose those values."}
	case lakeschema.NoneOnlyNew, lakeschema.NoneOnlyOld, lakeschema.AgreeWhereOld:
		if p.from != nil { // a fill has no old field
			breaks = p.disagreement(kind)
		}
		if kind == lakeschema.NoneOnlyNew {
			example = p.to
		}
	default:
		return fmt.Errorf("cannot check the condition %q", kind)
	}
	p.breaks, p.example = p.compile(breaks), p.compile(example)
	return p.err()
}

// disagreement returns the condition for a breach between the old field and the new.
func (p *probe) disagreement(kind lakeschema.ConditionKind) *node {
	switch kind {
	case lakeschema.NoneOnlyNew:
		p.breach = Fault{Kind: OnlyNew, What: fmt.Sprintf("%s is set and %s is not", p.To, p.From),
			Remedy: "Some writer fills only the new field, or has cleared only the old one. Make the two agree in those rows first."}
		where := expr.And(expr.IsNull(p.from), expr.NotNull(p.to))
		if p.Value != nil && !expr.KeepsNull(p.Value, p.From) {
			return expr.And(where, expr.Differs(p.to, expr.Safe(p.Value)))
		}
		return where
	case lakeschema.NoneOnlyOld:
		p.breach = Fault{Kind: OnlyOld, What: fmt.Sprintf("%s is set and %s is not", p.From, p.To),
			Remedy: "Some writer still fills only the old field. Upgrade it, and convert those rows first."}
		where := expr.And(expr.NotNull(p.from), expr.IsNull(p.to))
		if p.Value != nil {
			return expr.And(where, expr.NotNull(p.Value))
		}
		return where
	}
	p.breach = Fault{Kind: Differs, What: fmt.Sprintf("%s is not the conversion of %s", p.To, p.From),
		Remedy: "Some writer fills only one of them. Correct those rows, or give the intent an accept_loss if the new field is right."}
	return expr.And(expr.NotNull(p.from), expr.Differs(p.to, p.Value))
}

// Faults returns what is wrong in a batch, by conversion. A value that fails is a fault under any condition
// that needs it, and no other fault.
func (c *Check) Faults(batch arrow.RecordBatch) (faults []Fault, err error) {
	err = c.run(batch, func(rows *scope) error {
		for _, p := range c.probes {
			faults = append(faults, p.faults(rows)...)
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	return faults, nil
}

func (p probe) faults(rows *scope) []Fault {
	if p.breaks == nil && p.fails == nil && p.opaque == nil {
		return nil
	}
	s, live := p.enter(rows)
	where := func(condition program) bitmap {
		if condition == nil {
			return none(s.n)
		}
		return live.and(condition(s, live).holds())
	}
	if p.open != nil {
		live = where(p.open)
	}
	failed := where(p.fails)
	if p.opaque != nil {
		p.opaque(s, live)
	}
	broken := where(p.breaks)
	failed = failed.or(s.failed())

	var faults []Fault
	report := func(f Fault, at bitmap) {
		first := at.first()
		if first < 0 {
			return
		}
		if f.Rows = positions(s.rows(at)); p.example != nil {
			f.Example = brief(p.example(s, live), first)
		}
		faults = append(faults, f)
	}
	report(p.failure, failed)
	report(p.breach, broken.without(failed))
	return faults
}
