package remote

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"lakeplan/internal/execute"
	"lakeplan/internal/input"
	"lakeplan/lakeschema"
)

// ownMessage finds what one of our checks has raised. Where an engine quotes the statement, the same words
// follow a quote instead.
var ownMessage = input.Pattern(`(?s)(?:^|\] |Exception: )lakeplan: (.*?)(?: SQLSTATE: \w+|\n\tat |\n\nDriver stacktrace|$)`)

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
	rowsAtFault = input.Pattern(`(?s)^.*? has (\d+) row\(s\) in which (?:(.*?), such as \[(.*)\]|(.*?))\. ([A-Z].*)$`)
	copyAtFault = input.Pattern(`(?s)^(.*? lacks (\d+) row\(s\) of .*, and has (\d+) other\(s\))\. (.*)$`)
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

// failed returns the error of a statement: one of our checks speaks for itself.
func (e *Executor) failed(statement string, err error) error {
	if errors.Is(err, context.Canceled) {
		return err
	} else if message, own := raised(err); own {
		return errors.New(message)
	}
	const longest = 120
	short := []rune(strings.Join(strings.Fields(strings.ReplaceAll(statement, "/* "+lakeschema.OwnSQL+" */", "")), " "))
	if len(short) > longest {
		short = append(short[:longest], '…')
	}
	return fmt.Errorf("%s failed on %s: %w", e.engine, string(short), err)
}

// conflict matches what Iceberg, Delta and Hudi say when another writer came first, or when a commit's fate is
// not known. A backfill is safe to repeat in both cases.
var conflict = input.Pattern(`(?i)conflicting (delete )?files|found (new )?conflicting|cannot commit|failed to commit|` +
	`missing required files|CommitFailed|CommitStateUnknown|Concurrent\w+Exception|DELTA_CONCURRENT|WriteConflict|` +
	`TRANSACTION_CONFLICT|ICEBERG_COMMIT_ERROR`)

func conflicts(err error) bool {
	var failure *StatementError
	return errors.As(err, &failure) && conflict().MatchString(failure.Code+" "+failure.Message)
}
