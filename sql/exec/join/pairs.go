package join

import (
	"context"
	"math"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/vector"
)

// A span is the right rows that a left row has yet to meet: part of an index's order.
type span struct{ row, entry, from, to int32 }

// A pairVisitor takes up to a batch of pairs, and may change r. If more is set,
// the last left row has further pairs.
type pairVisitor func(l, r []int32, more bool) error

// eachPairs pairs left rows with the right rows of their entries, as finder.list
// gave them. The entry none gives one pair, with none.
//
// If done is not nil, a left row needs no more pairs once it is set there. Rows
// then take turns, with more pairs in each, so a row costs a small multiple of
// the pairs that it needed.
func (p *Prober) eachPairs(ctx context.Context, x *index, rows, entries []int32, done vector.Bitmap, visit pairVisitor) error {
	if len(rows) == 0 {
		return nil
	}
	if x.isUnique() {
		return visit(rows, entries, false)
	}
	size := p.pairsPerBatch()
	p.l, p.r, p.spans = vector.Resize(p.l, size), vector.Resize(p.r, size), vector.Resize(p.spans, len(rows))
	spans := p.spans
	for k, e := range entries {
		if spans[k] = (span{row: rows[k], entry: e}); e != none {
			spans[k].from, spans[k].to = x.starts[e], x.starts[e+1]
		}
	}
	if done == nil {
		return p.turn(ctx, x, spans, math.MaxInt32, visit)
	}
	for quota := 2; len(spans) > 0; quota *= 4 {
		if err := p.turn(ctx, x, spans, int32(min(quota, math.MaxInt32)), visit); err != nil {
			return err
		}
		n := 0
		for _, s := range spans {
			if s.from < s.to && !done.Has(int(s.row)) {
				spans[n], n = s, n+1
			}
		}
		spans = spans[:n]
	}
	return nil
}

// maxPairText is about the most text that a batch of pairs copies from the left rows.
const maxPairText = 16 << 20

// pairsPerBatch allows for the longest left text, which each of its pairs has a copy of.
func (p *Prober) pairsPerBatch() int {
	text := 1
	for _, v := range p.batch.Columns {
		if v.Layout != vector.Bytes || v.Const {
			continue
		}
		longest := int32(0)
		for row, end := range v.Offsets[1 : v.Len+1] {
			longest = max(longest, end-v.Offsets[row])
		}
		text += int(longest)
	}
	return max(1, min(p.BatchRows, maxPairText/text))
}

// turn visits up to quota pairs of each span, and moves it past them.
func (p *Prober) turn(ctx context.Context, x *index, spans []span, quota int32, visit pairVisitor) error {
	l, r, n := p.l, p.r[:len(p.l)], 0
	flush := func(n int, more bool) error {
		if err := fair.Pause(ctx); err != nil {
			return err
		}
		return visit(l[:n], r[:n], more)
	}
	for i := range spans {
		s := &spans[i]
		if x.skipped != nil {
			p.table.skipSeen(x, s)
		}
		right := padding[:]
		if s.entry != none {
			right = x.order[s.from:][:min(s.to-s.from, quota)]
			s.from += int32(len(right))
		}
		for len(right) > 0 {
			take := min(len(right), len(l)-n)
			for k, row := range right[:take] {
				l[n+k], r[n+k] = s.row, row
			}
			if n, right = n+take, right[take:]; n == len(l) {
				if err := flush(n, len(right) > 0); err != nil {
					return err
				}
				n = 0
			}
		}
	}
	if n == 0 {
		return nil
	}
	return flush(n, false)
}

var padding = [1]int32{none}

// skipSeen moves s past its leading rows that have had a match.
func (t *Table) skipSeen(x *index, s *span) {
	known := &x.skipped[s.entry]
	start, from := s.from, s.from+known.Load()
	for s.from = from; s.from < s.to && t.hasSeen(x.order[s.from]); {
		s.from++
	}
	if s.from > from {
		known.Store(s.from - start)
	}
}
