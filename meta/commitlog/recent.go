package commitlog

import (
	"sync/atomic"

	"github.com/cistern-db/cistern/meta/catalog"
)

const (
	recentStates = 1024
	// recentBytes bounds their records, because a state costs memory in proportion to what it changed.
	recentBytes = 2 << 20
)

// recent is a ring of the last states. Calls of add must not overlap.
type recent struct {
	states [recentStates]atomic.Pointer[catalog.State]
	sizes  [recentStates]int
	bytes  int
	// The slots of the records from first to before next are in use.
	first, next uint64
}

func (r *recent) get(seq uint64) *catalog.State {
	if s := r.states[seq%recentStates].Load(); s != nil && s.Seq == seq {
		return s
	}
	return nil
}

// add takes a later state than all before, and the size of its record.
func (r *recent) add(s *catalog.State, size int) {
	for ; r.first < r.next && (s.Seq != r.next || s.Seq-r.first >= recentStates || r.bytes > recentBytes); r.first++ {
		r.states[r.first%recentStates].Store(nil)
		r.bytes -= r.sizes[r.first%recentStates]
	}
	if r.first == r.next {
		r.first = s.Seq
	}
	r.states[s.Seq%recentStates].Store(s)
	r.sizes[s.Seq%recentStates], r.bytes, r.next = size, r.bytes+size, s.Seq+1
}
