package join

import (
	"cmp"
	"context"
	"sync/atomic"

	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/vector"
)

// An index numbers the distinct keys among some right rows, and lists the rows of each.
//
// A key becomes a word, packed if it can be and hashed otherwise, and the word's
// rank in a keyset.Set is its entry. Where keys share a place in that set, one of
// them keeps it and the others go on to a further, much smaller level. So a
// lookup has no loop for one row: each step runs over a whole batch, and its
// cache misses overlap.
type index struct {
	picked     []int // which of the join's keys
	nullsEqual []bool
	packing    *packing // nil if keys are hashed
	collide    bool
	// proof is what a lookup compares at an entry's first row: the words if they
	// are packed, and otherwise the keys. It is nil if a place is proof enough.
	proof  []*vector.Vector
	levels []level

	rows, entries int
	// first is a row of each entry; nil if that is the entry's own number.
	first []int32
	// If a key has several rows, those of entry e are order[starts[e]:starts[e+1]], rising.
	starts, order []int32
	// skipped is how many leading rows of each entry are known to have had a match.
	skipped []atomic.Int32
}

type level struct {
	*keyset.Set
	base int32 // its first entry
}

func (x *index) isUnique() bool { return x.rows == x.entries }

func (x *index) size() int {
	size := 4 * (len(x.first) + len(x.starts) + len(x.order) + len(x.skipped))
	if x.proof != nil && x.packing != nil && !x.packing.isIdentity() {
		size += x.proof[0].Size()
	}
	for _, l := range x.levels {
		size += l.Size()
	}
	return size
}

// An indexer is the state of making an index.
type indexer struct {
	*index
	crew  keyset.Crew
	free  keyset.Allowance
	n     int // rows in the table
	words *vector.Vector
	entry []int32 // of each row
}

// newIndex indexes the rows of t that mask selects, by the keys picked. It changes mask.
func (t *Table) newIndex(ctx context.Context, crew keyset.Crew, free keyset.Allowance, picked []int, mask vector.Bitmap) (*index, error) {
	x := &indexer{index: &index{picked: picked, collide: t.Collide}, crew: crew, free: free, n: t.rows}
	var keys []*vector.Vector
	for _, i := range picked {
		k := t.keys[i]
		if keys, x.nullsEqual = append(keys, t.columns[k.held]), append(x.nullsEqual, k.nullsEqual); !k.nullsEqual {
			t.columns[k.held].DropNulls(mask)
		}
	}
	if x.rows = mask.Count(t.rows); x.rows == 0 {
		return x.index, nil
	}
	if err := x.encode(ctx, keys, mask); err != nil {
		return nil, err
	}
	for pending := vector.Bitmap(nil).Assign(mask, x.n); pending.Any(); {
		if err := x.addLevel(ctx, pending, t.needsPairs()); err != nil {
			return nil, err
		}
	}
	if x.isUnique() || !t.needsPairs() {
		return x.index, nil
	}
	if t.tracksRight() && !t.yieldsPairs() {
		x.skipped = slab.Make[atomic.Int32](x.entries)
	}
	return x.index, x.listRows(ctx, mask)
}

func (x *indexer) blocks(ctx context.Context, mask vector.Bitmap, open func(int) func(*keyset.Block)) error {
	return x.crew.Blocks(ctx, x.n, mask, x.crew.Parts(mask.Count(x.n), x.n), open)
}

func (x *indexer) encode(ctx context.Context, keys []*vector.Vector, mask vector.Bitmap) (err error) {
	if !x.collide || len(keys) == 0 {
		x.packing = packingOf(keys, x.nullsEqual)
	}
	switch {
	case x.packing == nil:
		x.proof = keys
		x.words, err = keyset.HashAll(ctx, x.crew, keys, x.n, mask, x.collide)
		return err
	case x.packing.isIdentity():
		words := *keys[0]
		words.Valid, x.words = nil, &words
		return nil
	}
	slots := slab.Make[int64](x.n)
	words := keyset.Words(slots, 0, x.packing.last)
	x.words = &words
	return x.blocks(ctx, mask, func(int) func(*keyset.Block) {
		var p packer
		return func(b *keyset.Block) {
			copy(slots[b.First:], vector.Slots[int64](p.pack(x.packing, b.Of(keys...), b.Len, b.Mask)))
		}
	})
}

// addLevel gives entries to some of the pending rows, and clears those.
func (x *indexer) addLevel(ctx context.Context, pending vector.Bitmap, needsRows bool) error {
	set, err := keyset.Build(ctx, x.crew, x.words, pending, x.free)
	if err != nil {
		return err
	}
	l, shared := level{set, int32(x.entries)}, set.Len() < pending.Count(x.n)
	x.levels, x.entries = append(x.levels, l), x.entries+set.Len()
	if x.proof == nil && !set.Exact() {
		x.proof = []*vector.Vector{x.words}
	}
	if x.proof == nil && (!needsRows || x.entries == x.n && rises(x.words)) {
		clear(pending)
		return nil
	}
	if x.entry == nil {
		x.entry = slab.Make[int32](x.n)
	}
	// A later level has few entries, so there is mostly room for them.
	x.first = slab.Grow(x.first, set.Len()+set.Len()/16)[:x.entries]
	err = x.blocks(ctx, pending, func(int) func(*keyset.Block) {
		var scratch keyset.Scratch
		var ranks []int32
		return func(b *keyset.Block) {
			rows, entry := b.Rows(), x.entry[b.First:]
			ranks = vector.Resize(ranks, len(rows))
			set.Rank(&scratch, ranks, b.Of(x.words)[0], rows)
			for k, row := range rows {
				entry[row] = l.base + ranks[k]
			}
			for k := 0; !shared && k < len(rows); k++ {
				x.first[l.base+ranks[k]] = int32(b.First) + rows[k]
			}
		}
	})
	if err != nil || !shared || x.proof == nil {
		clear(pending)
		return err
	}
	return x.settle(ctx, pending, l)
}

func rises(words *vector.Vector) bool {
	switch words.Layout {
	case vector.Int8:
		return slotsRise(vector.Slots[int8](words))
	case vector.Int16:
		return slotsRise(vector.Slots[int16](words))
	case vector.Int32:
		return slotsRise(vector.Slots[int32](words))
	default:
		return slotsRise(vector.Slots[int64](words))
	}
}

func slotsRise[T vector.Narrow](slots []T) bool {
	for i := 1; i < len(slots); i++ {
		if slots[i] < slots[i-1] {
			return false
		}
	}
	return true
}

// settle gives each place of l to one key, and leaves pending the rows of all others.
func (x *indexer) settle(ctx context.Context, pending vector.Bitmap, l level) error {
	err := x.byEntry(ctx, pending, int(l.base), func(rows []int32) {
		for _, row := range rows {
			x.first[x.entry[row]] = row
		}
	})
	if err != nil {
		return err
	}
	return x.blocks(ctx, pending, func(int) func(*keyset.Block) {
		var c comparer
		var others, owners []int32
		return func(b *keyset.Block) {
			rows := b.Rows()
			others, owners = vector.Resize(others, len(rows)), vector.Resize(owners, len(rows))
			for k, row := range rows {
				owners[k] = x.first[x.entry[b.First+int(row)]]
			}
			n := 0
			for k, row := range rows {
				if row += int32(b.First); owners[k] != row {
					others[n], owners[n], n = row, owners[k], n+1
				}
			}
			clear(b.Mask)
			same := c.compare(x.proof, others[:n], x.proof, owners[:n])
			for k, row := range others[:n] {
				if !same.Has(k) {
					pending.Set(int(row))
				}
			}
		}
	})
}

// maxEntryParts bounds the workers of byEntry, since each of them reads every row's entry.
const maxEntryParts = 8

// byEntry calls visit with the rows of mask, whose entries are from base on. All
// rows of one entry go to the same worker, in rising order.
func (x *indexer) byEntry(ctx context.Context, mask vector.Bitmap, base int, visit func(rows []int32)) error {
	parts, errs := x.crew.Parts(x.entries-base, maxEntryParts), make([]error, maxEntryParts)
	err := x.crew.Split(ctx, parts, parts, func(int) func(int) {
		return func(part int) {
			from, to := base+(x.entries-base)*part/parts, base+(x.entries-base)*(part+1)/parts
			mine := make([]int32, min(x.n, vector.BatchRows))
			errs[part] = keyset.Crew{}.Blocks(ctx, x.n, mask, 1, func(int) func(*keyset.Block) {
				return func(b *keyset.Block) {
					n, first := 0, int32(b.First)
					for _, row := range b.Rows() {
						if mine[n] = first + row; uint32(x.entry[first+row]-int32(from)) < uint32(to-from) {
							n++
						}
					}
					visit(mine[:n])
				}
			})
		}
	})
	return cmp.Or(err, cmp.Or(errs...))
}

// listRows sorts the rows by entry.
func (x *indexer) listRows(ctx context.Context, mask vector.Bitmap) error {
	starts, order, entry := slab.Make[int32](x.entries+1), slab.Make[int32](x.rows), x.entry
	next := starts[1:] // where each entry's next row goes, and so in the end where the next entry starts
	err := x.byEntry(ctx, mask, 0, func(rows []int32) {
		for _, row := range rows {
			next[entry[row]]++
		}
	})
	if err != nil {
		return err
	}
	total := int32(0)
	for e, count := range next {
		next[e], total = total, total+count
	}
	if x.starts, x.order = starts, order; x.proof == nil {
		x.first = nil
	}
	return x.byEntry(ctx, mask, 0, func(rows []int32) {
		for _, row := range rows {
			at := &next[entry[row]]
			order[*at] = row
			*at++
		}
	})
}
