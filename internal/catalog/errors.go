package catalog

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"strings"

	"lakeplan/internal/input"
	"lakeplan/lakeschema"
)

var (
	// errNotFound is a catalog's own word that it has no such table, view or namespace.
	errNotFound = errors.New("the catalog does not have this")
	// errUnavailable marks a server that is down, slow or throttling.
	errUnavailable = errors.New("the catalog is unavailable")
)

// fault is an error in lakeplan's words. Only detail, which is another's, may hold a secret.
type fault struct {
	problem, detail, remedy string
	// is is what the error satisfies.
	is error
}

func (f *fault) Error() string { return strings.TrimSuffix(f.problem+": "+f.detail, ": ") }
func (f *fault) Unwrap() error { return f.is }

// worded returns err as an InputError at location, without secrets. It drops the causes, so that a
// missing file, such as the catalog's database or a table's metadata, cannot pass for a missing table.
func (s *Service) worded(location string, err error) error {
	if err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	e := &lakeschema.InputError{Pos: lakeschema.Position{File: location}}
	if f, ok := errors.AsType[*fault](err); ok {
		e.Problem, e.Remedy = f.problem, f.remedy
		if f.detail != "" {
			e.Problem += ": " + brief(s.secrets.redact(f.detail))
		}
		return &caused{e, f.is}
	}
	e.Problem = s.secrets.redact(err.Error())
	if errors.Is(err, errors.ErrUnsupported) {
		return &caused{e, errors.ErrUnsupported}
	}
	return e
}

// caused is an error that also satisfies a cause, whose text it does not show.
type caused struct{ shown, cause error }

func (c *caused) Error() string { return c.shown.Error() }

func (c *caused) Unwrap() []error {
	if c.cause == nil {
		return []error{c.shown}
	}
	return []error{c.shown, c.cause}
}

// Redact returns err with the catalogs' secrets taken out of its text. errors.Is still sees its causes.
func (s *Service) Redact(err error) error {
	if err == nil {
		return nil
	}
	if text := s.secrets.redact(err.Error()); text != err.Error() {
		return &caused{errors.New(text), err}
	}
	return err
}

// brief cuts a server's message, which may be a page or a stack trace, to one line.
func brief(text string) string {
	const longest = 300
	line := []rune(strings.Join(strings.Fields(text), " "))
	if len(line) > longest {
		return string(line[:longest]) + "..."
	}
	return string(line)
}

// unreachable words a failure of the network, and returns nil for any other.
func (c *catalog) unreachable(err error, timedOut bool) error {
	if f, ok := errors.AsType[*fault](err); ok {
		return f
	}
	network, failed := errors.AsType[*net.OpError](err)
	switch {
	case errors.Is(err, errNotFound):
		return nil
	case timedOut || failed && network.Timeout():
		return &fault{problem: fmt.Sprintf("%s did not answer within %s", c, input.FormatDuration(c.timeout)),
			remedy: "check the server, or raise the catalog's timeout", is: errUnavailable}
	case failed:
		return &fault{problem: fmt.Sprintf("%s cannot be reached", c), detail: network.Err.Error(),
			remedy: "check its address, and that the server is up", is: errUnavailable}
	case errors.Is(err, io.EOF), errors.Is(err, io.ErrUnexpectedEOF), strings.Contains(err.Error(), "server closed idle connection"):
		return &fault{problem: fmt.Sprintf("%s closed the connection", c), remedy: "check the server, and the kind of sign-in that it wants", is: errUnavailable}
	}
	return nil
}

// String names the catalog in a message.
func (c *catalog) String() string {
	return strings.TrimSuffix("the catalog "+c.name+" at "+c.address, " at ")
}

func (c *catalog) refused(detail, remedy string) error {
	return &fault{problem: fmt.Sprintf("%s refused access", c), detail: detail, remedy: remedy}
}

func (c *catalog) failed(err error) error {
	return &fault{problem: fmt.Sprintf("%s failed", c), detail: err.Error()}
}

// otherwise words an error that no rule of a backend has.
func (c *catalog) otherwise(err error) error {
	if _, worded := errors.AsType[*fault](err); worded || err == nil || errors.Is(err, context.Canceled) {
		return err
	}
	return c.failed(err)
}
