package ddl

import (
	_ "embed"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"lakeplan/internal/rowsql"
	"lakeplan/lakeschema"
)

// jobTemplate is a whole program, so that linters see it. Job replaces what lies between its marks.
//
//go:embed job.py
var jobTemplate string

const jobMark = "# lakeplan:plan\n"

// jobPlan is the SQL that a job runs. The template says what each part is for.
type jobPlan struct {
	settings, shape, checks, verify []string
	// copied is the table that a rewrite fills, and create makes it.
	copied *lakeschema.Table
	create []string
	fills  []jobFill
}

type jobFill struct {
	pending, write string
	keys           []rowsql.Key
	trial          []string
}

// Job returns a PySpark program that carries out a backfill phase, with its guard g and operations
// ops, and verifies the result. It returns "" for an engine other than Spark, and for operations
// that fill no rows or that do more than that.
func Job(e lakeschema.Engine, start *lakeschema.Table, g lakeschema.Guard, ops []lakeschema.Op) (string, error) {
	resolved, err := resolve(e)
	if err != nil || resolved.Name != "spark" || start == nil || !isBackfill(ops) {
		return "", err
	}
	plan, err := planJob(resolved, start, g, ops)
	if err != nil {
		return "", err
	}
	parts := strings.Split(strings.ReplaceAll(jobTemplate, "\r\n", "\n"), jobMark)
	return parts[0] + plan.python(resolved, start) + parts[2], nil
}

func isBackfill(ops []lakeschema.Op) bool {
	rewrites := slices.ContainsFunc(ops, func(op lakeschema.Op) bool { return op.Kind == lakeschema.OpRewrite })
	return slices.ContainsFunc(ops, fillsRows) && !slices.ContainsFunc(ops, func(op lakeschema.Op) bool {
		return !isRowOp(op.Kind) && (op.Kind != lakeschema.OpCreate || !rewrites)
	})
}

func fillsRows(op lakeschema.Op) bool {
	return op.Kind == lakeschema.OpBackfill || op.Kind == lakeschema.OpRewrite
}

func planJob(e engine, start *lakeschema.Table, g lakeschema.Guard, ops []lakeschema.Op) (jobPlan, error) {
	target, d := e.target(start), e.dialectFor(start)
	columns, conditions, err := guardChecks(e, start, g)
	if err != nil {
		return jobPlan{}, err
	}
	plan := jobPlan{
		settings: slices.Concat(d.settings(start), d.updateSettings(start)),
		shape:    append([]string{"REFRESH TABLE " + e.sql.Table(start.Name)}, columns...),
		checks:   conditions,
	}
	// add puts the statements of op in list, unless they are there.
	add := func(list *[]string, op lakeschema.Op) {
		var statements []string
		if err == nil {
			statements, err = Statements(e.Engine, start, op)
		}
		for _, statement := range statements {
			if !slices.Contains(*list, statement) {
				*list = append(*list, statement)
			}
		}
	}
	var trial []string
	for _, op := range ops {
		switch op.Kind {
		case lakeschema.OpPreflight:
			add(&plan.checks, op)
		case lakeschema.OpVerify, lakeschema.OpProbe:
			add(&plan.verify, op)
		case lakeschema.OpTrial:
			add(&trial, op)
		case lakeschema.OpRewrite:
			fill, err := rewriteFill(e, start, op)
			if err != nil {
				return plan, err
			}
			plan.fills, plan.copied = append(plan.fills, fill), op.Table
			add(&plan.create, lakeschema.Op{Kind: lakeschema.OpCreate, Table: op.Table})
		case lakeschema.OpBackfill:
			pieces, err := rowsql.Backfill(target, op)
			if err != nil {
				return plan, err
			}
			plan.fills = append(plan.fills, jobFill{pieces.Table + "\nWHERE " + pieces.Pending, pieces.Update, pieces.Keys, trial})
			trial = nil
		}
		if fillsRows(op) {
			op.Kind = lakeschema.OpVerify
			add(&plan.verify, op)
		}
	}
	return plan, err
}

// rewriteFill fills a copy by the folders that it shares with t. One is left while the copy has no row in it.
func rewriteFill(e engine, t *lakeschema.Table, op lakeschema.Op) (jobFill, error) {
	statements, err := rowsql.Statements(e.target(t), op)
	if err != nil {
		return jobFill{}, err
	}
	fill := jobFill{write: statements[len(statements)-1]}
	same := []string{"true"}
	// The statement writes only into an empty copy. Batches need it without that clause.
	if end := strings.LastIndex(fill.write, "WHERE NOT EXISTS"); end >= 0 {
		for _, p := range t.Partition {
			carried := slices.ContainsFunc(op.Conversions, func(c lakeschema.Conversion) bool {
				return c.To.Equal(p.Source) && c.Value != nil && c.Value.Kind == lakeschema.ExprRef && c.Value.Path.Equal(c.To)
			})
			if name := e.sql.Path(p.Source); carried && p.Transform == lakeschema.Identity && slices.ContainsFunc(op.Table.Partition, p.Equal) {
				fill.keys = append(fill.keys, rowsql.Key{SQL: name, Source: name})
				same = append(same, "copied."+name+" <=> original."+name)
			}
		}
		if len(fill.keys) > 0 {
			fill.write, same = fill.write[:end]+"WHERE true", same[1:]
		}
	}
	fill.pending = fmt.Sprintf("%s AS original\nWHERE NOT EXISTS (SELECT 1 FROM %s AS copied WHERE %s)",
		e.sql.Table(t.Name), e.sql.Table(op.Table.Name), strings.Join(same, " AND "))
	return fill, nil
}

func (p jobPlan) python(e engine, t *lakeschema.Table) string {
	statements := func(list []string, indent string) string { return pythonList(mapped(list, pythonString), indent) }
	fills := mapped(p.fills, func(f jobFill) string {
		keys := mapped(f.keys, func(k rowsql.Key) string {
			return "Key(" + joined([]string{k.SQL, k.Source, k.Step}, pythonString) + ")"
		})
		const indent = "        "
		return fmt.Sprintf("Fill(\n%[1]spending=%[2]s,\n%[1]swrite=%[3]s,\n%[1]skeys=%[4]s,\n%[1]strial=%[5]s,\n    )",
			indent, pythonString(f.pending), pythonString(f.write), pythonList(keys, indent), statements(f.trial, indent))
	})
	copied := "None"
	if c := p.copied; c != nil {
		copied = fmt.Sprintf("Copy(\n    name=%s,\n    original=%s,\n    location=%s,\n    create=%s,\n)",
			pythonString(e.sql.Table(c.Name)), pythonString(e.sql.Table(t.Name)), pythonString(c.Location), statements(p.create, "    "))
	}
	return strings.Join([]string{
		"TABLE = " + pythonString(t.Name),
		"TAG = " + pythonString(e.sql.BlockComment(lakeschema.OwnSQL)),
		"SETTINGS: list[str] = " + statements(p.settings, ""),
		"# Fails unless the columns are as this job expects. Runs again before every commit.",
		"SHAPE: list[str] = " + statements(p.shape, ""),
		"CHECKS: list[str] = " + statements(p.checks, ""),
		"COPY: Copy | None = " + copied,
		"FILLS: list[Fill] = " + pythonList(fills, ""),
		"VERIFY: list[str] = " + statements(p.verify, ""),
		"",
	}, "\n")
}

func pythonList(items []string, indent string) string {
	if len(items) == 0 {
		return "[]"
	}
	inner := "\n" + indent + "    "
	return "[" + inner + strings.Join(items, ","+inner) + ",\n" + indent + "]"
}

// pythonString spells a string literal. It keeps line breaks, so that SQL can be read, and escapes
// whatever else is not visible.
func pythonString(text string) string {
	quote := `"`
	if strings.Contains(text, "\n") {
		quote = `"""`
	}
	var b strings.Builder
	for _, r := range text {
		switch {
		case r == '\\', r == '"':
			b.WriteString(`\` + string(r))
		case r == '\n', unicode.IsPrint(r):
			b.WriteRune(r)
		default:
			fmt.Fprintf(&b, `\U%08x`, r)
		}
	}
	return quote + b.String() + quote
}
