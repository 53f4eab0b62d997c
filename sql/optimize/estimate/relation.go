package estimate

import (
	"math"

	"github.com/cistern-db/cistern/sql/decimal"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// maxRows keeps products of estimates, and costs made of them, finite.
const maxRows = 1e100

// Relation is the estimate of one operator's output.
type Relation struct {
	Rows float64 // at least 1

	// Columns are worked out on demand, since few of them matter to any choice.
	find  func(plan.ColumnID) Values
	known map[plan.ColumnID]Values
}

func newRelation(rows float64, find func(plan.ColumnID) Values) *Relation {
	return &Relation{Rows: min(max(rows, 1), maxRows), find: find, known: map[plan.ColumnID]Values{}}
}

// Column estimates the values of a column.
func (r *Relation) Column(id plan.ColumnID) Values {
	v, ok := r.known[id]
	if !ok {
		v = r.find(id).within(r.Rows)
		r.known[id] = v
	}
	return v
}

// resized returns r with more rows, or with a random share of them.
func (r *Relation) resized(rows float64) *Relation {
	return newRelation(rows, func(id plan.ColumnID) Values { return r.Column(id).thinned(r.Rows, rows) })
}

// Values is the estimate of a column or an expression.
type Values struct {
	Distinct float64 // at least 1; NULL does not count
	Nulls    float64 // the share of rows

	// domain is the size of the set that the values are drawn from. Dropping
	// rows at random lowers Distinct, but not domain.
	domain float64
	// source is the table or grouping that the values come from. Its rows bound
	// the combinations of its columns.
	source *source
	// lo and hi bound a number or a time, and unit is the least step between two.
	bounded      bool
	lo, hi, unit float64
	// guessed means that Distinct may be far too high.
	guessed bool
	// total means that each value sums or counts a group.
	total bool
}

// Guessed reports whether Distinct may be far too high.
func (v Values) Guessed() bool { return v.guessed }

type source struct{ rows float64 }

// unknown stands for any values in so many rows.
func unknown(rows float64) Values { return Values{Distinct: rows, domain: rows, guessed: true} }

func exactly(distinct float64) Values { return Values{Distinct: distinct, domain: distinct} }

// within caps the distinct values by the rows and by the bounds.
func (v Values) within(rows float64) Values {
	if v.bounded && v.unit > 0 {
		v.domain = min(v.domain, math.Round((v.hi-v.lo)/v.unit)+1)
	}
	v.domain = max(v.domain, 1)
	v.Distinct = max(min(v.Distinct, v.domain, rows), 1)
	return v
}

// thinned keeps the values that are left when rows are dropped at random.
func (v Values) thinned(from, to float64) Values {
	if to < from {
		v.Distinct *= -math.Expm1(from / v.Distinct * math.Log1p(-to/from))
	}
	return v
}

// between bounds v by two values of type t, if both are known numbers or times.
func (v Values) between(t types.Type, lo, hi types.Value) Values {
	if v.bounded = !lo.Null && !hi.Null && t.Class() != types.Text; v.bounded {
		v.lo, v.hi, v.unit = position(t, lo), position(t, hi), unit(t)
	}
	return v
}

// position places a number or a time on a line. Times count days.
func position(t types.Type, v types.Value) float64 {
	switch {
	case t.Class() == types.Approximate:
		return min(max(v.Float, -maxRows), maxRows)
	case t.Kind == types.DateTime || t.Kind == types.Time:
		return float64(v.Int.Int64()) / types.MicrosPerDay
	default:
		return decimal.Number{Int: v.Int, Scale: int(t.Scale)}.Float()
	}
}

func unit(t types.Type) float64 {
	switch {
	case t.Class() != types.Exact:
		return 0
	case t.Kind == types.DateTime || t.Kind == types.Time:
		return math.Pow10(6-int(t.Scale)) / types.MicrosPerDay
	default:
		return math.Pow10(-int(t.Scale))
	}
}

// either describes rows that take one of several alternatives, by the weight of each.
// Alternatives of one column tend to draw on the same domain.
func either(alternatives []Values, weights []float64) Values {
	all, total := alternatives[0], 0.0
	all.Distinct, all.Nulls = 0, 0
	constants := 0.0
	for i, v := range alternatives {
		total += weights[i]
		all.Distinct += v.Distinct
		all.Nulls += v.Nulls * weights[i]
		all.domain = max(all.domain, v.domain)
		all.lo, all.hi = min(all.lo, v.lo), max(all.hi, v.hi)
		all.bounded, all.guessed = all.bounded && v.bounded, all.guessed || v.guessed
		if v.domain <= 1 && v.Nulls < 1 {
			constants++
		}
	}
	all.Nulls /= total
	all.domain = max(all.domain, constants)
	return all
}
