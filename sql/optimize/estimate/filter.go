package estimate

import (
	"math"
	"strings"

	"github.com/cistern-db/cistern/sql/optimize/joingraph"
	"github.com/cistern-db/cistern/sql/plan"
)

// The shares of rows that pass where the statistics say nothing.
const (
	anyShare     = 0.5
	rangeShare   = 1.0 / 3
	topShare     = 0.05 // a threshold on totals is there to pick out the few large ones
	equalShare   = 0.02
	patternShare = 0.6 // for each character that a LIKE pattern fixes
	leastPattern = 0.05
)

// filtered returns r's rows that pass all conditions.
func (r *Relation) filtered(conditions []*plan.Expr) *Relation {
	if len(conditions) == 0 {
		return r
	}
	f := filter{input: r}
	rows := r.Rows * f.all(conditions)
	return newRelation(rows, func(id plan.ColumnID) Values {
		if n, ok := f.narrowed[id]; ok {
			return n.values.thinned(r.Rows*n.share, rows)
		}
		return r.Column(id).thinned(r.Rows, rows)
	})
}

// share returns the share of r's rows that pass all conditions.
func (r *Relation) share(conditions ...*plan.Expr) float64 {
	return (&filter{input: r}).all(conditions)
}

// filter estimates a conjunction. Each condition on a column sees what the
// earlier ones left of it, so two bounds make one range and a repeat costs nothing.
type filter struct {
	input    *Relation
	narrowed map[plan.ColumnID]narrowing
}

type narrowing struct {
	values Values
	share  float64 // of the rows, that the conditions on this column leave
}

func (f *filter) all(conditions []*plan.Expr) float64 {
	share := 1.0
	for _, e := range joingraph.Conjuncts(conditions) {
		share *= min(max(f.one(e), 0), 1)
	}
	return share
}

func (f *filter) one(e *plan.Expr) float64 {
	switch {
	case e.Op == plan.OpConst:
		if e.Value.Null || e.Value.Int.IsZero() {
			return 0
		}
		return 1
	case e.Op == plan.OpOr:
		return f.any(e.Args)
	case e.Op == plan.OpNot && e.Args[0].Op == plan.OpIsNull:
		return f.narrow(e.Args[0].Args[0], func(*Values) float64 { return 1 })
	case e.Op == plan.OpNot:
		return max(1-f.input.share(e.Args[0]), equalShare)
	case e.Op == plan.OpIsNull:
		if v := f.values(e.Args[0]); v.Nulls > 0 || !v.guessed {
			return v.Nulls
		}
		return equalShare
	case e.Op == plan.OpIn:
		return f.narrow(e.Args[0], func(v *Values) float64 { return v.keepSome(float64(len(e.Args) - 1)) })
	case e.Op == plan.OpLike:
		return f.narrow(e.Args[0], func(v *Values) float64 { return v.keepLike(e.Args[1]) })
	case e.Op == plan.OpSame:
		return f.compare(plan.OpEq, e.Args[0], e.Args[1])
	case e.Op.IsComparison():
		return f.compare(e.Op, e.Args[0], e.Args[1])
	default:
		return anyShare
	}
}

// any takes alternatives that test the same thing to exclude each other, and others to be independent.
func (f *filter) any(alternatives []*plan.Expr) float64 {
	sum, none, same := 0.0, 1.0, true
	subject := func(e *plan.Expr) *plan.Expr {
		for len(e.Args) > 0 {
			e = e.Args[0]
		}
		return e
	}
	for _, e := range alternatives {
		share := f.input.share(e)
		sum, none, same = sum+share, none*(1-share), same && subject(e).Equal(subject(alternatives[0]))
	}
	if same {
		return sum
	}
	return 1 - none
}

func (f *filter) values(e *plan.Expr) Values {
	if n, ok := f.narrowed[e.Column]; ok && e.Op == plan.OpColumn {
		return n.values
	}
	return f.input.Expr(e)
}

// narrow applies a test that no NULL passes. keep returns the share of the other values that do.
func (f *filter) narrow(e *plan.Expr, keep func(*Values) float64) float64 {
	v := f.values(e)
	share := keep(&v) * (1 - v.Nulls)
	if e.Op == plan.OpColumn {
		v.Nulls = 0
		n := narrowing{v.within(maxRows), share}
		if earlier, ok := f.narrowed[e.Column]; ok {
			n.share *= earlier.share
		} else if f.narrowed == nil {
			f.narrowed = map[plan.ColumnID]narrowing{}
		}
		f.narrowed[e.Column] = n
	}
	return share
}

func (f *filter) compare(op plan.Op, l, r *plan.Expr) float64 {
	if l.Op == plan.OpConst {
		op, l, r = op.Mirror(), r, l
	}
	other := f.values(r)
	switch {
	case op == plan.OpNe:
		return max(1-1/max(f.values(l).Distinct, other.Distinct), equalShare) * (1 - other.Nulls)
	case r.Op == plan.OpConst:
		return (1 - other.Nulls) * f.narrow(l, func(v *Values) float64 { return v.keepCompared(op, other) })
	case op == plan.OpEq:
		return keyShare([]pair{{f.values(l), other}})
	default:
		return rangeShare
	}
}

// keep narrows v to a share of its values.
func (v *Values) keep(share float64) float64 {
	v.Distinct, v.domain = v.Distinct*share, v.domain*share
	return share
}

// keepSome narrows v to n values that a query names. People ask for values that are there.
func (v *Values) keepSome(n float64) float64 {
	share := n / v.Distinct
	if v.guessed {
		share = max(share, min(n*equalShare, anyShare))
	}
	v.Distinct, v.domain, v.guessed = min(v.Distinct, n), min(v.domain, n), false
	return min(share, 1)
}

func (v *Values) keepLike(pattern *plan.Expr) float64 {
	if pattern.Op != plan.OpConst {
		return v.keep(rangeShare)
	}
	text := pattern.Value.Text
	wild := strings.Count(text, "%") + strings.Count(text, "_")
	if wild == 0 {
		return v.keepSome(1)
	}
	return v.keep(max(math.Pow(patternShare, float64(len(text)-wild)), leastPattern, 1/v.Distinct))
}

func (v *Values) keepCompared(op plan.Op, constant Values) float64 {
	if !v.bounded || !constant.bounded {
		switch {
		case op == plan.OpEq:
			return v.keepSome(1)
		case v.total && (op == plan.OpGt || op == plan.OpGe) && constant.lo > 1:
			return v.keep(topShare)
		default:
			return v.keep(rangeShare)
		}
	}
	lo, hi, at := v.lo, v.hi, constant.lo
	switch op {
	case plan.OpLt:
		hi = min(hi, at-v.unit)
	case plan.OpLe:
		hi = min(hi, at)
	case plan.OpGt:
		lo = max(lo, at+v.unit)
	case plan.OpGe:
		lo = max(lo, at)
	default:
		lo, hi = max(lo, at), min(hi, at)
	}
	before := v.hi - v.lo + v.unit
	if hi < lo {
		return v.keep(0)
	}
	v.lo, v.hi = lo, hi
	if op == plan.OpEq || before == 0 {
		return v.keepSome(1)
	}
	return v.keep(max((hi-lo+v.unit)/before, 1/v.Distinct))
}
