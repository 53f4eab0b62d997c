// Package hold is what a node keeps from clean-up: the snapshots that it reads and the
// transactions that it has open. Each node publishes a Status under its lease.
//
// A Status that was true once stays true: Floor only rises, and a transaction that has
// ended stays so. So a stale one, or one that lands late, only makes clean-up take less.
package hold

import (
	"maps"
	"slices"
	"sync"
)

// Status is what a node holds. The zero value holds everything.
type Status struct {
	// Floor is the oldest record whose state the node reads, now or later.
	Floor uint64 `json:"floor"`
	// Its transactions up to Issued have ended for good, but for those in Open, which is sorted.
	Issued int64   `json:"issued"`
	Open   []int64 `json:"open,omitempty"`
}

func (s Status) ended(txn int64) bool {
	_, open := slices.BinarySearch(s.Open, txn)
	return txn <= s.Issued && !open
}

// Holds is one node's. It is safe for concurrent use.
type Holds struct {
	latest func() uint64

	mu      sync.Mutex
	pins    map[uint64]int
	open    map[int64]bool
	issued  int64
	settled uint64 // the record by which every commit in doubt has landed, or never can
	last    Status
}

// New takes the function that returns the newest record that the node has applied.
func New(latest func() uint64) *Holds {
	return &Holds{latest: latest, pins: map[uint64]int{}, open: map[int64]bool{}}
}

// Pin keeps Floor at the newest record until release, which may be called more than once.
func (h *Holds) Pin() (release func()) {
	h.mu.Lock()
	defer h.mu.Unlock()
	seq, held := h.latest(), true
	h.pins[seq]++
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if !held {
			return
		}
		held = false
		if h.pins[seq]--; h.pins[seq] == 0 {
			delete(h.pins, seq)
		}
	}
}

// Begin opens a transaction with the id that take returns, if it has one. Ids must rise.
// It is taken under the lock, so that no Status has a later id and lacks this one.
func (h *Holds) Begin(take func() (int64, bool)) (id int64, ok bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if id, ok = take(); ok {
		h.issued, h.open[id] = id, true
	}
	return id, ok
}

// End says that a transaction's objects will be named by no further commit.
func (h *Holds) End(id int64) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.open, id)
}

// Doubt says that a commit's outcome is unknown. It compared the head, so it can land only
// as the next record. Until there is one the Status stands still, for the commit may name
// the objects of other transactions than its own.
func (h *Holds) Doubt() {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.settled = h.latest() + 1
}

// InDoubt reports whether the Status stands still.
func (h *Holds) InDoubt() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.latest() < h.settled
}

// Status returns what the node holds.
func (h *Holds) Status() Status {
	h.mu.Lock()
	defer h.mu.Unlock()
	if floor := h.latest(); floor >= h.settled {
		for seq := range h.pins {
			floor = min(floor, seq)
		}
		h.last = Status{Floor: floor, Issued: h.issued, Open: slices.Sorted(maps.Keys(h.open))}
	}
	return h.last
}
