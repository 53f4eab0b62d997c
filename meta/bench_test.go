package meta

import (
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
)

// BenchmarkCommit has 64 writers commit labelled loads to one table through two nodes.
func BenchmarkCommit(b *testing.B) {
	c := embedded(b)
	nodes := []*Warehouse{c.open(), c.open()}
	table := c.table(nodes[0])
	var wg sync.WaitGroup
	var done atomic.Int64
	b.ResetTimer()
	for i := range 64 {
		wg.Go(func() {
			for n := done.Add(1); n <= int64(b.N); n = done.Add(1) {
				txn := begin(b, nodes[i%2], fmt.Sprint(n))
				ok(b, txn.Commit(b.Context(), oneSegment(table, txn.ObjectName(table.ID))))
			}
		})
	}
	wg.Wait()
}

func BenchmarkSnapshot(b *testing.B) {
	w := embedded(b).open()
	for b.Loop() {
		snapshot(b, w)
	}
}
