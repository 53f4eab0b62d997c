package merge

import (
	"math"
	"slices"

	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/keys"
)

// combine works out, a column at a time, the rows of partial updates and of AGGREGATE tables.
func (m *merger) combine(living, old []int32) (rows []*vector.Vector, err error) {
	rows = make([]*vector.Vector, len(m.schema.Columns))
	for i := range m.schema.Columns {
		if c := &m.schema.Columns[i]; c.Fold != types.Sum {
			rows[i] = new(vector.Builder).Take(m.all[i].Vector(), numbers(m.choose(i, old), living, 0))
		} else if rows[i], err = m.sum(i, living, old); err != nil {
			return nil, err
		}
	}
	if m.schema.Model == types.Aggregate || !slices.ContainsFunc(m.schema.Columns, func(c types.Column) bool { return c.Generated != "" }) {
		return rows, nil
	}
	input, values, err := bind.Generated(m.schema)
	if err != nil {
		return nil, err
	}
	return table.Compute(values, input, rows)
}

// choose returns, for each key, the row whose value a column ends up with.
func (m *merger) choose(column int, old []int32) []int32 {
	c, v, omitted := &m.schema.Columns[column], m.all[column].Vector(), m.omitted(column)
	if c.ID == m.schema.Sequence {
		return m.stamp
	}
	isKey, chosen := slices.Contains(m.schema.Key, c.ID), slices.Clone(old)
	if c.Fold == types.Min || c.Fold == types.Max {
		v = keys.Of(v)[0]
	}
	for i, e := range m.effects {
		key, at := m.groups[i], int(m.first)+i
		if e == whole || e == combined && !isKey && !marked(omitted, i) && beats(c.Fold, v, at, int(chosen[key])) {
			chosen[key] = int32(at)
		}
	}
	return chosen
}

func beats(fold types.Fold, v *vector.Vector, row, holder int) bool {
	switch fold {
	case types.Min:
		return !v.IsNull(row) && (v.IsNull(holder) || keys.Compare(v, row, v, holder) < 0)
	case types.Max:
		return keys.Compare(v, row, v, holder) > 0
	case types.ReplaceIfNotNull:
		return !v.IsNull(row)
	default:
		return true
	}
}

func (m *merger) sum(column int, living, old []int32) (*vector.Vector, error) {
	c, v, omitted := &m.schema.Columns[column], m.all[column].Vector(), m.omitted(column)
	sums := make([]total, len(old))
	add := adder(c.Type, v)
	for key, at := range old {
		if at != None {
			add(&sums[key], int(at))
		}
	}
	for i, e := range m.effects {
		sum := &sums[m.groups[i]]
		if e == whole {
			*sum = total{}
		}
		if (e == whole || e == combined && !marked(omitted, i)) && !add(sum, int(m.first)+i) {
			return nil, sqlerr.New(sqlerr.ColumnOutOfRange, "Out of range value for column '%s': the sum for key '%.192s' does not fit %s", c.Name, m.spellKey(i), c.Type)
		}
	}
	b := vector.NewBuilder(c.Type)
	for _, key := range living {
		b.AppendValue(types.Value{Null: !sums[key].any, Int: sums[key].exact, Float: sums[key].approximate})
	}
	return b.Vector(), nil
}

type total struct {
	exact       types.Int128
	approximate float64
	any         bool
}

// adder returns the function that adds a row of v to a sum, and reports whether that still fits t.
func adder(t types.Type, v *vector.Vector) func(sum *total, row int) bool {
	if t.Class() == types.Approximate {
		return func(sum *total, row int) bool {
			if !v.IsNull(row) {
				if sum.approximate, sum.any = sum.approximate+v.Float(row), true; t.Kind == types.Float {
					sum.approximate = float64(float32(sum.approximate))
				}
			}
			return !math.IsInf(sum.approximate, 0)
		}
	}
	// Two values of 38 digits may wrap, but only to a value of 39.
	lo, hi := t.Range()
	return func(sum *total, row int) bool {
		if !v.IsNull(row) {
			sum.exact, sum.any = sum.exact.Add(v.Wide(row)), true
		}
		return sum.exact.Within(lo, hi)
	}
}
