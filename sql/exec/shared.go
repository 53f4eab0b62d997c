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

func (q *query) with(ctx context.Context, n *plan.With, c consumer) error {
	s := &shared{outer: q.scope, id: n.ID, columns: n.Definition.Output(), definition: n.Definition}
	s.rows = q.newRows(s.columns)
	defer s.rows.Close()
	return q.within(s).produce(ctx, n.Input, c)
}

func (q *query) read(ctx context.Context, n *plan.Read, c consumer) error {
	s := q.scope
	for s != nil && s.id != n.ID {
		s = s.outer
	}
	if s == nil {
		return fmt.Errorf("the plan reads %s outside its definition", n.Name)
	}
	if s.definition != nil {
		s.once.Do(func() {
			if s.err = q.within(s.outer).produce(ctx, s.definition, into(s.rows)); s.err == nil {
				s.err = s.rows.Finish()
			}
		})
	}
	if s.err != nil {
		return s.err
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
