// Package session runs a client's statements: it parses, binds and plans them,
// and hands their work to the catalog or to a compute node.
//
// A statement sees one snapshot: its transaction's, or one taken when it first needs the catalog.
package session

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/fe/system"
	"github.com/cistern-db/cistern/fe/variable"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/like"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// The levels of a condition.
const (
	note    = "Note"
	warning = "Warning"
	failure = "Error"
)

// Session is one client's state. It runs one statement at a time.
type Session struct {
	host *Host
	*process

	database    string
	group       string // "" until chosen or needed
	variables   *variable.Set
	transaction transaction
	conditions  []system.Condition // of the last statement that did not list them
	questions   int64
	prepared    preparedSet

	rowCount, lastInsertID int64 // what the functions of these names give
}

// Rows receives a result set.
type Rows interface {
	// Describe is called once, before any Write, if the statement has a result set.
	Describe([]plan.Column)
	// Write must not wait for the client once ctx has ended.
	Write(ctx context.Context, b *vector.Batch) error
}

// Result is the outcome of a statement that succeeded.
type Result struct {
	AffectedRows int64
	InsertID     int64 // the first value that AUTO_INCREMENT gave
	Warnings     int
	Rest         string // the statements that follow it, if any
}

// Close ends the session, and rolls back its transaction.
func (s *Session) Close() {
	s.transaction.rollBack()
	s.host.mu.Lock()
	defer s.host.mu.Unlock()
	delete(s.host.processes, s.ID)
}

// Database returns the current database, or "".
func (s *Session) Database() string { return s.database }

// Variables returns the session's variables.
func (s *Session) Variables() *variable.Set { return s.variables }

// Reset clears all but the database and group. It implies ROLLBACK.
func (s *Session) Reset() {
	s.variables, s.conditions, s.prepared = variable.New(s.host.version), nil, preparedSet{}
	s.rowCount, s.lastInsertID = 0, 0
	s.transaction.rollBack()
}

// Execute runs the first statement of text. Unless several is set, text that has
// more is an error, and nothing runs. An error may follow some of the rows.
func (s *Session) Execute(ctx context.Context, text string, several bool, rows Rows) (Result, error) {
	var rest string
	result, err := s.perform(ctx, rows, func(st *statement) error {
		parsed, after, err := parse.Statement(text)
		if err != nil {
			return err
		}
		if rest = after; rest != "" && !several {
			return sqlerr.New(sqlerr.Syntax, "the text has several statements, but the client has not turned on multi-statements")
		}
		s.publishText(parsed, strings.TrimSpace(text[:len(text)-len(rest)]))
		return st.run(parsed)
	})
	result.Rest = rest
	return result, err
}

// perform does work as one statement, which others can see and stop.
func (s *Session) perform(ctx context.Context, rows Rows, work func(*statement) error) (_ Result, err error) {
	s.questions++
	s.host.questions.Add(1)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	st := s.begin(ctx)
	st.rows, st.cancel, st.unpin = rows, cancel, s.host.warehouse.Pin()
	s.publish(s.database, cancel)
	defer func() {
		st.unpin()
		s.publish(s.database, nil)
		if p := recover(); p != nil {
			slog.Error("statement failed", "panic", p, "stack", string(debug.Stack()))
			err = sqlerr.New(sqlerr.Unknown, "internal error: %v", p)
		}
		if err != nil {
			st.raise(failure, sqlerr.CodeOf(err), err.Error())
		}
		if err != nil || !st.listsConditions {
			s.conditions = st.raised
		}
		if err != nil || st.described {
			s.rowCount = -1
		}
	}()
	err = st.following(work)
	// Why it was stopped matters more than how it noticed, but less than a write in doubt or a lost transaction.
	if err != nil && ctx.Err() != nil && !errors.Is(err, api.ErrOutcomeUnknown) && !errors.Is(err, meta.ErrUnknown) && sqlerr.CodeOf(err) != sqlerr.Conflict {
		err = context.Cause(ctx)
	}
	if rows != nil { // a driver may prepare SELECT ROW_COUNT() before it runs it
		s.rowCount, s.lastInsertID = st.affected, cmp.Or(st.firstNumber, s.lastInsertID)
	}
	return Result{AffectedRows: st.affected, InsertID: st.firstNumber, Warnings: len(st.raised)}, err
}

// Use changes the database, the group or both, given as db, @group or db@group.
func (s *Session) Use(ctx context.Context, target string) error {
	use, err := parse.Target(target)
	if err != nil {
		return err
	}
	defer func() { s.publish(s.database, nil) }()
	return s.begin(ctx).run(use)
}

// Columns returns the columns, of a table of the current database, whose names
// match a LIKE pattern. An empty pattern matches all.
func (s *Session) Columns(ctx context.Context, table, pattern string) ([]types.Column, error) {
	st := s.begin(ctx)
	if err := st.authorize(&ast.Show{Listing: ast.ShowColumns, Table: table}); err != nil {
		return nil, err
	}
	c, database, err := st.in("")
	if err != nil {
		return nil, err
	}
	schema, err := c.Schema(database, table)
	if err != nil {
		return nil, err
	}
	matcher := like.Compile([]byte(strings.ToLower(cmp.Or(pattern, "%"))), []byte(`\`))
	return slices.DeleteFunc(slices.Clone(schema.Columns), func(c types.Column) bool {
		return !matcher.Match([]byte(strings.ToLower(c.Name)))
	}), nil
}

func (s *Session) begin(ctx context.Context) *statement {
	return &statement{Session: s, ctx: ctx, now: time.Now().In(s.variables.Zone())}
}
