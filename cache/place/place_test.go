package place

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

type rowGroup struct {
	object string
	number int
}

// forGroups tries groups of 1 to 12 nodes, whose addresses hardly differ, on segments of 1 to 8 row groups.
func forGroups(try func(r *rand.Rand, nodes []string, rowGroups []rowGroup)) {
	r := rand.New(rand.NewPCG(1, 0))
	for count := 1; count <= 12; count++ {
		var nodes []string
		for first := r.IntN(200); len(nodes) < count; {
			nodes = append(nodes, fmt.Sprintf("10.0.0.%d:9060", first+len(nodes)))
		}
		var rowGroups []rowGroup
		for id := r.Uint32(); len(rowGroups) < 20_000; id++ {
			for number := range 1 + r.IntN(8) {
				rowGroups = append(rowGroups, rowGroup{fmt.Sprintf("data/%d", id), number})
			}
		}
		try(r, nodes, rowGroups)
	}
}

func (g rowGroup) owner(nodes []string) string {
	return nodes[Share{Nodes: nodes}.Owner(g.object, g.number)]
}

// isFair allows five standard deviations of a fair draw.
func isFair(got, of, nodes int) bool {
	want := float64(of) / float64(nodes)
	return math.Abs(float64(got)-want) <= 5*math.Sqrt(want)
}

func TestSharesAreEvenAndApart(t *testing.T) {
	forGroups(func(_ *rand.Rand, nodes []string, rowGroups []rowGroup) {
		shares := make([]int, len(nodes))
		for _, g := range rowGroups {
			holders := 0
			for self := range nodes {
				if (Share{Nodes: nodes, Self: self}).Has(g.object, g.number) {
					holders++
					shares[self]++
				}
			}
			if holders != 1 {
				t.Fatalf("%v is on %d of %v", g, holders, nodes)
			}
			if len(nodes) > 1 && g.owner(nodes) == (rowGroup{g.object, g.number ^ 1}).owner(nodes) {
				t.Fatalf("%v and its neighbour are on one of %v", g, nodes)
			}
		}
		if slices.ContainsFunc(shares, func(share int) bool { return !isFair(share, len(rowGroups), len(nodes)) }) {
			t.Errorf("%v have %v", nodes, shares)
		}
	})
}

func TestANewNodeOnlyTakes(t *testing.T) {
	const joiner = "10.0.1.1:9060"
	forGroups(func(r *rand.Rand, nodes []string, rowGroups []rowGroup) {
		more, moved := append(slices.Clip(nodes), joiner), 0
		r.Shuffle(len(more), func(i, j int) { more[i], more[j] = more[j], more[i] }) // each query lists them in its own order
		for _, g := range rowGroups {
			switch before, after := g.owner(nodes), g.owner(more); after {
			case before:
			case joiner:
				moved++
			default:
				t.Fatalf("%v moved from %s to %s", g, before, after)
			}
		}
		if !isFair(moved, len(rowGroups), len(more)) {
			t.Errorf("one of %d nodes took %d of %d row groups", len(more), moved, len(rowGroups))
		}
	})
}

func TestRanksAreEvenAndOutlastANode(t *testing.T) {
	const keys = 2000
	addr := func(node string) string { return node }
	forGroups(func(r *rand.Rand, nodes []string, _ []rowGroup) {
		firsts, lost := map[string]int{}, nodes[r.IntN(len(nodes))]
		others := func(of []string) []string {
			return slices.DeleteFunc(slices.Clone(of), func(node string) bool { return node == lost })
		}
		for key := range uint64(keys) {
			ranked := Rank(nodes, addr, key)
			firsts[ranked[0]]++
			if got := Rank(others(nodes), addr, key); !slices.Equal(got, others(ranked)) {
				t.Fatalf("key %d: %v, but %v without %s", key, ranked, got, lost)
			}
		}
		if slices.ContainsFunc(nodes, func(node string) bool { return !isFair(firsts[node], keys, len(nodes)) }) {
			t.Errorf("the nodes rank first for %v", firsts)
		}
	})
}

func TestTheZeroShareHasEverything(t *testing.T) {
	for number := range 4 {
		if !(Share{}).Has("data/1", number) {
			t.Errorf("row group %d is missing", number)
		}
	}
}
