package icetable

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/apache/iceberg-go/table"

	"lakeplan/internal/execute"
)

const (
	// maxAttempts bounds the tries at one commit, and maxDoubts those that get no answer.
	maxAttempts = 40
	maxDoubts   = 3
	// commitTime is how long a commit is waited for. Stopping sooner on Ctrl-C would leave it in doubt.
	commitTime = 3 * time.Minute
)

// An attempt is a commit that is ready to be made on one state of the table.
type attempt struct {
	requirements []table.Requirement
	updates      []table.Update
	// landed reports whether a later state holds the commit.
	landed func(*State) bool
	// discard, if set, removes what only this attempt needs. It is called once it is sure not to land.
	discard func()
}

// commit loads the table, lets prepare make an attempt on it, and repeats that while other writers come
// first. prepare returns nil if there is nothing to do. Each attempt is looked up before the next is made,
// since even a refusal can be the answer to a client's own second try. doubt is set if one may yet land.
func (t *Table) commit(ctx context.Context, prepare func(*State) (*attempt, error)) (doubt bool, err error) {
	var unconfirmed []*attempt
	var beaten *attempt
	var last error
	for try, doubts := 0, 0; ; try++ {
		loading := ctx
		if try > 0 {
			loading = context.WithoutCancel(ctx)
		}
		s, err := t.Load(loading)
		switch {
		case err != nil && try > 0:
			return true, undecided{fmt.Errorf("%w, and the table could not be read to look it up: %w", last, err)}
		case err != nil:
			return false, err
		case beaten != nil && beaten.landed(s), slices.ContainsFunc(unconfirmed, func(a *attempt) bool { return a.landed(s) }):
			return doubt, nil
		case beaten != nil && beaten.discard != nil:
			beaten.discard()
		}
		switch {
		case errors.Is(last, errDenied):
			return doubt, last
		case ctx.Err() != nil:
			return doubt, ctx.Err()
		case s.ReadOnly != nil:
			return doubt, s.ReadOnly
		case try == maxAttempts || doubts == maxDoubts:
			return doubt, undecided{fmt.Errorf("gave up after %d tries: %w", try, last)}
		}
		a, err := prepare(s)
		if a == nil || err != nil {
			return doubt, err
		}
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), commitTime)
		last, beaten = t.home.Commit(limited, s, a.requirements, a.updates), nil
		cancel()
		switch {
		case last == nil:
			return doubt, nil
		case errors.Is(last, ErrInDoubt):
			doubt, doubts, unconfirmed = true, doubts+1, append(unconfirmed, a)
		case errors.Is(last, ErrBeaten), errors.Is(last, errDenied):
			beaten = a
		default:
			if a.discard != nil {
				a.discard()
			}
			return doubt, last
		}
		pause(ctx, rand.N(10*time.Millisecond<<min(try, 7)))
	}
}

// undecided is an execute.ErrConflict in its own words.
type undecided struct{ error }

func (u undecided) Unwrap() []error { return []error{u.error, execute.ErrConflict} }

func pause(ctx context.Context, d time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(d):
	}
}
