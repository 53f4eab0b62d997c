package expr

import (
	"slices"

	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// maxDictionary is the largest dictionary that is worth computing on whole.
const maxDictionary = 16 * vector.BatchRows

// callNode runs a kernel on the rows that have no NULL argument.
type callNode struct {
	args   []node
	kernel function.Kernel
	what   string
	call   function.Call

	dict       *vector.Vector // the dictionary last seen
	dictResult *vector.Vector // the kernel's result for it; nil if that failed
	view       vector.Vector
	codes      []int64
	slots      []int32
}

func (c *compiler) call(e *plan.Expr, k function.Kernel, what string) *callNode {
	return &callNode{
		args: c.values(e.Args), kernel: k, what: what,
		call: function.Call{Type: e.Type, Args: make([]*vector.Vector, len(e.Args))},
	}
}

func (n *callNode) eval(b *vector.Batch, rows vector.Bitmap) (*vector.Vector, error) {
	if err := evalAll(n.call.Args, n.args, b, rows); err != nil {
		return nil, err
	}
	if v := n.throughDictionary(); v != nil {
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

// throughDictionary computes once for each dictionary entry, if one argument
// has a dictionary and the others are constants. Otherwise it returns nil.
func (n *callNode) throughDictionary() *vector.Vector {
	var v *vector.Vector
	for i, arg := range n.args {
		if _, ok := arg.(constant); !ok {
			if v != nil {
				return nil
			}
			v = n.call.Args[i]
		}
	}
	if v == nil || v.Dict == nil || v.Dict.Len > maxDictionary {
		return nil
	}
	if v.Dict != n.dict {
		// The result may become a dictionary itself, so it gets memory of its own.
		whole := &function.Call{Type: n.call.Type, Args: slices.Clone(n.call.Args)}
		whole.Args[slices.Index(whole.Args, v)] = v.Dict
		// An entry that fails may belong to no selected row: the plain path decides.
		n.dictResult, _ = n.run(whole, v.Dict.Len, nil)
		n.dict = v.Dict
	}
	switch result := n.dictResult; {
	case result == nil:
		return nil
	case result.Type.Class() == types.Text && result.Valid == nil:
		n.view = *v
		n.view.Type, n.view.Dict = result.Type, result
		return &n.view
	default:
		n.slots = n.slots[:0]
		for _, code := range v.Ints(&n.codes) {
			n.slots = append(n.slots, int32(code))
		}
		n.call.Out.Take(result, n.slots)
		n.call.Out.KeepValid(v.Valid)
		return n.call.Out.Vector()
	}
}
