package store

import (
	"context"
	"iter"
	"sync/atomic"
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

// Traffic counts calls, failed ones too, and the bytes of those that succeeded.
// A call is one request, however often it was retried or paged.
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

// Metered is a Bucket that counts its traffic.
type Metered struct {
	bucket          Bucket
	requests, bytes [NumOps]atomic.Int64
}

// NewMetered wraps b.
func NewMetered(b Bucket) *Metered { return &Metered{bucket: b} }

// Stats returns the traffic so far.
func (m *Metered) Stats() Stats {
	var s Stats
	for op := range NumOps {
		s[op] = Traffic{m.requests[op].Load(), m.bytes[op].Load()}
	}
	return s
}

func (m *Metered) count(op Op, bytes int, err error) error {
	m.requests[op].Add(1)
	if err == nil {
		m.bytes[op].Add(int64(bytes))
	}
	return err
}

// Put implements Bucket.
func (m *Metered) Put(ctx context.Context, name string, data []byte) error {
	return m.count(OpPut, len(data), m.bucket.Put(ctx, name, data))
}

// Get implements Bucket.
func (m *Metered) Get(ctx context.Context, name string) ([]byte, error) {
	data, err := m.bucket.Get(ctx, name)
	return data, m.count(OpGet, len(data), err)
}

// ReadAt implements Bucket.
func (m *Metered) ReadAt(ctx context.Context, name string, p []byte, off int64) error {
	return m.count(OpReadAt, len(p), m.bucket.ReadAt(ctx, name, p, off))
}

// Delete implements Bucket.
func (m *Metered) Delete(ctx context.Context, name string) error {
	return m.count(OpDelete, 0, m.bucket.Delete(ctx, name))
}

// List implements Bucket.
func (m *Metered) List(ctx context.Context, prefix string) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		m.requests[OpList].Add(1)
		m.bucket.List(ctx, prefix)(yield)
	}
}
