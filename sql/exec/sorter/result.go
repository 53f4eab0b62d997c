package sorter

import (
	"context"
	"math/bits"
	"slices"
	"sort"

	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/vector"
)

const (
	// rangeSamples is how many samples make a range. With sampleGap for each row
	// of a batch, a range is about 1 MB, and is sorted within the CPU's cache.
	rangeSamples = 16
	sampleGap    = 32
	// maxBatchBytes ends a batch of long rows early.
	maxBatchBytes = 16 << 20
)

// Result is a sort's rows, in morsels that can be read at the same time. With a
// Top, only that many leading rows are right.
type Result struct {
	runs   []*Run
	onDisk bool
	bounds rows // the last that each range but the last may have; its chunks are those of all runs
	cuts   []cut
	first  int // the first range that is needed
}

// A cut is the records of one Run, range after range.
type cut struct {
	places []place
	starts []int // of each range, and the end
}

// Each calls task for 0 up to n, on several goroutines.
type Each func(ctx context.Context, n int, task func(ctx context.Context, worker, i int) error) error

// Finish ends adding to runs. The Result lasts until they are closed.
func Finish(ctx context.Context, runs []*Run, each Each) (*Result, error) {
	r := &Result{runs: runs, onDisk: slices.ContainsFunc(runs, func(run *Run) bool { return len(run.files) > 0 })}
	if r.onDisk {
		// This leaves the memory to the operators that follow.
		return r, each(ctx, len(runs), func(ctx context.Context, _, i int) error { return runs[i].spill(ctx) })
	}
	samples := sorting{pacer: pacer{ctx: ctx}}
	var firstChunks []uint32
	for _, run := range runs {
		first := uint32(len(samples.chunks))
		samples.chunks, firstChunks = append(samples.chunks, run.chunks...), append(firstChunks, first)
		for _, at := range run.samples {
			var e entry
			e.load(samples.chunks, place{first + at.chunk, at.at})
			samples.entries = append(samples.entries, e)
		}
	}
	if err := samples.sort(); err != nil {
		return nil, err
	}
	r.bounds.chunks, r.cuts = samples.chunks, make([]cut, len(runs))
	for i := rangeSamples; i < len(samples.entries); i += rangeSamples {
		r.bounds.entries = append(r.bounds.entries, samples.entries[i])
	}
	return r, each(ctx, len(runs), func(ctx context.Context, _, i int) (err error) {
		r.cuts[i], err = r.cut(ctx, &runs[i].pile, firstChunks[i])
		return err
	})
}

func (r *Result) cut(ctx context.Context, p *pile, firstChunk uint32) (cut, error) {
	pace, ranges, starts := pacer{ctx: ctx}, slab.Make[int32](p.count), make([]int, len(r.bounds.entries)+3)
	var some [touchEntries]entry
	for i, at := range p.places(&pace) {
		k := i % len(some)
		if some[k].load(r.bounds.chunks, place{firstChunk + at.chunk, at.at}); k == len(some)-1 || i == p.count-1 {
			r.bounds.search(ranges[i-k:], some[:k+1])
			for _, in := range ranges[i-k : i+1] {
				starts[in+2]++
			}
		}
	}
	for i := range starts[1:] {
		starts[i+1] += starts[i]
	}
	places := slab.Make[place](p.count)
	for i, at := range p.places(&pace) {
		next := &starts[ranges[i]+1]
		places[*next] = place{firstChunk + at.chunk, at.at}
		*next++
	}
	return cut{places, starts}, pace.err
}

// search writes how many of r's entries, which are sorted, come before each of some.
func (r *rows) search(found []int32, some []entry) {
	all := r.entries
	if found = found[:len(some)]; len(all) == 0 {
		return
	}
	// Prefixes mostly decide. They are compared without a branch to mispredict,
	// and one step for all entries at a time, so that no load waits for another.
	step := func(probe, stride int32) {
		for i := range some {
			a, b := &all[found[i]+probe].words, &some[i].words
			_, before := bits.Sub64(a[1], b[1], 0)
			_, before = bits.Sub64(a[0], b[0], before)
			found[i] += stride & -int32(before)
		}
	}
	for n := int32(len(all)); n > 1; n -= n >> 1 {
		step(n>>1, n>>1)
	}
	step(0, 1)
	for i := range some {
		e, rest := &some[i], all[found[i]:]
		if len(rest) > 0 && rest[0].words[0] == e.words[0] && rest[0].words[1] == e.words[1] {
			found[i] += int32(sort.Search(len(rest), func(k int) bool { return compare(r, &rest[k], r, e) >= 0 }))
		}
	}
}

// Skip drops up to so many leading rows, where that saves sorting them, and returns how many.
func (r *Result) Skip(most int64) (skipped int64) {
	for ; !r.onDisk && r.first < len(r.bounds.entries); r.first++ {
		end := int64(0)
		for _, c := range r.cuts {
			end += int64(c.starts[r.first+1])
		}
		if end > most {
			break
		}
		skipped = end
	}
	return skipped
}

// Morsels returns the number of morsels.
func (r *Result) Morsels() int { return min(len(r.runs), 1) * (len(r.bounds.entries) + 1 - r.first) }

// Reader returns one worker's way to read morsels.
func (r *Result) Reader() func(ctx context.Context, morsel int, push func(*vector.Batch) error) error {
	out := newDecoder(r.runs[0])
	s := sorting{rows: rows{chunks: r.bounds.chunks}}
	return func(ctx context.Context, morsel int, push func(*vector.Batch) error) error {
		if r.onDisk {
			return r.merge(ctx, out, push)
		}
		s.pacer, s.entries = pacer{ctx: ctx}, s.entries[:0]
		for _, c := range r.cuts {
			s.gather(c.places[c.starts[r.first+morsel]:c.starts[r.first+morsel+1]])
		}
		if err := s.sort(); err != nil {
			return err
		}
		size := 0
		for i := range s.entries {
			values := s.values(&s.entries[i])
			out.values, size = append(out.values, values), size+len(values)
			if len(out.values) == out.rows || size >= maxBatchBytes || i == len(s.entries)-1 {
				if err := push(out.batch()); err != nil {
					return err
				}
				size = 0
			}
		}
		return nil
	}
}

// gather adds entries for some records.
func (s *sorting) gather(places []place) {
	for some := range slices.Chunk(places, touchEntries) {
		sink := s.sink
		for _, at := range some { // so that their cache misses overlap
			chunk := s.chunks[at.chunk]
			sink += chunk[at.at-headerSize] + chunk[min(int(at.at)+2*prefixSize, len(chunk)-1)]
		}
		from := len(s.entries)
		s.sink, s.entries = sink, slab.Grow(s.entries, len(some))[:from+len(some)]
		for i, at := range some {
			s.entries[from+i].load(s.chunks, at)
		}
		s.goesOn(len(some))
	}
}
