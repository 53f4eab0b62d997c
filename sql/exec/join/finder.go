package join

import (
	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/vector"
)

// A finder is one worker's memory for looking up keys.
type finder struct {
	packer   packer
	hasher   keyset.Hasher
	scratch  keyset.Scratch
	comparer comparer

	keys          []*vector.Vector
	words         [1]*vector.Vector
	pending       vector.Bitmap
	entry         []int32 // of each row, if the index needs proof
	rows, entries []int32
	owners        []int32
}

// find narrows mask to the rows of keys, which has all of the join's, that are in x.
func (f *finder) find(x *index, keys *vector.Batch, mask vector.Bitmap) {
	if x.rows == 0 {
		clear(mask)
		return
	}
	f.keys = f.keys[:0]
	for i, at := range x.picked {
		if f.keys = append(f.keys, keys.Columns[at]); !x.nullsEqual[i] {
			keys.Columns[at].DropNulls(mask)
		}
	}
	if !mask.Any() {
		return
	}
	if x.packing == nil {
		f.hasher.Collide = x.collide
		f.words[0] = f.hasher.Hash(f.keys, keys.Len, mask.List(&f.rows, keys.Len))
		f.prove(x, f.keys, mask)
	} else if f.words[0] = f.packer.pack(x.packing, f.keys, keys.Len, mask); x.proof != nil {
		f.prove(x, f.words[:], mask)
	} else {
		x.levels[0].Keep(&f.scratch, mask, f.words[0])
	}
}

func (f *finder) prove(x *index, proof []*vector.Vector, mask vector.Bitmap) {
	words := f.words[0]
	f.pending, f.entry = f.pending.Assign(mask, words.Len), vector.Resize(f.entry, words.Len)
	clear(mask)
	for _, l := range x.levels {
		// A key on a later level has a taken place on each before it.
		if l.Keep(&f.scratch, f.pending, words); !f.pending.Any() {
			return
		}
		rows := f.pending.List(&f.rows, words.Len)
		f.entries, f.owners = vector.Resize(f.entries, len(rows)), vector.Resize(f.owners, len(rows))
		l.Rank(&f.scratch, f.entries, words, rows)
		for k, rank := range f.entries {
			f.entry[rows[k]], f.owners[k] = l.base+rank, x.first[l.base+rank]
		}
		same := f.comparer.compare(proof, rows, x.proof, f.owners)
		for k, row := range rows {
			mask[row>>6] |= same[k>>6] >> (k & 63) & 1 << (row & 63)
		}
		f.pending.AndNot(mask)
	}
}

// list returns the rows of mask, as find left it, and their entries. If x is
// unique it gives their right rows instead. The caller may change the latter.
func (f *finder) list(x *index, mask vector.Bitmap, n int) (rows, entries []int32) {
	rows = mask.List(&f.rows, n)
	f.entries = vector.Resize(f.entries, len(rows))
	switch entries = f.entries; {
	case len(rows) == 0:
	case x.proof == nil:
		x.levels[0].Rank(&f.scratch, entries, f.words[0], rows)
	default:
		for k, row := range rows {
			entries[k] = f.entry[row]
		}
	}
	if first := x.first; x.isUnique() && first != nil {
		for k, e := range entries {
			entries[k] = first[e]
		}
	}
	return rows, entries
}
