package aggregate

import (
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Saved returns the types of the columns in which a plan.Partial aggregate yields a call's running value.
func Saved(call plan.Call, result types.Type) []types.Type {
	return newAccumulator(call, result, nil).saved()
}

// Streams reports whether o's Workers can pass their groups on as they go, by
// AddAndPass and Pass, in place of Add and Finish.
func (o *Operator) Streams() bool { return o.result.phase == plan.Partial && len(o.sets) == 0 }

// AddAndPass is Add, but gives push the groups that would be flushed.
func (w *Worker) AddAndPass(b *vector.Batch, push func(*vector.Batch) error) error {
	b, err := w.program.Run(b)
	if err != nil {
		return err
	}
	w.addPlain(b)
	c := w.groups
	if c.full() {
		err = w.Pass(push)
	}
	if err == nil && (c.size() > min(c.most, c.Memory.Spare()) || !c.hold.Fit(c.size())) {
		err = w.Pass(push)
		c.state = newState(c.shape)
		c.hold.Release()
	}
	return err
}

// Pass gives push all of w's groups, and forgets them.
func (w *Worker) Pass(push func(*vector.Batch) error) error {
	c := w.groups
	c.freeze()
	err := c.emit(&c.out, 0, c.len(), push)
	c.reset()
	c.seen, c.runs = 0, 0
	return err
}
