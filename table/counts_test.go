package table

import (
	"testing"

	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/vector"
)

func TestScanCountsHitsAndMisses(t *testing.T) {
	n, columns := newNode(t), bigints(1)
	segments := n.load(columns, segmentBytes, []*vector.Vector{noise(GroupRows)}, []*vector.Vector{noise(10)})
	n.erase()
	for _, want := range [][2]int64{{0, 2}, {2, 0}} {
		s := must(n.scan(t.Context(), columns, segments, nil))
		s.req.Cache = new(source.CacheCounts)
		n.values(s, 0)
		if got := [2]int64{s.req.Cache.Hits.Load(), s.req.Cache.Misses.Load()}; got != want {
			t.Errorf("hits and misses: %v, want %v", got, want)
		}
	}
}
