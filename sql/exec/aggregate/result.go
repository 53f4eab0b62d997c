package aggregate

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/vector"
)

const (
	// morselBatches is how many batches of one state's groups make a morsel.
	morselBatches = 16
	// partBytes is the most that merging one part should take, however much is spare.
	partBytes = 256 << 20
	maxLevel  = 3
)

// Result is an aggregate's rows, in morsels that can be read at the same time.
type Result struct {
	*shape
	whole      *state // every group, if no partitioning was needed
	parts      []part
	collectors []*collector
	holds      []*memory.Hold
}

// A part is all partial rows of the keys with certain hashes.
type part struct {
	from   []*collector
	number int
}

func (p part) extent() (rows, bytes int64) {
	for _, c := range p.from {
		r, b := c.parts.Extent(p.number)
		rows, bytes = rows+r, bytes+b
	}
	return rows, bytes
}

func (p part) each(ctx context.Context, visit func(*vector.Batch) error) error {
	for _, c := range p.from {
		for b, err := range c.parts.Batches(p.number) {
			if err == nil {
				err = fair.Pause(ctx)
			}
			if err == nil {
				err = visit(b)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// combine prepares the rows of r's collectors, of which there is at least one.
func (r *Result) combine(ctx context.Context) error {
	if err := r.fold(ctx); err != nil {
		return err
	}
	if c := r.collectors[0]; len(r.collectors) == 1 && c.parts == nil {
		r.whole = c.state
		r.whole.freeze()
		return nil
	}
	// If memory has run short once, merging will need what the parts hold.
	toDisk := slices.ContainsFunc(r.collectors, (*collector).spilled)
	err := r.Each(ctx, len(r.collectors), func(_ context.Context, _, i int) error { return r.collectors[i].seal(toDisk) })
	if err != nil {
		return err
	}
	return r.divide(ctx, partsOf(slices.Clone(r.collectors)...), toDisk)
}

// fold merges all states into the largest, unless it is faster to partition
// them all in parallel, which costs each group about three times as much.
func (r *Result) fold(ctx context.Context) error {
	slices.SortStableFunc(r.collectors, func(a, b *collector) int { return b.len() - a.len() })
	into, total := r.collectors[0], 0
	for _, c := range r.collectors {
		if total += c.len(); c.parts != nil {
			return nil
		}
	}
	if moved := total - into.len(); moved > sampleGroups && moved*r.Workers > 3*total {
		return nil
	}
	for len(r.collectors) > 1 && into.parts == nil {
		c := r.collectors[len(r.collectors)-1]
		c.freeze()
		for from := 0; from < c.len(); from += vector.BatchRows {
			partial := c.save(c.out.span(from, min(from+vector.BatchRows, c.len())))
			into.assign(partial, true)
			into.merge(partial)
			if err := into.fit(); err != nil {
				return err
			}
			if err := fair.Pause(ctx); err != nil {
				return err
			}
		}
		c.close()
		r.collectors = r.collectors[:len(r.collectors)-1]
	}
	return nil
}

func partsOf(from ...*collector) (parts []part) {
	for number := range partCount {
		if rows, _ := (part{from, number}).extent(); rows > 0 {
			parts = append(parts, part{from, number})
		}
	}
	return parts
}

// divide splits parts by further bits of the hash, until each can be merged in memory.
func (r *Result) divide(ctx context.Context, parts []part, toDisk bool) error {
	room := min(r.Memory.Spare()/int64(r.Workers), partBytes)
	for level := 1; len(parts) > 0; level++ {
		var large []part
		for _, p := range parts {
			// This takes every row for a group, and every array for two thirds full.
			rows, bytes := p.extent()
			if need := 2*bytes + rows*int64(40+12*len(p.from[0].partial)); need > room && rows > 1 && len(r.keys) > 0 && level <= maxLevel {
				large = append(large, p)
			} else {
				r.parts = append(r.parts, p)
			}
		}
		for range large {
			r.collectors = append(r.collectors, newCollector(r.shape, level))
		}
		into := r.collectors[len(r.collectors)-len(large):]
		err := r.Each(ctx, len(large), func(ctx context.Context, _, i int) error {
			if err := large[i].each(ctx, into[i].absorb); err != nil {
				return err
			}
			return into[i].seal(toDisk)
		})
		if err != nil {
			return err
		}
		parts = nil
		for _, c := range into {
			parts = append(parts, partsOf(c)...)
		}
	}
	return nil
}

// Morsels returns the number of morsels.
func (r *Result) Morsels() int {
	if r.whole == nil {
		return len(r.parts)
	}
	size := morselBatches * r.BatchRows
	return (r.whole.len() + size - 1) / size
}

// Reader returns one worker's way to read morsels. Call it one at a time.
func (r *Result) Reader() func(ctx context.Context, morsel int, push func(*vector.Batch) error) error {
	var out output
	if r.whole != nil {
		return func(_ context.Context, morsel int, push func(*vector.Batch) error) error {
			size := morselBatches * r.BatchRows
			return r.whole.emit(&out, morsel*size, min((morsel+1)*size, r.whole.len()), push)
		}
	}
	s, hold := newState(r.shape), r.Memory.Hold()
	r.holds = append(r.holds, &hold)
	return func(ctx context.Context, morsel int, push func(*vector.Batch) error) error {
		s.reset()
		err := r.parts[morsel].each(ctx, func(partial *vector.Batch) error {
			s.assign(partial, true)
			s.merge(partial)
			return hold.Need(s.size())
		})
		if err != nil {
			return err
		}
		s.freeze()
		return s.emit(&out, 0, s.len(), push)
	}
}

// Close frees r's memory and files.
func (r *Result) Close() {
	for _, c := range r.collectors {
		c.close()
	}
	for _, h := range r.holds {
		h.Release()
	}
	r.whole, r.parts, r.collectors, r.holds = nil, nil, nil, nil
}
