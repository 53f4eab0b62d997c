// Package exec runs plans.
//
// Execution is push-based and morsel-driven. A pipeline starts at a source of
// morsels and ends at an operator that needs all its input. Each worker takes
// the next morsel and pushes it, a batch at a time, through operators of its
// own, so nothing is locked per batch. Morsels are numbered, which gives rows an
// order that does not depend on which worker took them.
package exec

import (
	"cmp"
	"context"
	"fmt"
	"runtime"
	"sync"

	"github.com/cistern-db/cistern/sql/exec/dynamic"
	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/exec/mesh"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/vector"
)

// Options change how a plan runs, never what it gives. Zero means the default.
type Options struct {
	Workers   int // one for each core
	BatchRows int // vector.BatchRows, which is also the most
	// Memory is what the query's operators draw on, and Disk where they spill
	// when it is refused. Without the first there is no limit; without the second, no spilling.
	Memory *memory.Account
	Disk   spill.Disk
	// Collide makes every hash collide, for tests.
	Collide bool
	// Profile, if set, is filled with what each operator did.
	Profile *Profile
	// Mesh joins the nodes that run a distributed plan, each with the same root.
	// Only the first emits rows. When one fails, the caller must cancel the others.
	Mesh mesh.Mesh
}

// Run runs root with the default options.
func Run(ctx context.Context, root plan.Node, tables source.Tables, emit func(*vector.Batch) error) error {
	return Options{}.Run(ctx, root, tables, emit)
}

// Run gives root's rows to emit, in order, one call at a time. A batch has at
// least one row, all of them live, and lasts only for that call. tables may be
// nil if root has no scan.
func (o Options) Run(ctx context.Context, root plan.Node, tables source.Tables, emit func(*vector.Batch) error) error {
	o.Workers, o.BatchRows = cmp.Or(o.Workers, runtime.GOMAXPROCS(0)), cmp.Or(o.BatchRows, vector.BatchRows)
	ctx, end := fair.Begin(ctx)
	defer end()
	if o.Disk != nil {
		o.Disk = pacedDisk{o.Disk, ctx}
	}
	q := &query{Options: o, tables: tables, board: new(dynamic.Board), sequences: new(sync.Map)}
	if o.Profile != nil {
		o.Profile.start(q, root)
	}
	return guard(func() error {
		if o.Mesh != nil {
			if q.steps = stepsOf(root); o.Mesh.Self() > 0 {
				return q.pass(ctx, root)
			}
		}
		return q.produce(ctx, root, inOrder(emit))
	})
}

// A query is copied for parts of its plan, so whatever they share is behind a pointer.
type query struct {
	Options
	operator *operator // whose work this is; nil without a Profile
	scope    *shared
	tables   source.Tables
	board    *dynamic.Board
	steps    map[plan.Node]*step // nil without a Mesh

	sequences *sync.Map // of each Draw that has a seed
}

// A sink is one worker's instance of an operator and those above it.
type sink interface {
	// begin precedes each morsel. A push that waits does so under ctx.
	begin(ctx context.Context)
	// push takes a batch with at least one live row.
	push(morsel int, b *vector.Batch) error
	// done follows the last batch of each morsel, even one without any.
	done(ctx context.Context, morsel int) error
}

// A consumer is where a node's rows go.
type consumer struct {
	open func() sink // called for each worker, one call at a time
	// mayStop means that a sink may return errEnough.
	mayStop bool
	// skip, if set, is how many of the next rows will be thrown away. A source may
	// leave some of them out before it starts, and subtract those.
	skip *int64
	// places, if set, is filled by a divided scan before it starts.
	places *places
}

// produce runs n to its end.
func (q *query) produce(ctx context.Context, n plan.Node, c consumer) error {
	if q.Profile != nil {
		if op := q.Profile.byNode[n]; op != nil && op != q.operator {
			return q.profiled(ctx, n, op, c)
		}
	}
	if s := q.steps[n]; s != nil {
		return q.take(ctx, n, s, &c)
	}
	return q.operate(ctx, n, c)
}

func (q *query) operate(ctx context.Context, n plan.Node, c consumer) error {
	switch n := n.(type) {
	case *plan.Scan:
		return q.scan(ctx, n, c)
	case *plan.Values:
		return q.values(ctx, n, c)
	case *plan.Exchange: // without a Mesh, this node has all the rows
		return q.produce(ctx, n.Input, c)
	case *plan.Filter:
		return q.produce(ctx, n.Input, c.after(func(next sink) sink {
			return &filter{sink: next, condition: expr.CompileCondition(plan.Predicate(plan.OpAnd, n.Conditions...), n.Output())}
		}))
	case *plan.Project:
		return q.produce(ctx, n.Input, c.afterEach(func(next sink) sink {
			return &project{sink: next, program: expr.Compile(n.Exprs, n.Input.Output())}
		}))
	case *plan.Aggregate:
		return q.aggregate(ctx, n, c)
	case *plan.Sort:
		return q.sort(ctx, n, c)
	case *plan.Limit:
		return q.limit(ctx, n, c)
	case *plan.Join:
		return q.join(ctx, n, c)
	case *plan.Draw:
		return q.draw(ctx, n, c)
	case *plan.Window:
		return q.window(ctx, n, c)
	case *plan.Union:
		return q.union(ctx, n, c)
	case *plan.Expand:
		return q.expand(ctx, n, c)
	case *plan.With:
		return q.with(ctx, n, c)
	case *plan.Read:
		return q.read(ctx, n, c)
	case *plan.Recursive:
		return q.recursive(ctx, n, c)
	default:
		return fmt.Errorf("cannot run a plan node of type %T", n)
	}
}

// after returns c behind an operator.
func (c consumer) after(operator func(next sink) sink) consumer {
	return consumer{open: func() sink { return operator(c.open()) }, mayStop: c.mayStop, places: c.places}
}

// afterEach is after for an operator that passes on one row for each.
func (c consumer) afterEach(operator func(next sink) sink) consumer {
	behind := c.after(operator)
	behind.skip = c.skip
	return behind
}

type filter struct {
	sink
	condition expr.Condition
	selection
}

func (f *filter) push(morsel int, b *vector.Batch) error {
	f.mask = f.mask.Assign(b.Live, b.Len)
	if err := f.condition.Keep(b, f.mask); err != nil || !f.mask.Any() {
		return err
	}
	return f.sink.push(morsel, f.apply(b.Columns, b.Len))
}

// A selection passes on the rows in its mask.
type selection struct {
	mask      vector.Bitmap
	batch     vector.Batch
	compactor vector.Compactor
}

// apply copies the rows only when few are left: vector loops over dead rows
// cost less than moving many live ones.
func (s *selection) apply(columns []*vector.Vector, length int) *vector.Batch {
	s.batch = vector.Batch{Columns: columns, Len: length, Live: s.mask}
	switch live := s.mask.Count(length); {
	case live == length:
		s.batch.Live = nil
	case live < length/4:
		return s.compactor.Compact(&s.batch)
	}
	return &s.batch
}

type project struct {
	sink
	program *expr.Program
}

func (p *project) push(morsel int, b *vector.Batch) error {
	b, err := p.program.Run(b)
	if err != nil {
		return err
	}
	return p.sink.push(morsel, b)
}
