package remote

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"lakeplan/ddl"
	"lakeplan/internal/execute"
	"lakeplan/lakeschema"
)

// Check runs the condition's guard, which stops at the first breach.
func (e *Executor) Check(ctx context.Context, t *lakeschema.Table, c lakeschema.Condition) (execute.Breaches, error) {
	if err := e.expect(ctx, t); err != nil {
		return nil, err
	}
	return e.check(ctx, t, c)
}

func (e *Executor) check(ctx context.Context, t *lakeschema.Table, c lakeschema.Condition) (execute.Breaches, error) {
	statements, err := ddl.Guard(e.engine, t, lakeschema.Guard{Conditions: []lakeschema.Condition{c}})
	if err != nil {
		return nil, &execute.Refusal{Problem: err.Error()}
	}
	if statements, err = e.configure(ctx, e.main, statements); err != nil {
		return nil, err
	}
	statement, err := e.main.run(ctx, statements)
	if err == nil {
		return nil, nil
	}
	if message, own := raised(err); own {
		if breach, ok := breachIn(message); ok {
			return execute.Breaches{breach}, nil
		}
		return nil, errors.New(message)
	}
	var failure *StatementError
	if errors.As(err, &failure) && c.Kind == lakeschema.Converted && c.Table != nil && missingTable().MatchString(failure.Code) {
		return execute.Breaches{{Rows: t.Data.Rows, What: "nothing has been copied to " + c.Table.Name, Remedy: "Run the backfill first."}}, nil
	}
	// A guard fails outright on a value that cannot be converted. The preflight names it.
	if failure != nil && c.Kind != lakeschema.Lossless && c.Kind != lakeschema.NoValues {
		c.Kind = lakeschema.Lossless
		if breaches, _ := e.check(ctx, t, c); len(breaches) > 0 {
			return breaches, nil
		}
	}
	return nil, e.failed(statement, err)
}

var missingTable = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^TABLE(_OR_VIEW)?_NOT_FOUND$`)
})

// ownMessage finds what one of our checks has raised. Where an engine quotes the statement, the same words
// follow a quote instead.
var ownMessage = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)(?:^|\] |Exception: )lakeplan: (.*?)(?: SQLSTATE: \w+|\n\tat |\n\nDriver stacktrace|$)`)
})

func raised(err error) (message string, own bool) {
	var failure *StatementError
	if !errors.As(err, &failure) {
		return "", false
	}
	found := ownMessage().FindStringSubmatch(failure.Message)
	if found == nil {
		return "", false
	}
	return strings.TrimSpace(found[1]), true
}

var (
	rowsAtFault = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^.*? has (\d+) row\(s\) in which (?:(.*?), such as \[(.*)\]|(.*?))\. ([A-Z].*)$`)
	})
	copyAtFault = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?s)^(.*? lacks (\d+) row\(s\) of .*, and has (\d+) other\(s\))\. (.*)$`)
	})
)

func breachIn(message string) (execute.Breach, bool) {
	number := func(digits string) int64 {
		n, _ := strconv.ParseInt(digits, 10, 64) // they are a count
		return n
	}
	if m := rowsAtFault().FindStringSubmatch(message); m != nil {
		breach := execute.Breach{Rows: number(m[1]), What: m[2] + m[4], Remedy: m[5]}
		if m[2] != "" {
			breach.Examples = []string{m[3]}
		}
		return breach, true
	}
	if m := copyAtFault().FindStringSubmatch(message); m != nil {
		return execute.Breach{Rows: number(m[2]) + number(m[3]), What: "the copy differs: " + m[1], Remedy: m[4]}, true
	}
	return execute.Breach{}, false
}
