package commitlog

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/lease"
	"github.com/cistern-db/cistern/meta/release"
)

// A commit that fails matches exactly one of these.
var (
	// ErrRejected says that the commit has not taken effect and never will.
	ErrRejected = errors.New("commit rejected")
	// ErrUnknown says that it may have, or may yet. Delete nothing that it names.
	ErrUnknown = errors.New("the outcome of the commit is unknown")
)

type rejection struct{ error }

func (r rejection) Unwrap() []error { return []error{r.error, ErrRejected} }

// Reject marks cause as ErrRejected, and keeps its message.
func Reject(cause error) error { return rejection{cause} }

// request is a commit that waits for its outcome.
type request struct {
	commit   *catalog.Commit
	encoded  []byte
	writer   *lease.Registration
	deadline time.Time // no attempt starts after it
	setback  error     // why the last attempt came to nothing
	outcome  chan error
}

func (r *request) size() int { return len(r.encoded) + len(",") }

// Commit appends a catalog.Commit in JSON, and returns nil once it is durable and in State.
// It takes no context, since giving up could only turn a known outcome into an unknown
// one, but its time is bounded: see patience.
func (l *Log) Commit(writer *lease.Registration, encoded []byte) error {
	r := &request{encoded: encoded, writer: writer, deadline: time.Now().Add(l.patience()), outcome: make(chan error, 1)}
	if r.size() > MaxRecordBytes {
		return Reject(fmt.Errorf("the change takes %d bytes in the commit log, and the limit is %d", r.size(), MaxRecordBytes))
	}
	// This node applies what the others will read, and shares nothing with the caller.
	if err := release.Decode(r.encoded, &r.commit); err != nil {
		return Reject(err)
	}
	if !l.queue.push(r) {
		return Reject(ErrClosed)
	}
	return <-r.outcome
}

// patience is how long a commit keeps making attempts, and how long it then
// tries to settle one that etcd did not answer. It spans a change of leader.
func (l *Log) patience() time.Duration { return 3 * l.conn.Timeout }

type queue struct {
	ready chan struct{} // holds a token after a push

	mu      sync.Mutex
	waiting []*request
	closed  bool
}

func (q *queue) push(r *request) bool {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.closed {
		return false
	}
	q.waiting = append(q.waiting, r)
	select {
	case q.ready <- struct{}{}:
	default:
	}
	return true
}

// fill adds to batch, in order of arrival, as many requests as fit a record.
func (q *queue) fill(batch []*request) []*request {
	room := MaxRecordBytes
	for _, r := range batch {
		room -= r.size()
	}
	q.mu.Lock()
	defer q.mu.Unlock()
	n := 0
	for ; n < len(q.waiting) && q.waiting[n].size() <= room; n++ {
		room -= q.waiting[n].size()
	}
	batch = append(batch, q.waiting[:n]...)
	q.waiting = slices.Delete(q.waiting, 0, n)
	return batch
}

// close refuses further requests and returns those that wait.
func (q *queue) close() []*request {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed = true
	return q.waiting
}

// Waiting returns how many commits wait behind the record that is being written.
func (l *Log) Waiting() int {
	l.queue.mu.Lock()
	defer l.queue.mu.Unlock()
	return len(l.queue.waiting)
}
