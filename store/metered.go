package store

import (
	"context"
	"iter"
	"sync/atomic"

	"github.com/cistern-db/cistern/store/limit"
)

// Op is one of a Bucket's methods.
type Op uint8

// The operations, and their number.
const (
	OpPut Op = iota
	OpGet
	OpReadAt
	OpDelete
	OpList
	NumOps
)

func (op Op) String() string {
	return [NumOps]string{"put", "get", "read", "delete", "list"}[op]
}

// Traffic counts what the store sees. For S3 that is every HTTP request, retries and pages
// included, and the bytes of its bodies. For other buckets it is the calls, and the bytes
// of those that succeeded.
type Traffic struct{ Requests, Bytes int64 }

// Stats is the traffic of each Op.
type Stats [NumOps]Traffic

// Total adds up all operations.
func (s Stats) Total() Traffic {
	var sum Traffic
	for _, t := range s {
		sum.Requests += t.Requests
		sum.Bytes += t.Bytes
	}
	return sum
}

// Limits are the queues that a bucket's traffic passes.
type Limits struct{ Requests, Bytes *limit.Limiter }

const (
	// A large object moves in pieces of a tenth of a second, but not smaller than minPiece.
	piecesPerSecond = 10
	minPiece        = 64 << 10
	// Reads are cut only so far that their pieces take one in so many of the requests allowed.
	requestShare = 4
)

var unlimited = func() *Limits {
	none := limit.New(func() int64 { return 0 }, nil)
	return &Limits{none, none}
}()

// piece returns how many of n bytes to move at once.
func (l *Limits) piece(n int64) int64 {
	if rate := l.Bytes.Rate(); rate > 0 {
		return min(n, max(rate/piecesPerSecond, minPiece))
	}
	return n
}

// readPiece is piece for a read, where each costs a request.
func (l *Limits) readPiece(n int64) int64 {
	if requests := l.Requests.Rate(); requests > 0 {
		return min(n, max(l.piece(n), l.Bytes.Rate()/requests*requestShare))
	}
	return l.piece(n)
}

// Metered is a Bucket that counts its traffic, and keeps it to limits.
type Metered struct {
	bucket          Bucket
	wired           bool // the bucket's transport tells each call's toll what it sends
	limits          atomic.Pointer[Limits]
	requests, bytes [NumOps]atomic.Int64
}

// NewMetered wraps b, with no limits.
func NewMetered(b Bucket) *Metered {
	m := &Metered{bucket: b}
	_, m.wired = b.(*s3Bucket)
	m.limits.Store(unlimited)
	return m
}

// Limit makes the later calls pass through l.
func (m *Metered) Limit(l Limits) { m.limits.Store(&l) }

// Stats returns the traffic so far.
func (m *Metered) Stats() Stats {
	var s Stats
	for op := range NumOps {
		s[op] = Traffic{m.requests[op].Load(), m.bytes[op].Load()}
	}
	return s
}

// call waits for one request and for ahead bytes, runs do, and then waits for any bytes
// beyond those. So no connection is open, and no timeout runs, during the long waits.
func (m *Metered) call(ctx context.Context, op Op, name string, ahead int64, do func(context.Context) (moved int, err error)) error {
	t := &toll{Limits: m.limits.Load(), urgency: &markerOf(ctx).Urgency, requests: &m.requests[op], bytes: &m.bytes[op]}
	if err := t.enter(ctx, op, ahead); err != nil {
		return describe(op, name, err)
	}
	if m.wired {
		ctx = context.WithValue(ctx, tollKey{}, t)
	} else {
		t.requests.Add(1)
	}
	moved, err := do(ctx)
	if !m.wired && err == nil {
		t.move(moved)
	}
	_ = t.settle(ctx) // the call has had its effect, and must say so
	return err
}

// Put implements Bucket.
func (m *Metered) Put(ctx context.Context, name string, data []byte) error {
	ahead := int64(len(data))
	if m.wired { // the rest is paced as it is sent
		ahead = min(m.limits.Load().piece(ahead), unpacedBytes)
	}
	return m.call(ctx, OpPut, name, ahead, func(ctx context.Context) (int, error) { return len(data), m.bucket.Put(ctx, name, data) })
}

// Get implements Bucket. Its size is not known before, so it waits for its bytes afterwards.
func (m *Metered) Get(ctx context.Context, name string) (data []byte, _ error) {
	err := m.call(ctx, OpGet, name, 1, func(ctx context.Context) (_ int, err error) {
		data, err = m.bucket.Get(ctx, name)
		return len(data), err
	})
	return data, err
}

// ReadAt implements Bucket. Under a limit it asks for a long range in pieces: reading one
// reply slowly would only fill the sockets' buffers at full speed.
func (m *Metered) ReadAt(ctx context.Context, name string, p []byte, off int64) error {
	for {
		n := m.limits.Load().readPiece(int64(len(p)))
		err := m.call(ctx, OpReadAt, name, n, func(ctx context.Context) (int, error) { return int(n), m.bucket.ReadAt(ctx, name, p[:n], off) })
		if p, off = p[n:], off+n; err != nil || len(p) == 0 {
			return err
		}
	}
}

// Delete implements Bucket.
func (m *Metered) Delete(ctx context.Context, name string) error {
	return m.call(ctx, OpDelete, name, 0, func(ctx context.Context) (int, error) { return 0, m.bucket.Delete(ctx, name) })
}

// List implements Bucket.
func (m *Metered) List(ctx context.Context, prefix string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		err := m.call(ctx, OpList, prefix, 0, func(ctx context.Context) (int, error) {
			m.bucket.List(ctx, prefix)(yield)
			return 0, nil
		})
		if err != nil {
			yield(Object{}, err)
		}
	}
}
