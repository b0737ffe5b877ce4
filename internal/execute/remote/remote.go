// Package remote is the executor for an engine that takes SQL. It runs the statements that a plan's files
// hold, guards included. Packages trino and spark supply the connection.
package remote

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"

	"lakeplan/ddl"
	"lakeplan/internal/execute"
	"lakeplan/internal/rowsql"
	"lakeplan/lakeschema"
)

// Client opens sessions on one engine.
type Client interface {
	Open(ctx context.Context) (Session, error)
	Close() error
}

// Session runs one statement at a time, and keeps its settings. When ctx ends, it cancels the statement on
// the engine. An error that the engine itself reports is a *StatementError.
type Session interface {
	// Exec runs a statement to its end, and returns how many rows it changed, or -1.
	Exec(ctx context.Context, statement string) (int64, error)
	Query(ctx context.Context, statement string) ([][]any, error)
	// Stamp returns a text that differs whenever the names or types of a table's columns do, at less cost than a
	// query. The table's name is in SQL.
	Stamp(ctx context.Context, table string) (string, error)
	Close() error
}

// StatementError is an engine's answer that a statement has failed.
type StatementError struct {
	// Code is the name of the error, or of the exception's class.
	Code, Message string
}

func (e *StatementError) Error() string {
	message, _, _ := strings.Cut(strings.TrimSpace(e.Message), "\n")
	if strings.Contains(message, e.Code) {
		return message
	}
	return e.Code + ": " + message
}

// Executor carries out operations through a Client.
type Executor struct {
	name     string
	client   Client
	parallel int
	// pause waits before a batch is tried again.
	pause func(ctx context.Context, try int) error

	// engine is the server's own version, and main the session for all but batches. Both are set by connect.
	engine lakeschema.Engine
	main   *session
	// located is the location at which the engine was seen to have the table.
	located string
	// passed has the engine's stamp of the table at the time when each guard on columns passed, by the guard's text.
	passed sync.Map
}

var _ execute.Executor = (*Executor)(nil)

// New returns the executor for "spark" or "trino", which runs up to parallel batches at once. It connects
// on first use.
func New(name string, client Client, parallel int) *Executor {
	return &Executor{name: name, client: client, parallel: max(parallel, 1), pause: execute.Pause}
}

// Name is the engine's.
func (e *Executor) Name() string { return e.name }

// Close ends the connection.
func (e *Executor) Close() error {
	if e.main != nil {
		return errors.Join(e.main.Close(), e.client.Close())
	}
	return e.client.Close()
}

func (e *Executor) connect(ctx context.Context) error {
	if e.main != nil {
		return nil
	}
	s, err := e.open(ctx)
	if err != nil {
		return err
	}
	rows, err := s.Query(ctx, "SELECT version()")
	if err != nil {
		return errors.Join(fmt.Errorf("connections.%s: %w", e.name, err), s.Close())
	}
	// Builds add to the number, as in "4.1.2 f0bb2e6" or "476-e.1".
	version := text(rows, 0, 0)
	if end := strings.IndexFunc(version, func(r rune) bool { return r != '.' && (r < '0' || r > '9') }); end >= 0 {
		version = version[:end]
	}
	if e.engine, err = ddl.Lookup(e.name + "@" + version); err != nil {
		return errors.Join(fmt.Errorf("connections.%s: %w", e.name, err), s.Close())
	}
	e.main = s
	return nil
}

func (e *Executor) open(ctx context.Context) (*session, error) {
	s, err := e.client.Open(ctx)
	if err != nil {
		return nil, fmt.Errorf("connections.%s: %w", e.name, err)
	}
	return &session{Session: s}, nil
}

func (e *Executor) target(t *lakeschema.Table) rowsql.Target {
	return rowsql.Target{Engine: e.engine.Name, Version: e.engine.Version, Table: t}
}

// Accept spells every statement for the server's own version, and makes sure that it has the same table.
func (e *Executor) Accept(ctx context.Context, work execute.Work) error {
	if err := e.connect(ctx); err != nil {
		return err
	}
	table := work.Table
	for _, op := range work.Ops {
		_, err := e.engine.Fit(table, op)
		if err == nil {
			_, err = ddl.Statements(e.engine, table, op)
		}
		if err != nil {
			return &execute.Refusal{Problem: err.Error(), Remedy: fmt.Sprintf("plan for the engine that is connected, with --engine %s", e.engine)}
		}
		if table, err = lakeschema.Simulate(table, op); err != nil {
			return err
		}
	}
	if work.Table == nil {
		return nil
	}
	return e.locate(ctx, work.Table)
}
