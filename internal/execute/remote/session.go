package remote

import (
	"context"
	"fmt"
	"regexp"
	"slices"
)

// session remembers the settings that it has been given.
type session struct {
	Session
	settings []string
}

// run returns the statement that fails, if one does.
func (s *session) run(ctx context.Context, statements []string) (string, error) {
	for _, statement := range statements {
		if _, err := s.Exec(ctx, statement); err != nil {
			return statement, err
		}
	}
	return "", nil
}

// configure runs the settings with which the statements of ddl.Guard begin, unless they are in force, and returns
// the checks that follow them.
func (e *Executor) configure(ctx context.Context, s *session, statements []string) (checks []string, err error) {
	n := 0
	for n < len(statements) && isSetting.MatchString(statements[n]) {
		n++
	}
	if settings := statements[:n]; !slices.Equal(settings, s.settings) {
		if statement, err := s.run(ctx, settings); err != nil {
			return nil, e.failed(statement, err)
		}
		s.settings = settings
	}
	return statements[n:], nil
}

var isSetting = regexp.MustCompile(`^(--.*\n)*SET `)

// text returns a cell as text, or "" if there is none.
func text(rows [][]any, row, column int) string {
	if row >= len(rows) || column >= len(rows[row]) || rows[row][column] == nil {
		return ""
	}
	return fmt.Sprint(rows[row][column])
}
