package expr

import (
	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

// callNode runs a kernel on the rows that have no NULL argument.
type callNode struct {
	args   []node
	kernel function.Kernel
	what   string
	call   function.Call

	memo *memo // nil unless just one argument varies
}

func (c *compiler) call(e *plan.Expr, k function.Kernel, what string) *callNode {
	return &callNode{
		args: c.values(e.Args), kernel: k, what: what, memo: newMemo(e),
		call: function.Call{Type: e.Type, Args: make([]*vector.Vector, len(e.Args))},
	}
}

func (n *callNode) eval(b *vector.Batch, rows vector.Bitmap) (*vector.Vector, error) {
	if err := evalAll(n.call.Args, n.args, b, rows); err != nil {
		return nil, err
	}
	if v := n.memo.lookUp(n); v != nil {
		return v, nil
	}
	return n.run(&n.call, b.Len, rows)
}

func (n *callNode) run(c *function.Call, length int, rows vector.Bitmap) (*vector.Vector, error) {
	c.Len, c.Rows = length, c.Rows.Assign(rows, length)
	for _, arg := range c.Args {
		arg.DropNulls(c.Rows)
	}
	return c.Run(n.kernel, n.what)
}
