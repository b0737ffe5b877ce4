package rowsql

import (
	"fmt"
	"slices"

	"lakeplan/internal/expr"
	"lakeplan/internal/nesting"
	"lakeplan/lakeschema"
)

// fault is a kind of row that must not exist.
type fault struct {
	// label names its column in the query.
	label string
	// where is true in such rows. nil means that there can be none.
	where *node
	// what completes "rows in which", and remedy is a sentence.
	what, remedy string
	// example, if not nil, is the text to show of one such row.
	example *node
}

// forbid returns a query that reads the rows once and raises for the first fault that some of them have.
func (w *writer) forbid(from, label string, faults []fault) []string {
	faults = slices.DeleteFunc(faults, func(f fault) bool { return f.where == nil })
	if len(faults) == 0 {
		return nil
	}
	var cases, columns []string
	for i, f := range faults {
		name := fmt.Sprintf("%s_%d", f.label, i+1)
		columns = append(columns, w.expr(f.where)+" AS "+name)
		count := "count_if(" + name + ")"
		message := []string{w.sql.String(fmt.Sprintf("lakeplan: %s has ", w.shown)), w.digits(count), w.sql.String(" row(s) in which " + f.what)}
		if f.example != nil {
			columns = append(columns, w.expr(f.example)+" AS "+name+"_value")
			message = append(message, w.form("coalesce(', such as [' || substr(min(if(@1, @1_value, NULL)), 1, 80) || ']', '')", name))
		}
		message = append(message, w.sql.String(". "+f.remedy))
		cases = append(cases, "WHEN "+count+" > 0 THEN "+w.raise(w.call("concat", message...)))
	}
	return []string{w.verdict(label, cases, subquery(selectList("SELECT", columns), "FROM "+from)+" AS checked")}
}

func (w *writer) verdict(label string, cases []string, from string) string {
	return lines(w.verb("SELECT")+" CASE"+block(lines(append(cases, "ELSE 'ok' END AS "+label)...)), "FROM "+from)
}

func (w *writer) digits(count string) string {
	return w.cast("CAST", count, lakeschema.Primitive(lakeschema.String))
}

func selectList(keyword string, columns []string) string { return list(keyword+" ", columns, "") }

func subquery(clauses ...string) string { return "(" + block(lines(clauses...)) + ")" }

// place is a conversion with its two fields as expressions. Either may be nil.
type place struct {
	lakeschema.Conversion
	from, to *node
}

func (w *writer) place(c lakeschema.Conversion) place {
	return place{c, expr.Ref(w.Table.Fields, c.From), expr.Ref(w.Table.Fields, c.To)}
}

// anywhere is true in the rows in which a condition holds at the place.
func (w *writer) anywhere(p place, condition *node) *node {
	return expr.Anywhere(w.Table.Fields, p.To, condition)
}

// keepsValues reports whether the target may have values that stay. A copy's has none.
func (p place) keepsValues(copying bool) bool { return p.OnlyNulls && p.to != nil && !copying }

// whereWritten is anywhere, for only those values that the conversion would write.
func (w *writer) whereWritten(p place, copying bool, condition *node) *node {
	if p.keepsValues(copying) {
		condition = expr.And(expr.IsNull(p.to), condition)
	}
	return w.anywhere(p, condition)
}

// stale is true where the target is not yet what value makes it.
func (p place) stale(value *node) *node {
	switch {
	case p.OnlyNulls && value.Kind == lakeschema.ExprLiteral:
		return expr.IsNull(p.to)
	case p.OnlyNulls && expr.CanLose(p.Value): // the preflight has not looked at the other rows
		return when(expr.IsNull(p.to), expr.NotNull(value))
	case p.OnlyNulls:
		return expr.And(expr.IsNull(p.to), expr.NotNull(value))
	}
	return expr.Differs(p.to, value)
}

// when is condition, but evaluated only where guard is true: AND promises no order.
func when(guard, condition *node) *node {
	return expr.If(guard, condition, expr.Literal(lakeschema.Primitive(lakeschema.Boolean), "false"))
}

func (p place) subject() string {
	if p.from == nil {
		return "the value for " + p.To.String()
	}
	return p.From.String()
}

// example returns the source as text, if a row has just one and it is a primitive.
func (w *writer) example(p place) *node {
	if p.from == nil || nesting.InCollection(w.Table.Fields, p.From) {
		return nil
	}
	return expr.Text(p.from)
}

// preflight finds the values that fail or lose information. copying is set if the targets are another table's.
func (w *writer) preflight(from string, conversions []lakeschema.Conversion, copying bool) []string {
	var faults []fault
	var opaque []string
	for _, c := range conversions {
		p := w.place(c)
		failure := fault{
			label: "fails", where: w.whereWritten(p, copying, expr.Fails(c.Value)), example: w.example(p),
			what:   fmt.Sprintf("%s cannot be converted to %s", p.subject(), c.Value.Type),
			remedy: "Correct those rows, or say in `using` what they become.",
		}
		if expr.HasKind(c.Value.Type, lakeschema.Map) {
			failure.what += " (a value does not fit, or map keys would collide)"
		}
		faults = append(faults, failure)
		if !c.AcceptLoss {
			faults = append(faults, fault{
				label: "loses", where: w.whereWritten(p, copying, expr.Loses(c.Value)), example: w.example(p),
				what:   fmt.Sprintf("%s would lose information as %s", p.subject(), c.Value.Type),
				remedy: "Correct those rows, choose a wider type, or give the intent an accept_loss.",
			})
		}
		if expr.Opaque(c.Value) {
			opaque = append(opaque, w.computed(p, p.keepsValues(copying)))
		}
	}
	statements := w.forbid(from, "preflight", faults)
	if len(opaque) > 0 {
		statements = append(statements, lines(selectList(w.verb("SELECT"), opaque), "FROM "+from))
	}
	return w.inFullPrecision(nil, statements...)
}

// computed is an aggregate that makes the engine work out every value, and so raise what it would in a write.
func (w *writer) computed(p place, keeps bool) string {
	value := p.Value
	if keeps {
		value = expr.Coalesce(p.to, value)
	}
	return w.digest(expr.Everywhere(w.Table.Fields, p.To, value))
}

// digest is an aggregate that needs all of each value.
func (w *writer) digest(e *node) string {
	return w.form(w.pick("max(length(CAST(@1 AS string)))", "checksum(@1)"), w.expr(e))
}

func (w *writer) unconverted(conversions []lakeschema.Conversion) []fault {
	return mapped(conversions, func(c lakeschema.Conversion) fault {
		p := w.place(c)
		what := fmt.Sprintf("%s is not the conversion of %s", c.To, c.From)
		if c.OnlyNulls || p.from == nil {
			what = fmt.Sprintf("%s is not filled", c.To)
		}
		return fault{
			label: "differs", where: w.anywhere(p, p.stale(c.Value)), what: what, example: w.example(p),
			remedy: "Make sure that every writer fills it, then run the backfill again.",
		}
	})
}

func (w *writer) verify(conversions []lakeschema.Conversion, copied *lakeschema.Table) []string {
	if copied != nil {
		return w.verifyCopy(copied, conversions)
	}
	statements := w.forbid(w.table(), "verify", w.unconverted(conversions))
	for _, c := range conversions {
		statements = append(statements, w.probe(c.To, false)...)
	}
	return statements
}

// probe reads a field by a scan and by a filter. Engines skip files by their statistics only in the
// second, so the two disagree if those are misread. decode makes the scan read every value as well.
func (w *writer) probe(path lakeschema.Path, decode bool) []string {
	field := expr.Ref(w.Table.Fields, path)
	if field == nil {
		return []string{w.cannot("read %s: the table has no such field", path)}
	}
	test := expr.NotNull(field)
	if expr.IsNumber(field.Type) && !expr.IsFloat(field.Type) {
		test = expr.Positive(field)
	}
	if len(path) > 1 && (field.Type.Nested() || expr.IsFloat(field.Type)) && nesting.ReachOf(w.Table.Fields, path) == nesting.InStruct {
		test = expr.NotNull(expr.Ref(w.Table.Fields, path[:1])) // Iceberg's filters are unsound on these
	} else if nesting.InCollection(w.Table.Fields, path) {
		test = expr.Anywhere(w.Table.Fields, path, test)
	}
	filter := w.expr(test)
	scan, results := []string{w.call("count_if", filter) + " AS scanned"}, "filtered_read"
	if decode {
		scan, results = append(scan, w.digest(expr.Everywhere(w.Table.Fields, path, field))+" AS digest"), results+", digest"
	}
	message := w.call("concat",
		w.sql.String(fmt.Sprintf("lakeplan: %s: a filter on %s finds ", w.Table.Name, path)), w.digits("filtered"),
		"' row(s), and a scan '", w.digits("scanned"),
		w.sql.String(". If nobody wrote just now, the engine misreads this table: do not go on."))
	return []string{w.verdict(results, []string{"WHEN scanned <> filtered THEN " + w.raise(message)}, lines(
		subquery(selectList("SELECT", scan), "FROM "+w.table())+" AS by_scan",
		"CROSS JOIN "+subquery("SELECT count(*) AS filtered", "FROM "+w.table(), "WHERE "+indent(filter))+" AS by_filter"))}
}

// Condition returns statements that raise an error unless c holds. There are none if it always does.
func Condition(t Target, c lakeschema.Condition) ([]string, error) {
	w := newWriter(t)
	if w.checkPaths(c.Conversions, c.Table, c.Kind == lakeschema.Lossless); w.err != nil {
		return nil, w.err
	}
	from := w.table()
	if c.Branch != "" {
		from += w.pick(" VERSION AS OF ", " FOR VERSION AS OF ") + w.sql.String(c.Branch)
		w.shown += " (branch " + c.Branch + ")"
	}
	switch c.Kind {
	case lakeschema.Converted, lakeschema.Lossless, lakeschema.AgreeWhereOld:
		if stop := w.unknown(c.Conversions); stop != nil {
			return w.finish(stop)
		}
	}
	switch {
	case c.Kind == lakeschema.Lossless:
		return w.finish(w.preflight(from, c.Conversions, c.Table != nil))
	case c.Kind == lakeschema.Converted && c.Table != nil:
		return w.finish(w.verifyCopy(c.Table, c.Conversions))
	case c.Kind == lakeschema.Converted:
		return w.finish(w.forbid(from, "guard", w.unconverted(c.Conversions)))
	case c.Table != nil:
		return nil, fmt.Errorf("the condition %s does not apply to a copy", c.Kind)
	}
	return w.finish(w.forbid(from, "guard", mapped(c.Conversions, func(conversion lakeschema.Conversion) fault {
		p := w.place(conversion)
		f := w.breach(c.Kind, p)
		f.where = w.anywhere(p, f.where)
		return f
	})))
}

// breach describes the values that break a condition.
func (w *writer) breach(kind lakeschema.ConditionKind, p place) fault {
	switch {
	case kind == lakeschema.NoValues:
		return fault{label: "filled", where: expr.NotNull(p.to), what: p.To.String() + " has a value",
			remedy: "Going on would lose those values."}
	case p.from == nil: // a fill has no old field
		return fault{}
	case kind == lakeschema.NoneOnlyNew:
		where := expr.And(expr.IsNull(p.from), expr.NotNull(p.to))
		if p.Value != nil && !expr.KeepsNull(p.Value, p.From) {
			where = expr.And(where, expr.Differs(p.to, expr.Safe(p.Value)))
		}
		return fault{label: "only_new", where: where, what: fmt.Sprintf("%s is set and %s is not", p.To, p.From),
			remedy: "Some writer fills only the new field, or has cleared only the old one. Make the two agree in those rows first."}
	case kind == lakeschema.NoneOnlyOld:
		where := expr.And(expr.NotNull(p.from), expr.IsNull(p.to))
		if p.Value != nil {
			where = when(where, expr.NotNull(p.Value))
		}
		return fault{label: "only_old", where: where, example: w.example(p), what: fmt.Sprintf("%s is set and %s is not", p.From, p.To),
			remedy: "Some writer still fills only the old field. Upgrade it, and convert those rows first."}
	case kind == lakeschema.AgreeWhereOld:
		return fault{label: "differs", where: when(expr.NotNull(p.from), expr.Differs(p.to, p.Value)), example: w.example(p),
			what:   fmt.Sprintf("%s is not the conversion of %s", p.To, p.From),
			remedy: "Some writer fills only one of them. Correct those rows, or give the intent an accept_loss if the new field is right."}
	}
	w.cannot("check the condition %q", kind)
	return fault{}
}
