package table

import (
	"context"
	"maps"
	"sync"
	"sync/atomic"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/cache/usage"
)

// Query is what the scans of one query share.
type Query struct {
	log     *usage.Log
	began   disk.Moment // also tells it from other queries
	foresee func()
	cold    atomic.Bool // it has needed something that neither tier had

	mu    sync.Mutex
	spots map[usage.Spot]bool
	costs map[uint64]int64 // on disk, of the scans that have missed, by signature
}

type queryKey struct{}

// Begin returns the context for a query's scans, which report to log. foresee is called
// at most once, just before the query first waits for the store, and must not block.
func (st Storage) Begin(ctx context.Context, log *usage.Log, foresee func()) (context.Context, *Query) {
	q := &Query{log: log, began: st.Disk.Now(), foresee: foresee}
	return context.WithValue(ctx, queryKey{}, q), q
}

// queryOf makes a scan outside any query one of its own.
func (st Storage) queryOf(ctx context.Context) *Query {
	q, ok := ctx.Value(queryKey{}).(*Query)
	if !ok {
		_, q = st.Begin(ctx, new(usage.Log), func() {})
	}
	return q
}

// Count adds the query to the hot spots of what it has scanned.
func (q *Query) Count() {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.log.Query(maps.Keys(q.spots))
}

func (q *Query) scans(table uint64, files []file) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.spots == nil {
		q.spots = map[usage.Spot]bool{}
	}
	last := usage.Spot{Table: table}
	q.spots[last] = true
	for i := range files {
		if files[i].Partition != last.Partition {
			last.Partition = files[i].Partition
			q.spots[last] = true
		}
	}
}

// miss says that the query is about to wait for the store.
func (q *Query) miss() {
	if !q.cold.Swap(true) {
		q.foresee()
	}
}

// take notes what a scan costs on disk, and returns the cost of all of the query's so far.
func (q *Query) take(signature uint64, cost int64) (total int64) {
	q.mu.Lock()
	defer q.mu.Unlock()
	if q.costs == nil {
		q.costs = map[uint64]int64{}
	}
	q.costs[signature] = max(q.costs[signature], cost)
	for _, cost := range q.costs {
		total += cost
	}
	return total
}
