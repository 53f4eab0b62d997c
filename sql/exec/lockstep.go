package exec

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/cistern-db/cistern/sql/plan"
)

// A step is a plan node that has an exchange below it. Every node of a mesh takes
// each step once, and all in one order: by producing its rows, or by passing it.
type step struct {
	number int          // of an exchange
	reads  []*plan.Read // that come first, as they lie in the rounds of a recursion
	inputs []plan.Node  // in the order in which they run
	taken  atomic.Bool
}

// stepsOf finds the steps of a plan. A Read is one if its definition is.
func stepsOf(root plan.Node) map[plan.Node]*step {
	steps, definitions, exchanges := map[plan.Node]*step{}, map[plan.SharedID]bool{}, 0
	var find func(plan.Node) bool
	find = func(n plan.Node) (is bool) {
		s := &step{inputs: plan.Inputs(n)}
		switch n := n.(type) {
		case *plan.Exchange:
			is, s.number = true, exchanges
			exchanges++
		case *plan.Join:
			s.inputs = []plan.Node{n.Right, n.Left}
		case *plan.With:
			definitions[n.ID], s.inputs = find(n.Definition), []plan.Node{n.Input}
		case *plan.Read:
			is = definitions[n.ID]
		case *plan.Recursive:
			plan.Walk(n.Step.Input, func(part plan.Node) {
				if read, ok := part.(*plan.Read); ok && definitions[read.ID] {
					is, s.reads = true, append(s.reads, read)
				}
			})
			s.inputs = []plan.Node{n.Anchor.Input}
		}
		for _, input := range s.inputs {
			is = find(input) || is
		}
		if is {
			steps[n] = s
		}
		return is
	}
	find(root)
	return steps
}

// take runs a step, and then passes the inputs that it had no need of. Without a consumer it passes all.
func (q *query) take(ctx context.Context, n plan.Node, s *step, c *consumer) error {
	s.taken.Store(true)
	for _, read := range s.reads {
		if _, err := q.computed(ctx, read); err != nil {
			return err
		}
	}
	var err error
	switch n := n.(type) {
	case *plan.Exchange:
		return q.exchange(ctx, n, c)
	case *plan.With:
		if c == nil {
			inner, end := q.defining(n)
			defer end()
			return inner.pass(ctx, n.Input)
		}
	case *plan.Read:
		_, err = q.computed(ctx, n) // for a later Read, which may be the first on this node
	}
	if c != nil && err == nil {
		err = q.operate(ctx, n, *c)
	}
	for i := 0; i < len(s.inputs) && err == nil; i++ {
		err = q.pass(ctx, s.inputs[i])
	}
	return err
}

// pass does what other nodes need of n, whose rows this one does not want, unless n has run.
func (q *query) pass(ctx context.Context, n plan.Node) error {
	s := q.steps[n]
	if s == nil || s.taken.Load() {
		return nil
	}
	if q.Profile != nil {
		op := q.Profile.byNode[n]
		defer q.operator.lend(op, time.Now())
		q = q.onAccountOf(op)
	}
	return q.take(ctx, n, s, nil)
}
