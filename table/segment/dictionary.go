package segment

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/parquet-go/hashprobe"
	"github.com/zeebo/xxh3"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

const (
	// maxWordBits limits the codes of numbers. Longer ones save little over
	// deltas, and the limit is what a column of unique values wastes in probes.
	maxWordBits = 12
	// maxTextEntries keeps the codes of text to two bytes in memory.
	maxTextEntries = 1 << 15
)

// dictionary finds the distinct values of a chunk, giving up as soon as they
// are too many to be worth it.
type dictionary struct {
	codes []int32 // for each value, its position in words or text

	words []int64
	table *hashprobe.Int64Table

	text  vector.Builder
	slots []textSlot
}

// textSlot is a slot of an open-addressed table of texts.
type textSlot struct {
	key  uint64 // see textKey
	code int32  // plus one; zero if the slot is free
}

// ofWords reports whether a dictionary saves a bit a value over rivalBytes.
func (d *dictionary) ofWords(values []int64, width, rivalBytes int) bool {
	n, limit := len(values), 0
	for b := 1; b <= maxWordBits && (b+1)*n/8+width<<b+pageOverhead <= rivalBytes; b++ {
		limit = 1 << b
	}
	if limit == 0 {
		return false
	}
	const step = 512
	if d.table == nil {
		d.table = hashprobe.NewInt64Table(1<<maxWordBits+step, 0.5)
	}
	d.table.Reset()
	d.codes, d.words = resize(d.codes, n), d.words[:0]
	for from := 0; from < n; from += step {
		to := min(from+step, n)
		added := d.table.Probe(values[from:to], d.codes[from:to])
		if len(d.words)+added > limit {
			return false
		}
		for i := from; added > 0; i++ {
			if int(d.codes[i]) == len(d.words) {
				d.words = append(d.words, values[i])
				added--
			}
		}
	}
	return true
}

// shortText is the longest text that is its own key.
const shortText = 7

// textKey returns short text with its length in the top byte, or a hash whose
// top byte is no such length.
func textKey(text []byte) uint64 {
	if len(text) > shortText {
		return xxh3.Hash(text) | 1<<63
	}
	key := uint64(len(text)) << 56
	if cap(text) >= 8 {
		return key | binary.LittleEndian.Uint64(text[:8])&(1<<(8*len(text))-1)
	}
	for i, b := range text {
		key |= uint64(b) << (8 * i)
	}
	return key
}

// ofText reports whether at most half of the rows of a flat vector without NULLs
// are distinct, and a dictionary makes it smaller.
func (d *dictionary) ofText(v *vector.Vector) bool {
	limit := min(v.Len/2, maxTextEntries)
	if limit == 0 {
		return false
	}
	slotBits := bits.Len(uint(limit-1)) + 1
	d.slots, d.codes = resize(d.slots, 1<<slotBits), resize(d.codes, v.Len)
	clear(d.slots)
	d.text.Reset(types.Of(types.String))
	entries, slots, offsets := d.text.Vector(), d.slots, v.Offsets[:v.Len+1]
	for i, end := range offsets[1:] {
		text := v.Data[offsets[i]:end:len(v.Data)]
		key := textKey(text)
		for at := int(key * 0x9E3779B97F4A7C15 >> (64 - slotBits)); ; at = (at + 1) & (len(slots) - 1) {
			slot := &slots[at]
			if slot.code == 0 {
				if entries.Len == limit {
					return false
				}
				d.text.AppendText(text)
				*slot = textSlot{key, int32(entries.Len)}
			} else if slot.key != key || len(text) > shortText &&
				!bytes.Equal(text, entries.Data[entries.Offsets[slot.code-1]:entries.Offsets[slot.code]]) {
				continue
			}
			d.codes[i] = slot.code - 1
			break
		}
	}
	size := len(entries.Data) + 4*entries.Len + v.Len*bits.Len(uint(entries.Len-1))/8
	return size <= int(offsets[v.Len]-offsets[0])+v.Len
}
