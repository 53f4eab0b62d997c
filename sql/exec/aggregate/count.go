package aggregate

import (
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

type count struct {
	counts, ints []int64
}

func (c *count) grow(groups int) { c.counts = extend(c.counts, groups) }

func (c *count) add(rows *assignment, _ []*vector.Vector) {
	for g, n := range rows.counts {
		c.counts[g] += n
	}
	if len(rows.counts) == 0 {
		_, groups := rows.pairs()
		for _, g := range groups {
			c.counts[g]++
		}
	}
}

func (c *count) size() int64       { return slab.Size(c.counts) }
func (*count) saved() []types.Type { return []types.Type{bigInt} }

func (c *count) save(out []vector.Builder, groups []int32) { _ = c.result(&out[0], groups) }

func (c *count) merge(a *assignment, saved []*vector.Vector) {
	rows, groups := a.pairs()
	values, counts := saved[0].Ints(&c.ints), c.counts
	for k, row := range rows {
		counts[groups[k]] += values[row]
	}
}

func (c *count) result(out *vector.Builder, groups []int32) error {
	slots := out.Ints(bigInt, len(groups))
	for k, g := range groups {
		slots[k] = c.counts[g]
	}
	out.Tighten()
	return nil
}
