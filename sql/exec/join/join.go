// Package join matches rows that stream past, the probe side, with rows that are
// held, the build side.
//
// A Build gathers the right rows into a Table, and each worker pushes left rows
// through a Prober of its own. Rows come out in the order of the left ones, and
// for each of those in the order of the right ones. Right rows that stand alone
// come last. If the right rows do not fit in memory, both sides go to disk, and a
// Spilled joins them a partition at a time.
package join

import (
	"slices"

	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Options are those of the query.
type Options struct {
	BatchRows int
	Memory    *memory.Account
	Disk      spill.Disk
	Collide   bool
}

// Push takes a batch with at least one live row.
type Push = func(*vector.Batch) error

// maxTested is how many equalities of a Test are hashed. Each pattern of NULLs
// among them may need an index of its own.
const maxTested = 4

// Join is a plan.Join made ready to run. It never changes.
type Join struct {
	Options
	node        *plan.Join
	left, right []plan.Column

	// keys are the node's Keys, and after them the equalities taken out of its Test.
	keys []key
	test *plan.Expr // the rest of the Test, or nil
	// held is what a Table keeps of each right row.
	held []*plan.Expr

	output, conditionInput, testInput []pick
}

type key struct {
	left       *plan.Expr
	held       int
	nullsEqual bool
}

// A pick is a column of a pair of rows.
type pick struct {
	plan.Column
	side side
	at   int // among the left columns, or the held ones
}

type side uint8

const (
	leftSide side = iota
	rightSide
	markSide
)

// New prepares n, which is not Dependent.
func New(n *plan.Join, o Options) *Join {
	j := &Join{Options: o, node: n, left: n.Left.Output(), right: n.Right.Output()}
	for _, k := range n.Keys {
		j.keys = append(j.keys, key{k.Left, j.hold(k.Right), k.NullsEqual})
	}
	if n.Kind == plan.Mark && n.Test != nil {
		if rest := j.takeEqualities(n.Test, nil); len(rest) > 0 {
			j.test, j.testInput = plan.Predicate(plan.OpAnd, rest...), j.picks(rest)
		}
	}
	j.conditionInput = j.picks(n.Conditions)
	for _, c := range n.Output() {
		j.output = append(j.output, j.pick(c.ID))
	}
	return j
}

func (j *Join) hold(e *plan.Expr) int {
	if at := slices.IndexFunc(j.held, e.Equal); at >= 0 {
		return at
	}
	j.held = append(j.held, e)
	return len(j.held) - 1
}

func (j *Join) pick(id plan.ColumnID) pick {
	if at := plan.Position(j.left, id); at >= 0 {
		return pick{j.left[at], leftSide, at}
	}
	if at := plan.Position(j.right, id); at >= 0 {
		return pick{j.right[at], rightSide, j.hold(j.right[at].Ref())}
	}
	return pick{Column: j.node.Mark, side: markSide}
}

func (j *Join) picks(exprs []*plan.Expr) (picks []pick) {
	for _, e := range exprs {
		e.EachColumn(func(id plan.ColumnID) {
			if p := j.pick(id); !slices.Contains(picks, p) {
				picks = append(picks, p)
			}
		})
	}
	return picks
}

// takeEqualities makes keys of the terms of an AND that equate the sides, and appends the others to rest.
func (j *Join) takeEqualities(e *plan.Expr, rest []*plan.Expr) []*plan.Expr {
	if e.Op == plan.OpAnd {
		for _, term := range e.Args {
			rest = j.takeEqualities(term, rest)
		}
		return rest
	}
	if e.Op != plan.OpEq || j.tested() == maxTested {
		return append(rest, e)
	}
	l, r := e.Args[0], e.Args[1]
	if !readsOnly(l, j.left) || !readsOnly(r, j.right) {
		l, r = r, l
	}
	scale := max(expr.ScaleOf(l.Type), expr.ScaleOf(r.Type))
	if l, r = rescaled(l, scale), rescaled(r, scale); l == nil || r == nil || !readsOnly(l, j.left) || !readsOnly(r, j.right) {
		return append(rest, e)
	}
	j.keys = append(j.keys, key{left: l, held: j.hold(r)})
	return rest
}

func readsOnly(e *plan.Expr, columns []plan.Column) bool {
	only := true
	e.EachColumn(func(id plan.ColumnID) { only = only && plan.Position(columns, id) >= 0 })
	return only
}

// rescaled returns e at a scale that is no less than its own, or nil if it may not fit.
func rescaled(e *plan.Expr, scale int) *plan.Expr {
	more := scale - expr.ScaleOf(e.Type)
	if more == 0 {
		return e
	}
	_, hi := e.Type.Range()
	digits := len(hi.String()) + more
	if digits > types.MaxPrecision {
		return nil
	}
	return plan.Apply(plan.OpCast, types.DecimalOf(digits, scale), e)
}

// tested returns how many of the keys come from the Test.
func (j *Join) tested() int { return len(j.keys) - len(j.node.Keys) }

func (j *Join) is(kinds ...plan.JoinKind) bool { return slices.Contains(kinds, j.node.Kind) }

// asksExistence reports whether a left row needs only one of its matches.
func (j *Join) asksExistence() bool { return j.is(plan.Semi, plan.Anti, plan.Mark) }

// padsLeft reports whether a left row without a match is yielded beside NULLs.
func (j *Join) padsLeft() bool { return j.is(plan.LeftOuter, plan.FullOuter, plan.Single) }

// keepsLeft reports whether a left row without a match is yielded.
func (j *Join) keepsLeft() bool { return j.padsLeft() || j.is(plan.Anti, plan.Mark) }

// keepsRight reports whether a right row without a match is yielded.
func (j *Join) keepsRight() bool { return j.is(plan.RightOuter, plan.FullOuter, plan.RightAnti) }

// tracksRight reports whether it matters which right rows have had a match.
func (j *Join) tracksRight() bool { return j.keepsRight() || j.is(plan.RightSemi) }

// needsPairs reports whether it matters which right rows have a key, beyond that some do.
func (j *Join) needsPairs() bool {
	return !j.asksExistence() || len(j.node.Conditions) > 0 || j.test != nil
}

func (j *Join) leftKeys() *expr.Program {
	exprs := make([]*plan.Expr, len(j.keys))
	for i, k := range j.keys {
		exprs[i] = k.left
	}
	return expr.Compile(exprs, j.left)
}

// rightKeys picks the keys out of held columns.
func (j *Join) rightKeys(held []*vector.Vector) []*vector.Vector {
	keys := make([]*vector.Vector, len(j.keys))
	for i, k := range j.keys {
		keys[i] = held[k.held]
	}
	return keys
}

// yieldsPairs reports whether the kind yields columns of both sides.
func (j *Join) yieldsPairs() bool { return j.node.Kind <= plan.Single }
