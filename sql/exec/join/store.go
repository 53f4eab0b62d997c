package join

import (
	"math"

	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/vector"
)

// indexBytes is about what a row adds to an index while that is made.
const indexBytes = 32

// A chunk is a batch of held columns that owns its memory, apart from dictionaries.
type chunk struct {
	vector.Batch
	bytes int
	text  int // the most that one column takes as plain text
}

func newChunk(columns []*vector.Vector, rows []int32) *chunk {
	c := &chunk{Batch: vector.Batch{Len: len(rows), Columns: make([]*vector.Vector, len(columns))}}
	for i, v := range columns {
		v = own(v, rows)
		bare, text := *v, textBytes(v)
		if bare.Dict = nil; v.Dict != nil {
			c.bytes += text / 2 // it may be spelled out, but then only once
		}
		c.Columns[i], c.bytes, c.text = v, c.bytes+bare.Size(), max(c.text, text)
	}
	return c
}

// A store gathers the chunks of one Table, and accounts for what making it takes.
type store struct {
	*Join
	hold   memory.Hold
	chunks []*chunk

	rows, bytes, text int
	dicts             map[*vector.Vector]struct{} // that chunks keep alive
}

func (j *Join) newStore() *store {
	return &store{Join: j, hold: j.Memory.Hold(), dicts: map[*vector.Vector]struct{}{}}
}

// admit accounts for c, or reports that there is no room. With insist it fails instead.
// A table always gets one batch of rows, so that splitting a join ends.
func (s *store) admit(c *chunk, insist bool) (bool, error) {
	// Chunks and the columns made of them exist side by side.
	rows, bytes, text := s.rows+c.Len, s.bytes+2*c.bytes+indexBytes*c.Len, s.text+c.text
	for _, v := range c.Columns {
		if _, known := s.dicts[v.Dict]; v.Dict != nil && !known {
			s.dicts[v.Dict], bytes = struct{}{}, bytes+v.Dict.Size()
		}
	}
	switch tooLarge := max(rows, text) >= math.MaxInt32; {
	case tooLarge && insist:
		return false, sqlerr.New(sqlerr.OutOfMemory, "a join holds more than 2 GiB of one column, and the node has no disk to spill to")
	case tooLarge:
		return false, nil
	case insist || rows <= s.BatchRows:
		if err := s.hold.Need(int64(bytes)); err != nil {
			return false, err
		}
	case !s.hold.Try(int64(bytes)):
		return false, nil
	}
	s.rows, s.bytes, s.text = rows, bytes, text
	return true, nil
}

// add is admit that also keeps c.
func (s *store) add(c *chunk) (bool, error) {
	ok, err := s.admit(c, false)
	if ok {
		s.chunks = append(s.chunks, c)
	}
	return ok, err
}

// forget drops the chunks, and leaves the hold as it is.
func (s *store) forget() {
	s.chunks, s.rows, s.bytes, s.text = nil, 0, 0, 0
	clear(s.dicts)
}

// release drops the chunks, or the Table made of them.
func (s *store) release() {
	s.forget()
	s.hold.Release()
}
