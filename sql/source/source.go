// Package source is what the engine needs from storage: a table, at one
// snapshot, as morsels of columns that are ready to compute on.
package source

import (
	"context"
	"sync/atomic"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Tables opens scans, all at one snapshot.
type Tables interface {
	// Scan's background work ends with ctx, which the caller must cancel.
	Scan(ctx context.Context, req Request) (Scan, error)
}

// Request says what to read. Columns are referred to by position in Columns.
type Request struct {
	Table   uint64
	Slice   types.Slice
	Columns []int32 // column ids; none if only the row count matters
	// Keep reports whether rows with these statistics, one for each of
	// Columns, may pass the query's filters. It is safe for concurrent use.
	// If it is nil, all rows are read.
	Keep func(stats []types.Stats) bool
	// Whole says that no LIMIT will stop the scan before its end.
	Whole bool
	// Foreseen, if positive, is how many scans a query has opened ahead of their time, only so that their
	// data is fetched. No morsel of those is read. Dynamic is then the columns by which Keep may yet get stricter.
	Foreseen int
	Dynamic  []int
	// Cache, if set, counts the scan's reads.
	Cache *CacheCounts
	// Divided asks for only this node's share of the rows. The Scan must then be a Share.
	Divided bool
}

// CacheCounts says how many column chunks were ready in memory, and how many had to be decoded.
type CacheCounts struct{ Hits, Misses atomic.Int64 }

// Add counts a chunk. It does nothing on nil.
func (c *CacheCounts) Add(hit bool) {
	switch {
	case c == nil:
	case hit:
		c.Hits.Add(1)
	default:
		c.Misses.Add(1)
	}
}

// Scan is the morsels that statistics could not exclude, in commit order.
// It is safe for concurrent use.
type Scan interface {
	Morsels() int
	// Open is called once for each morsel that is read, in roughly rising order.
	Open(ctx context.Context, morsel int) (Morsel, error)
}

// Share is a Scan that several nodes divide. Keep may differ between them, and so may
// the numbers of their morsels. What these methods say of some rows must not depend on it.
type Share interface {
	Scan
	// Mine is true of each morsel on exactly one node, which alone opens it.
	Mine(morsel int) bool
	// Place is not negative, and rises in the table's order.
	Place(morsel int) int64
}

// Morsel is the rows that one worker takes at a time.
type Morsel interface {
	Rows() int
	// Live selects the rows that are not deleted. The caller must not change it.
	Live() vector.Bitmap
	// Column returns all rows of a column. The vector never changes. A column
	// that is not asked for is not decoded.
	Column(ctx context.Context, column int) (*vector.Vector, error)
}
