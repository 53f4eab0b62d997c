package exec

import (
	"cmp"
	"context"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

func (q *query) union(ctx context.Context, n *plan.Union, c consumer) error {
	branches := sequence{to: c}
	for _, b := range n.Branches {
		if err := branches.run(func(c consumer) error { return q.branch(ctx, b, c) }); err != nil {
			return err
		}
	}
	return nil
}

func (q *query) branch(ctx context.Context, b plan.Branch, c consumer) error {
	return q.produce(ctx, b.Input, c.picking(b.Input.Output(), b.From))
}

// picking returns c behind an operator that passes on the given columns of its input.
func (c consumer) picking(input []plan.Column, ids []plan.ColumnID) consumer {
	positions := make([]int, len(ids))
	for i, id := range ids {
		positions[i] = plan.Position(input, id)
	}
	return c.after(func(next sink) sink { return &pick{sink: next, positions: positions} })
}

type pick struct {
	sink
	positions []int
	batch     vector.Batch
}

func (p *pick) push(morsel int, b *vector.Batch) error {
	p.batch = vector.Batch{Columns: p.batch.Columns[:0], Len: b.Len, Live: b.Live}
	for _, at := range p.positions {
		p.batch.Columns = append(p.batch.Columns, b.Columns[at])
	}
	return p.sink.push(morsel, &p.batch)
}

func (q *query) expand(ctx context.Context, n *plan.Expand, c consumer) error {
	// As one program, the sets compute what they share once.
	exprs, input := slices.Concat(n.Sets...), n.Input.Output()
	return q.produce(ctx, n.Input, c.after(func(next sink) sink {
		return &expand{sink: next, node: n, program: expr.Compile(exprs, input)}
	}))
}

type expand struct {
	sink
	node         *plan.Expand
	program      *expr.Program
	input, batch vector.Batch
	ctx          context.Context
}

func (e *expand) begin(ctx context.Context) {
	e.ctx = ctx
	e.sink.begin(ctx)
}

// coded makes each column of plain text its own dictionary, so that grouping
// searches for a value once and not for every set.
func (e *expand) coded(b *vector.Batch) *vector.Batch {
	e.input = vector.Batch{Columns: append(e.input.Columns[:0], b.Columns...), Len: b.Len, Live: b.Live}
	for i, v := range b.Columns {
		if v.Layout != vector.Bytes || v.Const || len(e.node.Sets) < 3 {
			continue
		}
		copied := vector.NewBuilder(v.Type)
		copied.AppendAll(v)
		dict := copied.Vector()
		dict.Valid = nil
		e.input.Columns[i] = &vector.Vector{
			Type: v.Type, Layout: vector.Int32, Len: v.Len, Valid: v.Valid, Data: vector.BytesOf(vector.Ascending(v.Len)), Hi: int64(v.Len - 1), Dict: dict,
		}
	}
	return &e.input
}

func (e *expand) push(morsel int, b *vector.Batch) error {
	all, err := e.program.Run(e.coded(b))
	width := len(e.node.Columns)
	for set := 0; set < len(e.node.Sets) && err == nil; set++ {
		e.batch = vector.Batch{Columns: all.Columns[set*width:][:width:width], Len: b.Len, Live: b.Live}
		err = cmp.Or(e.sink.push(morsel, &e.batch), fair.Pause(e.ctx))
	}
	return err
}
