package window

import (
	"context"
	"sort"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

// maxOffset leaves any partition, and cannot overflow a position.
const maxOffset = 1 << 32

// isWhole reports whether every row's frame is its partition.
func (b *Buffer) isWhole(f plan.Frame) bool {
	allPeers := len(b.order) == 0 && f.Unit != plan.Rows
	return (f.Start.Kind == plan.UnboundedPreceding || allPeers && f.Start.Kind == plan.CurrentRow) &&
		(f.End.Kind == plan.UnboundedFollowing || allPeers && f.End.Kind == plan.CurrentRow)
}

// A framer finds the positions of frames.
type framer struct{ first, last bound }

// A bound finds one end of frames.
type bound struct {
	plan.Bound
	unit plan.FrameUnit
	// past is 1 at the end of a frame, which lies past the row or peers that it names.
	past      int32
	edge      int // the column of Edge
	positions []int32
}

func newFramer(b *Buffer, frame plan.Frame) *framer {
	f := &framer{bound{Bound: frame.Start, unit: frame.Unit}, bound{Bound: frame.End, unit: frame.Unit, past: 1}}
	for _, end := range []*bound{&f.first, &f.last} {
		if end.byValue() {
			end.edge = b.keepEdge(end.Edge)
		}
	}
	return f
}

func (*framer) start(context.Context, *Buffer) error { return nil }

// frames returns where each frame of s starts and ends. An empty one ends where it starts.
func (f *framer) frames(b *Buffer, s *span) (starts, ends []int32) {
	starts, ends = f.first.find(b, s), f.last.find(b, s)
	for k, start := range starts {
		ends[k] = max(ends[k], start)
	}
	return starts, ends
}

func (e *bound) byValue() bool {
	return e.unit == plan.Range && (e.Kind == plan.Preceding || e.Kind == plan.Following)
}

func (e *bound) find(b *Buffer, s *span) []int32 {
	e.positions = vector.Resize(e.positions, len(s.rows))
	if e.byValue() {
		e.findByValue(b, s)
		return e.positions
	}
	by := int64(e.past) + [...]int64{
		plan.UnboundedPreceding: -maxOffset, plan.Preceding: -min(e.Offset, maxOffset), plan.CurrentRow: 0,
		plan.Following: min(e.Offset, maxOffset), plan.UnboundedFollowing: maxOffset,
	}[e.Kind]
	for k, partition := range s.partition {
		if e.unit == plan.Rows {
			from, to := b.extent(partition)
			e.positions[k] = clamp(int64(s.from)+int64(k)+by, from, to)
		} else {
			e.positions[k] = b.peers[clamp(int64(s.peers[k])+by, b.partitions[partition], b.partitions[partition+1])]
		}
	}
	return e.positions
}

func clamp(n int64, lo, hi int32) int32 { return int32(min(max(n, int64(lo)), int64(hi))) }

// findByValue searches the groups of peers for each row's edge. A NULL key has only its peers in range.
func (e *bound) findByValue(b *Buffer, s *span) {
	key, edges := b.column(b.order[0]), b.column(e.edge)
	compare, sign := comparer(key, edges), 1
	if b.node.Order[0].Descending {
		sign = -1
	}
	isNull := func(peers int32) bool { return !key.Valid.Has(int(b.rows[b.peers[peers]])) }
	found := int32(0)
	for k, row := range s.rows {
		if k > 0 && s.peers[k] == s.peers[k-1] {
			e.positions[k] = e.positions[k-1]
			continue
		}
		lo, hi := b.partitions[s.partition[k]], b.partitions[s.partition[k]+1]
		if isNull(lo) {
			lo++
		} else if isNull(hi - 1) {
			hi--
		}
		switch {
		case !key.Valid.Has(int(row)):
			found = s.peers[k] + e.past
		case edges.Valid.Has(int(row)):
			found = searchNear(found, lo, hi, func(peers int32) bool {
				return sign*compare(b.rows[b.peers[peers]], row) >= int(e.past)
			})
		case e.Kind == plan.Preceding: // the edge has left its type
			found = lo
		default:
			found = hi
		}
		e.positions[k] = b.peers[found]
	}
}

// searchNear returns the first i from lo up to hi that is reached, or hi. It is
// usually at or just after the guess, but adding months can move an edge back.
func searchNear(guess, lo, hi int32, reached func(int32) bool) int32 {
	if guess > lo && guess <= hi && !reached(guess-1) {
		lo = guess
	}
	for near := min(lo+4, hi); lo < near; lo++ {
		if reached(lo) {
			return lo
		}
	}
	return lo + int32(sort.Search(int(hi-lo), func(i int) bool { return reached(lo + int32(i)) }))
}
