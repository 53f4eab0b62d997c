package expr

import (
	"bytes"
	"math/bits"

	"github.com/cistern-db/cistern/sql/like"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// matcher tests text against constants, once for each entry of a dictionary.
type matcher struct {
	match  func([]byte) bool
	needle []byte // in every text that matches
	// With bySize, all text of another size than size gives otherSizes.
	bySize, otherSizes bool
	size               int32

	dict    *vector.Vector
	matches []uint8 // 1 for each entry of dict that does
	run     exactRange
	isRun   bool // the entries that match are just those of run
	codes   []int64
	found   vector.Bitmap
}

func matching(match func([]byte) bool) keepFunc { return (&matcher{match: match}).keep }

func (m *matcher) keep(mask vector.Bitmap, args []*vector.Vector) {
	v := args[0]
	if m.bySize && v.Dict == nil && !v.Const {
		m.keepBySize(mask, v)
		return
	}
	if v.Dict == nil || v.Dict.Len > maxDomain {
		// One search through all the text beats one for each row, unless few are left.
		if len(m.needle) > 1 && v.Dict == nil && !v.Const && mask.Count(v.Len) > v.Len/4 {
			m.keepContaining(mask, v)
		}
		keepRows(mask, func(row int) bool { return m.match(v.Text(row)) })
		return
	}
	if v.Dict != m.dict {
		m.learn(v.Dict)
	}
	if m.isRun {
		m.run.keep(mask, args)
		return
	}
	keepListed(mask, v.Ints(&m.codes), m.matches)
}

// equalTo tests for one text, or with negate for any other.
func equalTo(text []byte, negate bool) keepFunc {
	match := func(s []byte) bool { return bytes.Equal(s, text) != negate }
	return (&matcher{match: match, bySize: true, otherSizes: negate, size: int32(len(text))}).keep
}

// keepBySize reads only the text that has the constant's size.
func (m *matcher) keepBySize(mask vector.Bitmap, v *vector.Vector) {
	for i := range mask {
		if mask[i] == 0 {
			continue
		}
		var equal uint64
		offsets := v.Offsets[i*64 : min(i*64+64, v.Len)+1]
		for bit, end := range offsets[1:] {
			equal |= (uint64(uint32((end-offsets[bit])^m.size)) - 1) >> 63 << (bit & 63)
		}
		for rest := equal & mask[i]; rest != 0 && m.size > 0; rest &= rest - 1 {
			if bit := bits.TrailingZeros64(rest); m.match(v.Data[offsets[bit]:offsets[bit+1]]) == m.otherSizes {
				equal &^= 1 << bit
			}
		}
		if m.otherSizes {
			equal = ^equal
		}
		mask[i] &= equal
	}
}

func (m *matcher) learn(dict *vector.Vector) {
	m.dict, m.matches = dict, vector.Resize(m.matches, dict.Len)
	for i := range m.matches {
		if m.matches[i] = 0; m.match(dict.Text(i)) {
			m.matches[i] = 1
		}
	}
	for _, want := range []uint8{1, 0} {
		first, last := bytes.IndexByte(m.matches, want), bytes.LastIndexByte(m.matches, want)
		if m.isRun = first < 0 || bytes.IndexByte(m.matches[first:last], 1-want) < 0; m.isRun {
			m.run = exactRange{lo: types.Wide(int64(first)), hi: types.Wide(int64(last)), negate: want == 0}
			return
		}
	}
}

// keepContaining keeps the rows in which the needle starts.
func (m *matcher) keepContaining(mask vector.Bitmap, v *vector.Vector) {
	m.found = m.found.Assign(nil, v.Len)
	clear(m.found)
	data := v.Data[:v.Offsets[v.Len]]
	for row := 0; row < v.Len; row++ {
		at := bytes.Index(data[v.Offsets[row]:], m.needle)
		if at < 0 {
			break
		}
		for at += int(v.Offsets[row]); int(v.Offsets[row+1]) <= at; {
			row++
		}
		m.found.Set(row)
	}
	mask.And(m.found)
}

// keepListed keeps the rows whose entry in listed is 1. Every row must have one.
func keepListed(mask vector.Bitmap, positions []int64, listed []uint8) {
	for i := range mask {
		if mask[i] == 0 {
			continue
		}
		var word uint64
		for bit, at := range positions[i*64 : min(i*64+64, len(positions))] {
			word |= uint64(listed[at]) << (bit & 63)
		}
		mask[i] &= word
	}
}

func (c *compiler) like(e *plan.Expr) predicate {
	escape := []byte(e.Value.Text)
	if pattern := e.Args[1]; pattern.Op == plan.OpConst && !pattern.Value.Null {
		p := like.Compile([]byte(pattern.Value.Text), escape)
		m := &matcher{match: p.Match}
		if len(p.Prefix()) == 0 {
			m.needle = p.Needle()
		}
		return c.leaf(m.keep, e.Args[0])
	}
	return c.leaf(func(mask vector.Bitmap, args []*vector.Vector) {
		keepRows(mask, func(row int) bool { return like.Compile(args[1].Text(row), escape).Match(args[0].Text(row)) })
	}, e.Args...)
}
