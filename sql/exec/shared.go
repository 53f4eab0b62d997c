package exec

import (
	"context"
	"fmt"
	"sync"

	"github.com/cistern-db/cistern/sql/exec/dynamic"
	"github.com/cistern-db/cistern/sql/exec/rowset"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// shared is the rows of a With, or of one round of a Recursive, and through
// outer all others that are in scope.
type shared struct {
	outer   *shared
	id      plan.SharedID
	columns []plan.Column
	rows    *rowset.Set

	definition plan.Node // nil if rows are there from the start
	once       sync.Once
	err        error
}

// within returns q with another scope.
func (q *query) within(scope *shared) *query {
	inner := *q
	inner.scope = scope
	return &inner
}

func typesOf(columns []plan.Column) []types.Type {
	list := make([]types.Type, len(columns))
	for i, c := range columns {
		list[i] = c.Type
	}
	return list
}

func (q *query) newRows(columns []plan.Column) *rowset.Set {
	return rowset.New(typesOf(columns), q.BatchRows, q.Memory, q.Disk)
}

// into returns a consumer that fills rows.
func into(rows *rowset.Set) consumer {
	return consumer{open: func() sink { return collector(rows.Writer().Add) }}
}

// defining returns q with n's definition in scope, up to the call of end.
func (q *query) defining(n *plan.With) (_ *query, end func()) {
	s := &shared{outer: q.scope, id: n.ID, columns: n.Definition.Output(), definition: n.Definition}
	s.rows = q.newRows(s.columns)
	return q.within(s), s.rows.Close
}

func (q *query) with(ctx context.Context, n *plan.With, c consumer) error {
	inner, end := q.defining(n)
	defer end()
	return inner.produce(ctx, n.Input, c)
}

// computed returns what n reads, which the first call computes.
func (q *query) computed(ctx context.Context, n *plan.Read) (*shared, error) {
	s := q.scope
	for s != nil && s.id != n.ID {
		s = s.outer
	}
	if s == nil {
		return nil, fmt.Errorf("the plan reads %s outside its definition", n.Name)
	}
	if s.definition != nil {
		s.once.Do(func() {
			if s.err = q.within(s.outer).produce(ctx, s.definition, into(s.rows)); s.err == nil {
				s.err = s.rows.Finish()
			}
		})
	}
	return s, s.err
}

func (q *query) read(ctx context.Context, n *plan.Read, c consumer) error {
	s, err := q.computed(ctx, n)
	if err != nil {
		return err
	}
	if len(n.Dynamic) > 0 {
		c = c.after(func(next sink) sink { return &sifter{sink: next, sieve: q.board.Sieve(n.Dynamic, n.Columns)} })
	}
	return q.replay(ctx, s.rows, c.picking(s.columns, n.From))
}

type sifter struct {
	sink
	sieve *dynamic.Sieve
	selection
}

func (s *sifter) begin(ctx context.Context) {
	s.sieve.Refresh()
	s.sink.begin(ctx)
}

func (s *sifter) push(morsel int, b *vector.Batch) error {
	s.mask = s.mask.Assign(b.Live, b.Len)
	if err := s.sieve.Keep(b, s.mask, nil); err != nil || !s.mask.Any() {
		return err
	}
	return s.sink.push(morsel, s.apply(b.Columns, b.Len))
}

// replay gives c the rows of a finished set.
func (q *query) replay(ctx context.Context, rows *rowset.Set, c consumer) error {
	return q.drive(ctx, rows.Morsels(), func() reader {
		return func(_ context.Context, morsel int, push func(*vector.Batch) error) error {
			return rows.Read(morsel, push)
		}
	}, c)
}
