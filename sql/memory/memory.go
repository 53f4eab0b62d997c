// Package memory shares a node's working memory between queries.
//
// It only counts. Operators say how much they hold, in large steps, and spill
// when they are refused.
package memory

import (
	"math"
	"sync/atomic"

	"github.com/cistern-db/cistern/sql/sqlerr"
)

// Pool is the working memory of a node.
type Pool struct {
	limit, used, aside atomic.Int64
	// Advice ends the message of a query that does not fit.
	Advice string
}

// NewPool returns a pool of limit bytes.
func NewPool(limit int64) *Pool {
	p := &Pool{Advice: "raise --memory-limit"}
	p.SetLimit(limit)
	return p
}

// SetLimit changes the pool's size. Queries keep what they hold.
func (p *Pool) SetLimit(limit int64) { p.limit.Store(limit) }

// SetAside makes queries spill that many bytes sooner, for other work; negative
// bytes undo that. It takes nothing from Need, so it fails no query.
func (p *Pool) SetAside(bytes int64) { p.aside.Add(bytes) }

// Used returns the bytes that all queries hold.
func (p *Pool) Used() int64 { return p.used.Load() }

// Account is one query's share of a Pool. It is safe for concurrent use.
// A nil Account grants everything.
type Account struct {
	pool       *Pool
	whole      *Account // if this is a Part
	used, peak atomic.Int64
	// Stingy refuses every Try above this many bytes, if it is positive, to make tests spill.
	Stingy int64
}

// Open returns an empty Account. Close it when the query ends.
func (p *Pool) Open() *Account { return &Account{pool: p} }

// Close gives back all that a holds.
func (a *Account) Close() { a.pool.used.Add(-a.used.Swap(0)) }

// Part returns an Account that draws on a and has a Peak of its own. Close only a.
func (a *Account) Part() *Account { return &Account{pool: a.pool, whole: a, Stingy: a.Stingy} }

// Peak returns the most that a has held.
func (a *Account) Peak() int64 { return a.peak.Load() }

func (a *Account) add(n, limit int64) bool {
	if a.pool.used.Add(n) > limit && n > 0 {
		a.pool.used.Add(-n)
		return false
	}
	for ; a != nil; a = a.whole {
		for used, peak := a.used.Add(n), a.peak.Load(); used > peak && !a.peak.CompareAndSwap(peak, used); {
			peak = a.peak.Load()
		}
	}
	return true
}

// Spare returns how much a step that could be cut into smaller ones should plan to Need.
func (a *Account) Spare() int64 {
	switch {
	case a == nil:
		return math.MaxInt64
	case a.Stingy > 0:
		return a.Stingy
	default:
		return max(min(a.pool.limit.Load()/8, (a.pool.limit.Load()-a.pool.Used())/2), Small)
	}
}

// Hold is what one structure has of an Account. It is not safe for concurrent use.
type Hold struct {
	account *Account
	bytes   int64
}

// Hold returns an empty Hold.
func (a *Account) Hold() Hold { return Hold{account: a} }

// Bytes returns the size that was last granted.
func (h *Hold) Bytes() int64 { return h.bytes }

// Try sets the size of something that could be spilled, and reports whether it
// may stay in memory. It leaves a quarter of the pool for Need.
func (h *Hold) Try(bytes int64) bool { return h.try(bytes, false) }

// Small is a size that is hardly worth spilling.
const Small = 4 << 20

// Fit is Try for the main structure of a worker, which works slowly when it is
// squeezed to nothing: while it is Small it may use half of the last quarter.
// The other half stays for Need, which would otherwise fail for want of a few bytes.
func (h *Hold) Fit(bytes int64) bool { return h.try(bytes, bytes <= Small) }

func (h *Hold) try(bytes int64, lastQuarter bool) bool {
	if a := h.account; a != nil {
		limit := a.pool.limit.Load() / 8 * 7
		if !lastQuarter {
			limit = a.pool.limit.Load()/4*3 - a.pool.aside.Load()
		}
		if a.Stingy > 0 && bytes > a.Stingy || !a.add(bytes-h.bytes, limit) {
			return false
		}
	}
	h.bytes = bytes
	return true
}

// Need sets the size of something that cannot be spilled, or fails the query.
func (h *Hold) Need(bytes int64) error {
	if a := h.account; a != nil && !a.add(bytes-h.bytes, a.pool.limit.Load()) {
		return sqlerr.New(sqlerr.OutOfMemory, "the query needs %d MB more memory, but queries hold %d of the %d MB that they share: %s",
			(bytes-h.bytes)/1e6+1, a.pool.Used()/1e6, a.pool.limit.Load()/1e6, a.pool.Advice)
	}
	h.bytes = bytes
	return nil
}

// Release gives the memory back.
func (h *Hold) Release() { h.Try(0) }
