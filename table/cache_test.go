package table

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/vector"
)

// smallDisk runs a test on eight tables, of which memory holds all and the disk three.
func smallDisk(t *testing.T, test func(n *node, tables [][]catalog.Segment)) {
	synctest.Test(t, func(t *testing.T) {
		n, v := newNode(t), noise(GroupRows)
		tables := make([][]catalog.Segment, 8)
		for i := range tables {
			tables[i] = n.load(bigints(1), segmentBytes, []*vector.Vector{v}, []*vector.Vector{v})
		}
		n.diskCap = 8_000_000
		n.erase()
		test(n, tables)
	})
}

// cost reads each table whole, and returns the requests that this caused.
func (n *node) cost(tables ...[]catalog.Segment) int64 {
	before := n.requests()
	for _, segments := range tables {
		n.query(bigints(1), segments, 2*len(segments), 0)
		synctest.Wait()
	}
	return n.requests() - before
}

func TestMemoryHitsKeepATableOnDisk(t *testing.T) {
	smallDisk(t, func(n *node, tables [][]catalog.Segment) {
		hot := tables[0]
		n.cost(hot)
		for _, cold := range tables[1:] {
			n.cost(cold)
			if requests := n.cost(hot); requests != 0 {
				n.t.Errorf("%d requests for the hot table", requests)
			}
		}
		n.restart()
		if requests := n.cost(hot); requests != 0 {
			n.t.Errorf("%d requests after a restart", requests)
		}
	})
}

func TestMemoryHitsBringATableBackToDisk(t *testing.T) {
	smallDisk(t, func(n *node, tables [][]catalog.Segment) {
		n.cost(tables...)
		n.cost(tables[0])
		repeated := n.cost(tables[0])
		n.restart()
		if restarted := n.cost(tables[0]); repeated != 0 || restarted != 0 {
			n.t.Errorf("%d requests when repeated, %d after a restart", repeated, restarted)
		}
	})
}

func TestWhatFitsOnlyMemoryIsNotFetchedForEver(t *testing.T) {
	smallDisk(t, func(n *node, tables [][]catalog.Segment) {
		var all []catalog.Segment
		for _, segments := range tables {
			all = append(all, segments...)
		}
		n.cost(all)
		if requests := n.cost(all); requests != 0 {
			n.t.Errorf("%d requests for a repeated scan that is larger than the disk", requests)
		}

		n.cost(tables...)
		if requests := n.cost(tables...); requests != 0 {
			n.t.Errorf("%d requests for scans that together are larger than the disk", requests)
		}
		time.Sleep(time.Hour)
		if n.cost(tables...) == 0 {
			n.t.Error("refills did not resume")
		}
	})
}
