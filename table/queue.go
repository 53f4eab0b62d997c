package table

import (
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/cistern-db/cistern/table/segment"
)

const (
	// queueBytes bounds the row groups that are being encoded or await their turn.
	queueBytes = 96 << 20
	// entryBytes is charged on top, so that empty groups are bounded too.
	entryBytes = 1 << 10
)

// queue lets row groups be encoded in parallel, and passes them on in order.
// The group whose turn it is never waits for memory, so there is no deadlock.
type queue struct {
	failed context.Context
	pass   func(*segment.Group) error // called by one goroutine at a time

	mu      sync.Mutex
	changed sync.Cond
	entries map[int]*entry // by seq
	next    int            // the seq whose turn it is
	held    int            // the sum of the entries' costs
	closed  bool
}

type entry struct {
	cost    int
	encoded bool
	groups  []*segment.Group
}

func newQueue(failed context.Context, pass func(*segment.Group) error) *queue {
	q := &queue{failed: failed, pass: pass, entries: map[int]*entry{}}
	q.changed.L = &q.mu
	context.AfterFunc(failed, func() {
		q.mu.Lock()
		defer q.mu.Unlock()
		q.changed.Broadcast()
	})
	return q
}

// run calls encode once there is room for cost bytes, and queues the result.
// If that is next in turn, it passes it on, with all that were waiting for it.
func (q *queue) run(seq, cost int, encode func() ([]*segment.Group, error)) error {
	e, err := q.admit(seq, cost+entryBytes)
	if err != nil {
		return err
	}
	groups, err := encode()
	if err != nil {
		return err
	}
	for e = q.deposit(seq, e, groups); e != nil; e = q.advance() {
		for _, g := range e.groups {
			if err := q.pass(g); err != nil {
				return err
			}
		}
	}
	return nil
}

func (q *queue) admit(seq, cost int) (*entry, error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	for seq > q.next && q.held+cost > queueBytes && q.failed.Err() == nil {
		q.changed.Wait()
	}
	switch {
	case q.failed.Err() != nil:
		return nil, context.Cause(q.failed)
	case q.closed:
		return nil, errors.New("a row group came after the write had finished")
	case seq < q.next || q.entries[seq] != nil:
		return nil, fmt.Errorf("row group %d came twice", seq)
	}
	e := &entry{cost: cost}
	q.entries[seq], q.held = e, q.held+cost
	return e, nil
}

// deposit fills e, and returns it if it is next in turn.
func (q *queue) deposit(seq int, e *entry, groups []*segment.Group) *entry {
	cost := entryBytes
	for _, g := range groups {
		cost += g.Size()
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	q.held += cost - e.cost
	*e = entry{cost: cost, encoded: true, groups: groups}
	q.changed.Broadcast()
	if seq != q.next {
		return nil
	}
	return e
}

// advance ends the current turn, and returns the next entry if it is encoded.
func (q *queue) advance() *entry {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.held -= q.entries[q.next].cost
	delete(q.entries, q.next)
	q.next++
	q.changed.Broadcast()
	if e := q.entries[q.next]; e != nil && e.encoded {
		return e
	}
	return nil
}

// close fails unless every group has been passed on.
func (q *queue) close() error {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed = true; len(q.entries) > 0 {
		return fmt.Errorf("row group %d is missing", q.next)
	}
	return nil
}
