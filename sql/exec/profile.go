package exec

import (
	"context"
	"math"
	"sync/atomic"
	"time"

	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/vector"
)

// OperatorProfile is what one operator did, over all its workers and all times that it ran.
type OperatorProfile struct {
	Rows int64 // that it yielded
	// Time is spent in the operator itself, summed over workers.
	Time                    time.Duration
	PeakBytes, SpilledBytes int64
	SentBytes               int64 // to other nodes
	// CacheHits and CacheMisses count a scan's column chunks that were in the memory tier, and that were not.
	CacheHits, CacheMisses int64
}

// SumProfiles adds what two nodes did for one plan. Either may be empty.
func SumProfiles(a, b []OperatorProfile) []OperatorProfile {
	sum := make([]OperatorProfile, max(len(a), len(b)))
	copy(sum, a)
	for i, p := range b {
		s := &sum[i]
		s.Rows, s.Time = s.Rows+p.Rows, s.Time+p.Time
		s.PeakBytes, s.SpilledBytes, s.SentBytes = s.PeakBytes+p.PeakBytes, s.SpilledBytes+p.SpilledBytes, s.SentBytes+p.SentBytes
		s.CacheHits, s.CacheMisses = s.CacheHits+p.CacheHits, s.CacheMisses+p.CacheMisses
	}
	return sum
}

// Profile is filled by one Run. The zero value is ready for use.
type Profile struct {
	operators []*operator
	byNode    map[plan.Node]*operator
}

// Operators returns an entry for each node, in the order of plan.Walk. Call it after Run.
func (p *Profile) Operators() []OperatorProfile {
	var all []OperatorProfile
	for _, op := range p.operators {
		all = append(all, OperatorProfile{
			Rows: op.rows.Load(), Time: time.Duration(max(op.time.Load(), 0)),
			PeakBytes: op.memory.Peak(), SpilledBytes: op.spilled.Load(), SentBytes: op.sent.Load(),
			CacheHits: op.cache.Hits.Load(), CacheMisses: op.cache.Misses.Load(),
		})
	}
	return all
}

// An operator gathers one node's figures. The node gets its memory, disk and
// tables through it, so no node counts anything itself.
type operator struct {
	rows, time, spilled, sent atomic.Int64
	cache                     source.CacheCounts
	memory                    *memory.Account
	disk                      spill.Disk
	tables                    source.Tables
}

func (p *Profile) start(q *query, root plan.Node) {
	account := q.Memory
	if account == nil {
		account = memory.NewPool(math.MaxInt64).Open()
	}
	p.operators, p.byNode, q.operator = nil, map[plan.Node]*operator{}, &operator{}
	plan.Walk(root, func(n plan.Node) {
		op := &operator{memory: account.Part()}
		if op.tables = (countedTables{q.tables, &op.cache}); q.Disk != nil {
			op.disk = countedDisk{q.Disk, &op.spilled}
		}
		p.operators, p.byNode[n] = append(p.operators, op), op
	})
}

// profiled is produce on op's account. Nodes that are not in the plan stay on that of the node that made them.
func (q *query) profiled(ctx context.Context, n plan.Node, op *operator, c consumer) error {
	defer q.operator.lend(op, time.Now())
	return q.onAccountOf(op).produce(ctx, n, c.afterEach(func(next sink) sink { return &probe{next, op, q.operator} }))
}

func (q *query) onAccountOf(op *operator) *query {
	inner := *q
	inner.operator, inner.Memory, inner.Disk, inner.tables = op, op.memory, op.disk, op.tables
	return &inner
}

// beside counts the time of one more goroutine, up to the call of end. op may be nil.
func (op *operator) beside() (end func()) {
	if op == nil {
		return func() {}
	}
	start := time.Now()
	return func() { op.time.Add(int64(time.Since(start))) }
}

// lend moves the time since start from op, which made a call, to the operator that was called.
func (op *operator) lend(to *operator, start time.Time) {
	spent := int64(time.Since(start))
	op.time.Add(-spent)
	to.time.Add(spent)
}

// A probe lies between an operator and the one that reads it.
type probe struct {
	next     sink
	from, to *operator
}

func (p *probe) begin(ctx context.Context) { p.next.begin(ctx) }

func (p *probe) push(morsel int, b *vector.Batch) error {
	p.from.rows.Add(int64(b.Live.Count(b.Len)))
	defer p.from.lend(p.to, time.Now())
	return p.next.push(morsel, b)
}

func (p *probe) done(ctx context.Context, morsel int) error {
	defer p.from.lend(p.to, time.Now())
	return p.next.done(ctx, morsel)
}

// inParallel counts the time of several workers in place of that spent waiting for them.
func (op *operator) inParallel(work func(context.Context, int) error) (timed func(context.Context, int) error, end func()) {
	var nobody operator
	start := time.Now()
	return func(ctx context.Context, worker int) error {
		defer nobody.lend(op, time.Now())
		return work(ctx, worker)
	}, func() { op.lend(&nobody, start) }
}

type countedTables struct {
	source.Tables
	cache *source.CacheCounts
}

func (t countedTables) Scan(ctx context.Context, req source.Request) (source.Scan, error) {
	req.Cache = t.cache
	return t.Tables.Scan(ctx, req)
}

type countedDisk struct {
	spill.Disk
	bytes *atomic.Int64
}

func (d countedDisk) Create() (spill.File, error) {
	f, err := d.Disk.Create()
	if err != nil {
		return nil, err
	}
	return countedFile{f, d.bytes}, nil
}

type countedFile struct {
	spill.File
	bytes *atomic.Int64
}

func (f countedFile) Write(p []byte) (int, error) {
	f.bytes.Add(int64(len(p)))
	return f.File.Write(p)
}
