package window

import (
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/vector"
)

// An edge computes the key at which each row's RANGE frame ends. It is NULL
// where that lies outside the key's type, as the day after 9999-12-31 does.
type edge struct {
	program *expr.Program
	mask    vector.Bitmap
}

// keepEdge returns the column that holds e as an edge.
func (b *Buffer) keepEdge(e *plan.Expr) int {
	for at := range b.edges {
		if b.exprs[at].Equal(e) {
			return at
		}
	}
	b.edges[len(b.exprs)] = &edge{program: expr.Compile([]*plan.Expr{e}, b.input)}
	b.exprs = append(b.exprs, e)
	return len(b.exprs) - 1
}

// append adds the edges of some rows of batch to out, and finds those that overflow by halving.
func (e *edge) append(out *vector.Builder, batch *vector.Batch, rows []int32) error {
	e.mask = vector.Resize(e.mask, vector.Words(batch.Len))
	clear(e.mask)
	for _, row := range rows {
		e.mask.Set(int(row))
	}
	switch edges, err := e.program.Run(&vector.Batch{Columns: batch.Columns, Len: batch.Len, Live: e.mask}); {
	case err == nil:
		out.Append(edges.Columns[0], rows)
	case sqlerr.CodeOf(err) != sqlerr.Overflow:
		return err
	case len(rows) == 1:
		out.AppendNull()
	default:
		if err := e.append(out, batch, rows[:len(rows)/2]); err != nil {
			return err
		}
		return e.append(out, batch, rows[len(rows)/2:])
	}
	return nil
}
