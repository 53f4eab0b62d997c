package dynamic

import (
	"context"
	"encoding/binary"
	"math"

	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Extent sums up the keys of some filters from Among. The zero value has none.
type Extent struct {
	Keys, Bytes int64
	Lo, Hi      int64 // unless Hashed
	Nulls       bool
	Hashed      bool // the keys are not all words
}

// Extent returns that of f, which is from Among.
func (f *Filter) Extent() Extent {
	if !f.values {
		return Extent{Nulls: f.nulls}
	}
	v := f.keys
	return Extent{Keys: int64(v.Len), Bytes: int64(v.PlainSize(0, v.Len)), Lo: v.Lo, Hi: v.Hi, Nulls: f.nulls, Hashed: f.hashesSet}
}

// Plus returns the Extent of both.
func (e Extent) Plus(o Extent) Extent {
	if e.Keys == 0 {
		e, o = o, e
	}
	if o.Keys > 0 {
		e.Lo, e.Hi = min(e.Lo, o.Lo), max(e.Hi, o.Hi)
	}
	return Extent{e.Keys + o.Keys, e.Bytes + o.Bytes, e.Lo, e.Hi, e.Nulls || o.Nulls, e.Hashed || o.Hashed}
}

// pieceKeys is about how many keys make a piece.
const pieceKeys = 32 << 10

// Pieces gives send the keys of f, which is from Among, for a Union of the given
// Extent. No piece is empty.
func (f *Filter) Pieces(all Extent, send func(piece []byte) error) (err error) {
	if !f.values {
		return nil
	}
	piece, last := make([]byte, 0, 2*min(f.keys.Len, pieceKeys+vector.BatchRows)+wordBytes), int64(0)
	flush := func() {
		if len(piece) > 0 {
			err = send(piece)
		}
		piece, last = piece[:0], 0
	}
	if !all.Hashed && f.set.Exact() {
		for words := range f.set.Members() {
			if piece, last = appendSteps(piece, last, words); len(piece) >= 2*pieceKeys {
				if flush(); err != nil {
					return err
				}
			}
		}
		flush()
		return err
	}
	var window vector.Window
	var encoder spill.Encoder
	var scratch, valid []int64
	for from := 0; from < f.keys.Len && err == nil; from += pieceKeys {
		v := window.Of(f.keys, from, min(from+pieceKeys, f.keys.Len))
		if all.Hashed {
			piece = encoder.Append(piece, &vector.Batch{Columns: []*vector.Vector{v}, Len: v.Len})
		} else {
			valid = valid[:0]
			for row, word := range v.Ints(&scratch) {
				if v.Valid.Has(row) {
					valid = append(valid, word)
				}
			}
			piece, _ = appendSteps(piece, 0, valid)
		}
		flush()
	}
	return err
}

// A word goes as its rise from the one before, in two bytes, or else whole after farStep.
// Unlike varints, that leaves the loops no branch that is hard to predict.
const (
	farStep   = math.MaxUint16
	wordBytes = 2 + 8
)

func appendSteps(piece []byte, last int64, words []int64) ([]byte, int64) {
	for _, word := range words {
		step := min(uint64(word-last), farStep)
		if piece, last = binary.LittleEndian.AppendUint16(piece, uint16(step)), word; step == farStep {
			piece = binary.LittleEndian.AppendUint64(piece, uint64(word))
		}
	}
	return piece, last
}

// Union makes one filter of the Pieces of several. It is not safe for concurrent use.
type Union struct {
	Extent
	typ     types.Type
	keys    *vector.Builder // if Hashed
	set     *keyset.Set     // if not
	words   []int64
	scratch keyset.Scratch
}

// NewUnion returns an empty Union, which takes about twice the Extent's Bytes at most.
func NewUnion(t types.Type, all Extent) *Union {
	if all.Hashed {
		return &Union{Extent: all, typ: t, keys: vector.NewBuilder(t)}
	}
	return &Union{Extent: all, typ: t, set: keyset.New(all.Lo, all.Hi, int(all.Keys), keyset.Roomy)}
}

// Add takes a piece.
func (u *Union) Add(piece []byte) error {
	if u.Hashed {
		return spill.NewDecoder([]types.Type{u.typ}).Each(piece, func(b *vector.Batch) error {
			u.keys.AppendAll(b.Columns[0])
			return nil
		})
	}
	for last := int64(0); len(piece) > 0; {
		words := u.words[:0]
		for len(piece) > 0 && len(words) < vector.BatchRows {
			if step := binary.LittleEndian.Uint16(piece); step == farStep {
				last, piece = int64(binary.LittleEndian.Uint64(piece[2:])), piece[wordBytes:]
			} else {
				last, piece = last+int64(step), piece[2:]
			}
			words = append(words, last)
		}
		u.words = words
		u.set.Add(&u.scratch, new(keyset.Words(words, u.Lo, u.Hi)))
	}
	return nil
}

// Filter returns the union, and adds its size to hold. It is nil if that is refused.
func (u *Union) Filter(ctx context.Context, crew keyset.Crew, hold *memory.Hold) (f *Filter, err error) {
	if u.Hashed {
		f, err = Among(ctx, crew, u.keys.Vector(), false, nil)
	} else {
		u.set.Seal()
		f = &Filter{typ: u.typ, values: u.Keys > 0, lo: types.IntValue(u.Lo), hi: types.IntValue(u.Hi), set: u.set}
	}
	if err != nil || !hold.Try(hold.Bytes()+int64(f.Size())) {
		return nil, err
	}
	f.nulls, f.keys = u.Nulls, nil
	return f, nil
}
