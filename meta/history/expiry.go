package history

import (
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
)

// Expiry decides what is no longer retained.
type Expiry struct {
	State *catalog.State
	Now   time.Time
	// Floor is the oldest record that a node has pinned. No version expires that was the
	// newest at Floor or later, so a slow writer always finds the edits that it has missed.
	Floor uint64
}

// replaces reports whether the versions before m have expired, given some more time to live.
func (e Expiry) replaces(t *catalog.Table, m catalog.Mark, grace time.Duration) bool {
	return m.Seq <= e.Floor && (m.Version <= t.OldestVersion() || e.Now.Sub(m.Time) >= e.State.Retention(t)+grace)
}

// Due reports whether enough of t has expired to be worth a rewrite of its first chapter.
func (e Expiry) Due(t *catalog.Table) bool {
	m, ok := t.Superseded()
	return ok && e.replaces(t, m, min(e.State.Retention(t)/8, time.Hour))
}

// Dropped returns the dropped tables that have expired, as a catalog.Fold lists them.
func (e Expiry) Dropped() map[uint64]uint64 {
	gone := map[uint64]uint64{}
	for _, d := range e.State.AllDropped() {
		if e.Now.Sub(d.At) >= e.State.Retention(d.Table) {
			gone[d.Table.ID] = d.Seq
		}
	}
	return gone
}

// heavyFrom is the weight from which a table's steps are not worth keeping in memory and in every checkpoint.
const heavyFrom = 32

// Heavy reports whether t has so much history in memory that it should be folded.
func Heavy(t *catalog.Table) bool { return Weight(t) >= heavyFrom }

// Weight is about the size of t's history in memory, in units of the smallest commit.
func Weight(t *catalog.Table) (weight int) {
	var schema *types.Schema
	for _, s := range t.RecentSteps(0) {
		weight += 1 + len(s.Loads)/4
		if s.Schema != schema && s.Schema.Partitioning != nil {
			weight += len(s.Schema.Partitioning.Partitions) / 8
		}
		schema = s.Schema
		if s.Stored != nil {
			weight += heavyFrom
		}
		if d := s.Delta; d != nil {
			weight += len(d.Add) + len(d.Moves) + len(d.Drop)/4
			for _, rows := range d.Delete {
				weight += int(rows.GetSerializedSizeInBytes() >> 9)
			}
		}
	}
	return weight
}
