package aggregate

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/sorter"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// lists is embedded by functions that need all of a group's values. It holds
// bytes for each group, and merges them by joining them.
type lists struct {
	groups  [][]byte
	bytes   int64
	longest int64 // counts twice, as it is copied when it grows
}

func (l *lists) grow(groups int) {
	if groups == 0 {
		clear(l.groups)
		l.bytes, l.longest = 0, 0
	}
	l.groups = extend(l.groups, groups)
}

func (l *lists) size() int64       { return slab.Size(l.groups) + l.bytes + l.longest }
func (*lists) saved() []types.Type { return []types.Type{blob} }

func (l *lists) set(g int32, list []byte) {
	l.bytes += int64(cap(list) - cap(l.groups[g]))
	l.groups[g], l.longest = list, max(l.longest, int64(cap(list)))
}

func (l *lists) append(g int32, data []byte) {
	l.set(g, append(l.groups[g], data...))
}

func (l *lists) save(out []vector.Builder, groups []int32) {
	out[0].Reset(blob)
	for _, g := range groups {
		out[0].AppendText(l.groups[g])
	}
}

func (l *lists) merge(a *assignment, saved []*vector.Vector) {
	rows, groups := a.pairs()
	for k, row := range rows {
		l.append(groups[k], saved[0].Text(int(row)))
	}
}

// A pacer pauses while a long list is put in order.
type pacer struct {
	pause func() error
	steps int
	err   error
}

func (p *pacer) goesOn() bool {
	if p.steps++; p.steps%(1<<12) == 0 {
		p.err = p.pause()
	}
	return p.err == nil
}

// percentile interpolates between the two values nearest to a fraction of the way through.
type percentile struct {
	lists
	fraction float64
	floats   []float64
	pause    func() error
}

func (p *percentile) add(a *assignment, args []*vector.Vector) {
	values := args[0].Floats(&p.floats)
	rows, groups := a.pairs()
	for k, row := range rows {
		p.append(groups[k], vector.BytesOf(values[row:row+1]))
	}
}

func (p *percentile) result(out *vector.Builder, groups []int32) error {
	slots, pace := out.Floats(double, len(groups)), pacer{pause: p.pause}
	for k, g := range groups {
		values := vector.Slots[float64](&vector.Vector{Data: p.groups[g]})
		if slots[k] = 0; len(values) == 0 {
			out.SetNull(k)
			continue
		}
		whole, part := math.Modf(p.fraction * float64(len(values)-1))
		at := int(whole)
		if partition(values, at, &pace); pace.err != nil {
			return pace.err
		}
		if slots[k] = values[at]; part > 0 {
			if next := slices.Min(values[at+1:]); next != values[at] {
				slots[k] = values[at]*(1-part) + next*part
			}
		}
	}
	return nil
}

// partition puts values[at] in its sorted place, with none greater before it and none less after.
func partition(values []float64, at int, pace *pacer) {
	for lo, hi := 0, len(values)-1; lo < hi; {
		pivot, i, j := values[lo+rand.IntN(hi-lo+1)], lo, hi
		for i <= j {
			if !pace.goesOn() {
				return
			}
			for values[i] < pivot {
				i++
			}
			for values[j] > pivot {
				j--
			}
			if i <= j {
				values[i], values[j], i, j = values[j], values[i], i+1, j-1
			}
		}
		if j < at {
			lo = i
		}
		if at < i {
			hi = j
		}
	}
}

// concat is GROUP_CONCAT. An item of a list is two sizes, a sort key and a text.
// Texts break ties, so that the result does not depend on which worker took a row.
type concat struct {
	lists
	call  plan.Call
	typ   types.Type
	item  []byte
	pause func() error
}

const itemHeader = 8

func (c *concat) add(a *assignment, args []*vector.Vector) {
	rows, groups := a.pairs()
	operands, keys := args[:c.call.Operands()], args[c.call.Operands():]
	for k, row := range rows {
		item := vector.Resize(c.item, itemHeader)
		for i, key := range c.call.Order {
			item = sorter.AppendKey(item, key, keys[i], int(row))
		}
		textAt := len(item)
		for _, v := range operands {
			item = append(item, v.Text(int(row))...)
		}
		binary.LittleEndian.PutUint32(item, uint32(len(item)))
		binary.LittleEndian.PutUint32(item[4:], uint32(textAt))
		c.item = item
		c.append(groups[k], item)
	}
}

func (c *concat) result(out *vector.Builder, groups []int32) error {
	out.Reset(c.typ)
	var items [][]byte
	pace := pacer{pause: c.pause}
	for _, g := range groups {
		items = items[:0]
		size := -len(c.call.Separator)
		for list := c.groups[g]; len(list) > 0; {
			end, textAt := binary.LittleEndian.Uint32(list), binary.LittleEndian.Uint32(list[4:])
			items, list = append(items, list[:end]), list[end:]
			if size += int(end-textAt) + len(c.call.Separator); size > types.MaxTextBytes {
				return sqlerr.New(sqlerr.DataTooLong, "The result of GROUP_CONCAT is longer than %d MiB", types.MaxTextBytes>>20)
			}
		}
		if len(items) == 0 {
			out.AppendNull()
			continue
		}
		slices.SortFunc(items, func(a, b []byte) int {
			if !pace.goesOn() {
				return 0
			}
			return bytes.Compare(a[itemHeader:], b[itemHeader:])
		})
		if pace.err != nil {
			return pace.err
		}
		text := out.BeginText()
		for i, item := range items {
			if i > 0 {
				text = append(text, c.call.Separator...)
			}
			text = append(text, item[binary.LittleEndian.Uint32(item[4:]):]...)
		}
		out.EndText(text)
	}
	return nil
}
