package window

import (
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/vector"
)

// An arrangement puts rows in order. Once complete, peers and partitions each
// have one more entry, for the end.
type arrangement struct {
	rows       []int32 // the row at each position
	peers      []int32 // the first position of each group of peers
	partitions []int32 // the first group of peers of each partition
}

// arrangedRowBytes covers an arrangement and the scratch space for making it.
const arrangedRowBytes = 20

func (a *arrangement) unarrange() {
	a.rows, a.peers, a.partitions = a.rows[:0], a.peers[:0], a.partitions[:0]
}

func (a *arrangement) startPeers(position int) { a.peers = append(a.peers, int32(position)) }

func (a *arrangement) startPartition(position int) {
	a.partitions = append(a.partitions, int32(len(a.peers)))
	a.startPeers(position)
}

// extent returns the positions of a partition.
func (a *arrangement) extent(partition int32) (from, to int32) {
	return a.peers[a.partitions[partition]], a.peers[a.partitions[partition+1]]
}

// A span is the consecutive positions of one batch of output.
type span struct {
	from             int32
	rows             []int32
	peers, partition []int32 // of each position

	lastPeers, lastPartition int32
}

// advance moves s to the next positions, if there are any.
func (s *span) advance(a *arrangement, size int) bool {
	s.from += int32(len(s.rows))
	s.rows = a.rows[s.from:min(int(s.from)+size, len(a.rows))]
	s.peers, s.partition = vector.Resize(s.peers, len(s.rows)), vector.Resize(s.partition, len(s.rows))
	peers, partition := s.lastPeers, s.lastPartition
	for k := range s.rows {
		if s.from+int32(k) == a.peers[peers+1] {
			if peers++; peers == a.partitions[partition+1] {
				partition++
			}
		}
		s.peers[k], s.partition[k] = peers, partition
	}
	s.lastPeers, s.lastPartition = peers, partition
	return len(s.rows) > 0
}

// resize is vector.Resize for a value of each row. New memory is not touched, which
// could take longer than cancellation may wait.
func resize[T any](s []T, n int) []T {
	if n > cap(s) {
		return slab.Make[T](n + n/8)[:n]
	}
	return s[:n]
}
