// Package aggregate computes aggregate functions over groups of rows.
//
// Each worker groups rows in a table of its own. While the tables are small they
// are simply merged at the end. One that outgrows the CPU's cache is flushed, as
// partial rows, into parts by the hash of the key; parts go to disk when memory
// is refused, and each is merged alone. Where searching a table finds little,
// a worker stops searching and only joins neighbours with equal keys.
//
// A DISTINCT call first groups by the keys and its arguments, in the same way,
// and then takes each of those groups as one row.
package aggregate

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Options are what an Operator has of its query.
type Options struct {
	Workers, BatchRows int
	Memory             *memory.Account
	Disk               spill.Disk
	Collide            bool
	// Pause is fair.Pause under the query's context.
	Pause func() error
	// Each calls task for 0 up to n, on up to Workers goroutines.
	Each func(ctx context.Context, n int, task func(ctx context.Context, worker, i int) error) error
}

// Operator is one run of an aggregate.
type Operator struct {
	input   []plan.Column
	exprs   []*plan.Expr // the keys, then the arguments of plain, then those of sets
	plain   []use
	sets    []*set
	result  Result
	workers []*Worker
}

// A use is calls that take the expressions from up to to.
type use struct {
	calls    []int
	from, to int
}

// A set is the distinct keys and arguments of some calls.
type set struct {
	use
	result Result
}

// New returns an Operator that has no rows yet. Close it.
func New(n *plan.Aggregate, options Options) *Operator {
	o := &Operator{input: n.Input.Output(), exprs: slices.Clone(n.Keys)}
	o.result.shape = &shape{Options: options, keys: typesOf(n.Keys), calls: n.Calls, phase: n.Phase, results: n.Results}
	for i, call := range n.Calls {
		if n.Phase != plan.Partial {
			o.result.results = append(o.result.results, n.Columns[len(n.Keys)+i].Type)
		}
		if n.Phase == plan.Final {
			continue
		}
		args := call.Args()
		u := use{[]int{i}, len(o.exprs), len(o.exprs) + len(args)}
		same := func(s *set) bool { return slices.EqualFunc(o.exprs[s.from:s.to], args, (*plan.Expr).Equal) }
		if !call.Distinct || call.Func == plan.Min || call.Func == plan.Max {
			o.plain = append(o.plain, u)
		} else if at := slices.IndexFunc(o.sets, same); at >= 0 {
			o.sets[at].calls = append(o.sets[at].calls, i)
			continue
		} else {
			o.sets = append(o.sets, &set{u, Result{shape: &shape{Options: options, keys: typesOf(slices.Concat(n.Keys, args))}}})
		}
		o.exprs = append(o.exprs, args...)
	}
	return o
}

func typesOf(exprs []*plan.Expr) (all []types.Type) {
	for _, e := range exprs {
		all = append(all, e.Type)
	}
	return all
}

// Worker takes some of an Operator's input.
type Worker struct {
	*Operator
	program *expr.Program
	groups  *collector
	members []*collector // of each set
	member  vector.Batch
}

// Worker returns a new Worker. Call it one at a time.
func (o *Operator) Worker() *Worker {
	w := &Worker{Operator: o, program: expr.Compile(o.exprs, o.input), groups: o.result.collector()}
	for _, s := range o.sets {
		w.members = append(w.members, s.result.collector())
	}
	o.workers = append(o.workers, w)
	return w
}

func (r *Result) collector() *collector {
	c := newCollector(r.shape, 0)
	r.collectors = append(r.collectors, c)
	return c
}

// Add takes the live rows of b.
func (w *Worker) Add(b *vector.Batch) error {
	if w.result.phase == plan.Final {
		return w.groups.absorb(b)
	}
	b, err := w.program.Run(b)
	if err != nil {
		return err
	}
	for i, s := range w.sets {
		columns := append(append(w.member.Columns[:0], b.Columns[:len(w.result.keys)]...), b.Columns[s.from:s.to]...)
		w.member = vector.Batch{Columns: columns, Len: b.Len, Live: b.Live}
		if err := w.members[i].absorb(&w.member); err != nil {
			return err
		}
	}
	if len(w.plain) == 0 && len(w.sets) > 0 {
		return nil // the sets have every key
	}
	w.addPlain(b)
	return w.groups.end()
}

func (w *Worker) addPlain(b *vector.Batch) {
	w.groups.begin(b)
	for _, u := range w.plain {
		w.groups.add(u.calls[0], b.Columns[u.from:u.to])
	}
}

// Finish ends the input. The Result lasts until o is closed.
func (o *Operator) Finish(ctx context.Context) (*Result, error) {
	if len(o.workers) == 0 {
		o.Worker()
	}
	for _, s := range o.sets {
		if err := o.drain(ctx, s); err != nil {
			return nil, err
		}
	}
	return &o.result, o.result.combine(ctx)
}

// drain gives the members of a set to its calls.
func (o *Operator) drain(ctx context.Context, s *set) error {
	defer s.result.Close()
	if err := s.result.combine(ctx); err != nil {
		return err
	}
	r, morsels := &o.result, s.result.Morsels()
	var readers []func(context.Context, int, func(*vector.Batch) error) error
	for len(readers) < min(morsels, r.Workers) {
		if readers = append(readers, s.result.Reader()); len(r.collectors) < len(readers) {
			r.collector()
		}
	}
	return r.Each(ctx, morsels, func(ctx context.Context, worker, morsel int) error {
		c := r.collectors[worker]
		return readers[worker](ctx, morsel, func(b *vector.Batch) error {
			c.begin(b)
			for _, call := range s.calls {
				c.add(call, b.Columns[len(r.keys):])
			}
			return c.end()
		})
	})
}

// Close frees o's memory and files.
func (o *Operator) Close() {
	for _, s := range o.sets {
		s.result.Close()
	}
	o.result.Close()
}

// Run computes n on one goroutine, with no limit on memory. fill gives add the input.
func Run(ctx context.Context, n *plan.Aggregate, fill func(add func(*vector.Batch) error) error, push func(*vector.Batch) error) error {
	o := New(n, Options{Workers: 1, BatchRows: vector.BatchRows, Each: inTurn, Pause: func() error { return fair.Pause(ctx) }})
	defer o.Close()
	if err := fill(o.Worker().Add); err != nil {
		return err
	}
	result, err := o.Finish(ctx)
	if err != nil {
		return err
	}
	read := result.Reader()
	return inTurn(ctx, result.Morsels(), func(ctx context.Context, _, morsel int) error { return read(ctx, morsel, push) })
}

func inTurn(ctx context.Context, n int, task func(ctx context.Context, worker, i int) error) error {
	for i := range n {
		if err := fair.Pause(ctx); err != nil {
			return err
		}
		if err := task(ctx, 0, i); err != nil {
			return err
		}
	}
	return nil
}
