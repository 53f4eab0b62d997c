package estimate

import (
	"github.com/cistern-db/cistern/sql/optimize/joingraph"
	"github.com/cistern-db/cistern/sql/plan"
)

// pair is the two sides of an equality.
type pair [2]Values

// spread returns over how many values one side of an equality is spread, given
// the smallest domain among the sides.
//
// The smaller domain lies within the larger. What filters left of the larger
// is taken to lie within the smaller too, as the one year of a calendar that a
// query picks lies within the years that have facts; unless it plainly does not fit.
func (v *Values) spread(smallest float64) float64 {
	if v.Distinct > 2*smallest {
		return v.domain
	}
	return max(v.Distinct, smallest)
}

// domain returns n such that one in n pairs of values is equal.
func domain(v, w *Values) float64 {
	if w.domain < v.domain {
		v, w = w, v
	}
	smallest := v.domain
	if v.bounded && w.bounded && w.hi > w.lo { // v may skip values, as weekly facts skip days
		smallest = max(smallest, w.domain*min((v.hi-v.lo)/(w.hi-w.lo), 1))
	}
	return max(v.spread(smallest), w.spread(smallest))
}

// present returns the share of pairs in which neither value is NULL.
func present(v, w *Values) float64 { return (1 - v.Nulls) * (1 - w.Nulls) }

// keyShare returns the share of pairs of rows whose keys are all equal.
func keyShare(keys []pair) float64 {
	share := 1.0
	for _, p := range keys {
		share *= present(&p[0], &p[1])
	}
	return share / keyDomain(keys)
}

// keyDomain is domain for a composite key. Its parts are seldom independent:
// one side has a row for each combination, and the other refers to those.
func keyDomain(keys []pair) float64 {
	product, widest := 1.0, 1.0
	var rows [2]float64
	var lacks [2]bool // values that the other side has, so it is not the side referred to
	for _, p := range keys {
		d := domain(&p[0], &p[1])
		product, widest = min(product*d, maxRows), max(widest, d)
		for side, v := range p {
			if v.source != nil {
				rows[side] = max(rows[side], v.source.rows)
			}
			rows[side] = max(rows[side], v.Distinct)
			lacks[side] = lacks[side] || v.domain < 0.85*p[1-side].domain // beyond the sketches' error
		}
	}
	referred := 0
	if rows[1] < rows[0] {
		referred = 1
	}
	if lacks[referred] {
		referred = 1 - referred
	}
	return min(product, max(rows[referred], widest))
}

// Found returns the share of probe's rows whose value is among build's.
func Found(probe, build Values) float64 {
	return min(build.Distinct/domain(&probe, &build), 1) * (1 - probe.Nulls)
}

// match is how the rows of two sides pair up under some conditions.
type match struct {
	share float64 // of all pairs
	found float64 // the share of left rows that have a match
}

// matching estimates conditions over both, which has the columns of right and of the other side.
func matching(both, right *Relation, isRight func(plan.ColumnID) bool, conditions []*plan.Expr) match {
	sides := func(e *plan.Expr) (left, right bool) {
		e.EachColumn(func(id plan.ColumnID) { left, right = left || !isRight(id), right || isRight(id) })
		return left, right
	}
	var keys []pair
	var rest []*plan.Expr
	combinations := 1.0
	for _, e := range conditions {
		if l, r, ok := joingraph.Equality(e); ok {
			if _, swapped := sides(l); swapped {
				l, r = r, l
			}
			ll, lr := sides(l)
			if rl, rr := sides(r); ll && !lr && rr && !rl {
				p := pair{both.Expr(l), right.Expr(r)}
				if e.Op == plan.OpSame {
					p[0].Nulls, p[1].Nulls = 0, 0
				}
				keys, combinations = append(keys, p), min(combinations*p[1].Distinct, right.Rows)
				continue
			}
		}
		rest = append(rest, e)
	}
	byKey, byRest := keyShare(keys), both.share(rest...)
	candidates := right.Rows / combinations // of a left row whose key is there
	return match{share: byKey * byRest, found: min(byKey*combinations, 1) * min(candidates*byRest, 1)}
}
