package aggregate

import (
	"math"
	"slices"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// moments computes variances and their kin. It keeps sums of deviations from a
// running mean, as sums of squares lose all precision when the mean is large.
// With one argument, y is x.
type moments struct {
	function plan.AggregateFunc
	groups   []Moment
	floats   [momentColumns][]float64
}

// Moment sums up pairs of values. The zero Moment has none.
type Moment struct{ n, meanX, meanY, xx, yy, xy float64 }

const momentColumns = 6

// MomentOf returns the Moment of one pair.
func MomentOf(x, y float64) Moment { return Moment{n: 1, meanX: x, meanY: y} }

// Merge adds the pairs of o, which has some. It is the pairwise update of Chan, Golub and LeVeque.
func (m *Moment) Merge(o Moment) {
	if m.n == 0 {
		*m = o
		return
	}
	dx, dy, share := o.meanX-m.meanX, o.meanY-m.meanY, o.n/(m.n+o.n)
	weight := m.n * share
	*m = Moment{
		m.n + o.n, m.meanX + dx*share, m.meanY + dy*share,
		m.xx + o.xx + dx*dx*weight, m.yy + o.yy + dy*dy*weight, m.xy + o.xy + dx*dy*weight,
	}
}

func (s *moments) grow(groups int)   { s.groups = extend(s.groups, groups) }
func (s *moments) size() int64       { return slab.Size(s.groups) }
func (*moments) saved() []types.Type { return slices.Repeat([]types.Type{double}, momentColumns) }

func (s *moments) add(a *assignment, args []*vector.Vector) {
	x, y := args[0].Floats(&s.floats[0]), args[len(args)-1].Floats(&s.floats[1])
	rows, groups := a.pairs()
	for k, row := range rows {
		s.groups[groups[k]].Merge(MomentOf(x[row], y[row]))
	}
}

func (s *moments) save(out []vector.Builder, groups []int32) {
	var c [momentColumns][]float64
	for i := range c {
		c[i] = out[i].Floats(double, len(groups))
	}
	for k, g := range groups {
		m := s.groups[g]
		if c[0][k], c[1][k], c[2][k], c[3][k], c[4][k], c[5][k] = m.n, m.meanX, m.meanY, m.xx, m.yy, m.xy; m.n == 0 {
			out[0].SetNull(k)
		}
	}
}

func (s *moments) merge(a *assignment, saved []*vector.Vector) {
	var c [momentColumns][]float64
	for i := range c {
		c[i] = saved[i].Floats(&s.floats[i])
	}
	rows, groups := a.pairs()
	for k, row := range rows {
		s.groups[groups[k]].Merge(Moment{c[0][row], c[1][row], c[2][row], c[3][row], c[4][row], c[5][row]})
	}
}

func (s *moments) result(out *vector.Builder, groups []int32) error {
	slots := out.Floats(double, len(groups))
	for k, g := range groups {
		x, defined, err := s.groups[g].Statistic(s.function)
		if err != nil {
			return err
		}
		if slots[k] = x; !defined {
			out.SetNull(k)
		}
	}
	return nil
}

// Statistic returns the value of a function from plan.VarPop to plan.Corr.
func (m *Moment) Statistic(function plan.AggregateFunc) (x float64, defined bool, err error) {
	divisor := m.n
	switch function {
	case plan.VarSamp, plan.StddevSamp, plan.CovarSamp:
		divisor--
	case plan.Corr:
		divisor = math.Sqrt(m.xx) * math.Sqrt(m.yy)
	default:
	}
	if divisor <= 0 {
		return 0, false, nil
	}
	if x = m.xy / divisor; math.IsInf(x, 0) || math.IsNaN(x) || math.IsInf(divisor, 0) {
		return 0, false, sqlerr.New(sqlerr.Overflow, "DOUBLE value is out of range in %s", function)
	}
	switch function {
	case plan.StddevPop, plan.StddevSamp:
		x = math.Sqrt(x)
	case plan.Corr:
		x = max(-1, min(x, 1))
	default:
	}
	return x, true, nil
}
