package sorter

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"slices"
	"testing"
)

// longKeys share prefixes of every depth that sorting treats differently.
func longKeys(n int) *sorting {
	r, random := &pile{}, rand.New(rand.NewPCG(1, 1))
	for i := range n {
		text := bytes.Repeat([]byte{'a'}, []int{0, 13, 14, 40, radixBytes + 20}[random.IntN(5)])
		for range random.IntN(4) {
			text = append(text, byte(random.IntN(3)))
		}
		key := appendText(nil, text, 0)
		r.add(key, uint32(len(key)), uint64(i))
	}
	s := &sorting{rows: rows{entries: make([]entry, n), chunks: r.chunks}, pacer: pacer{ctx: context.Background()}}
	for i, at := range r.places(&s.pacer) {
		s.entries[i].load(r.chunks, at)
	}
	return s
}

func TestRadixSortIsAStableSort(t *testing.T) {
	r := longKeys(3 * stride)
	want := slices.Clone(r.entries)
	slices.SortStableFunc(want, func(a, b entry) int { return bytes.Compare(r.key(&a), r.key(&b)) })
	rand.New(rand.NewPCG(1, 1)).Shuffle(len(want), func(i, j int) { r.entries[i], r.entries[j] = r.entries[j], r.entries[i] })
	if err := r.sort(); err != nil || !slices.Equal(r.entries, want) {
		t.Errorf("the order or the prefixes differ (%v)", err)
	}
}

func TestACancelledSortStopsWithinAPass(t *testing.T) {
	r := longKeys(3 * stride)
	before := slices.Clone(r.entries)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	r.ctx = ctx
	if err := r.sort(); !errors.Is(err, context.Canceled) || !slices.Equal(r.entries, before) {
		t.Errorf("it went on to move entries, or gave %v", err)
	}
}
