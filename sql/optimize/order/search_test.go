package order

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/optimize/joingraph"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// shapes say whether table i is linked with an earlier table j.
var shapes = map[string]func(i, j int) bool{
	"chain":  func(i, j int) bool { return j == i-1 },
	"star":   func(_, j int) bool { return j == 0 },
	"tree":   func(i, j int) bool { return j == (i-1)/2 },
	"grid":   func(i, j int) bool { return j == i-1 || j == i-3 },
	"clique": func(int, int) bool { return true },
}

// joined returns a join of n tables of random sizes. Each link has columns of its own.
func joined(r *rand.Rand, n int, linked func(i, j int) bool) (root plan.Node, stats estimate.Tables) {
	scans, tables, last := make([]*plan.Scan, n), make([]*estimate.Table, n), plan.ColumnID(0)
	column := func(i int) *plan.Expr {
		last++
		c := plan.Column{ID: last, Type: types.Of(types.BigInt)}
		scans[i].Columns, scans[i].Fields = append(scans[i].Columns, c), append(scans[i].Fields, int32(last))
		tables[i].Columns[int32(last)] = estimate.Column{Min: types.NullValue(), Distinct: 1 + r.Int64N(tables[i].Rows)}
		return c.Ref()
	}
	for i := range n {
		scans[i] = &plan.Scan{Table: uint64(i)}
		tables[i] = &estimate.Table{Rows: 1 << r.IntN(24), Columns: map[int32]estimate.Column{}}
		join := &plan.Join{Left: root, Right: scans[i]}
		for j := range i {
			if linked(i, j) {
				join.Conditions = append(join.Conditions, plan.Predicate(plan.OpEq, column(i), column(j)))
			}
		}
		if root = join; i == 0 {
			root = scans[0]
		}
	}
	return root, func(table uint64) *estimate.Table { return tables[table] }
}

func searchOf(root plan.Node, stats estimate.Tables) *search {
	g := joingraph.Of(root)
	return newSearch(g, estimate.New(root, stats).Joins(g))
}

// slowest tries every way to split every set.
func slowest(s *search) *tree {
	best, all := map[joingraph.Set]*tree{}, joingraph.Set(0)
	for _, leaf := range s.leaves() {
		best[leaf.leaves], all = leaf, all|leaf.leaves
	}
	for set := range all.Subsets() {
		for part := range set.Subsets() {
			if a, b := best[part], best[set&^part]; a != nil && b != nil && a.linked&b.leaves != 0 {
				if t, ok := s.join(a, b); ok && (best[set] == nil || t.cost < best[set].cost) {
					best[set] = &t
				}
			}
		}
	}
	return best[all]
}

func TestSearchFindsTheCheapestTree(t *testing.T) {
	for name, shape := range shapes {
		for seed := range uint64(40) {
			s := searchOf(joined(rand.New(rand.NewPCG(seed, 0)), 2+int(seed)%(fewTrees-1), shape))
			if got, want := s.best().cost, slowest(s).cost; math.Abs(got-want) > 1e-9*want {
				t.Errorf("%s, seed %d: cost %g, want %g", name, seed, got, want)
			}
		}
	}
}

func TestManyTablesKeepTheirColumnsAndKeys(t *testing.T) {
	for name, shape := range shapes {
		for _, n := range []int{20, 64, 70} {
			root, stats := joined(rand.New(rand.NewPCG(1, 0)), n, shape)
			ordered := Joins(root, stats)
			if !slices.Equal(ordered.Output(), root.Output()) {
				t.Errorf("%s of %d: the columns changed", name, n)
			}
			keys := 0
			plan.Walk(ordered, func(node plan.Node) {
				if j, ok := node.(*plan.Join); ok {
					if keys += len(j.Keys); len(j.Keys) == 0 {
						t.Errorf("%s of %d has a cross product", name, n)
					}
				}
			})
			if want := len(root.Output()) / 2; keys != want {
				t.Errorf("%s of %d has %d keys, want %d", name, n, keys, want)
			}
		}
	}
}

func BenchmarkJoins(b *testing.B) {
	for _, name := range []string{"chain", "star", "tree", "grid"} {
		for _, n := range []int{6, 12, 60} {
			root, stats := joined(rand.New(rand.NewPCG(1, 0)), n, shapes[name])
			b.Run(fmt.Sprint(name, n), func(b *testing.B) {
				for b.Loop() {
					Dynamic(Joins(root, stats), stats)
				}
			})
		}
	}
}
