package catalog

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/types/sketch"
)

// Stats describes the rows of a table, or of a commit, by column id. It guides
// the optimiser, and no result depends on it.
type Stats map[int32]ColumnStats

// ColumnStats is one column of Stats.
type ColumnStats struct {
	Min, Max types.Value // both NULL for text, and if there are no values
	Nulls    int64
	Sketch   sketch.Sketch
	Distinct int64 // the count of Sketch; set only in a table's Stats
}

// Stats returns the statistics of the whole table, which the caller must not
// change. They lack the columns of which no commit said anything.
func (t *Table) Stats() Stats { return t.stats }

// Widen makes c's bounds include two more, which are both NULL or neither.
func (c *ColumnStats) Widen(lo, hi types.Value) {
	if lo.Null {
		return
	}
	if c.Min.Null || lo.Compare(c.Min) < 0 {
		c.Min = lo
	}
	if c.Max.Null || hi.Compare(c.Max) > 0 {
		c.Max = hi
	}
}

// Beyond returns the part of a write's statistics that is news to its table, as
// of any earlier version. For a small write to a large table that is next to nothing.
func (s Stats) Beyond(known Stats) Stats {
	news := Stats{}
	for id, c := range s {
		if old, ok := known[id]; ok {
			c.Sketch = c.Sketch.Beyond(old.Sketch)
			wider := old
			if wider.Widen(c.Min, c.Max); wider.Min == old.Min && wider.Max == old.Max {
				c.Min, c.Max = types.NullValue(), types.NullValue()
			}
		}
		if c.Nulls > 0 || c.Sketch != nil || !c.Min.Null {
			news[id] = c
		}
	}
	return news
}

// With returns the statistics of the rows of both. It changes neither.
func (s Stats) With(added Stats) Stats {
	if len(added) == 0 {
		return s
	}
	all := make(Stats, max(len(s), len(added)))
	maps.Copy(all, s)
	for id, c := range added {
		merged, ok := s[id]
		if !ok {
			merged.Min, merged.Max = c.Min, c.Max
		}
		merged.Widen(c.Min, c.Max)
		merged.Nulls += c.Nulls
		if c.Sketch != nil && (merged.Sketch == nil || len(merged.Sketch) == len(c.Sketch)) {
			both := make(sketch.Sketch, len(c.Sketch))
			copy(both, merged.Sketch)
			both.Merge(c.Sketch)
			merged.Sketch, merged.Distinct = both, both.Count()
		}
		all[id] = merged
	}
	return all
}

// shrunk returns a table's statistics after some of its rows are deleted. Which were NULL is a guess.
func (s Stats) shrunk(rows, deleted int64) Stats {
	if deleted == 0 || rows == 0 {
		return s
	}
	after := maps.Clone(s)
	for id, c := range s {
		c.Nulls -= int64(math.Round(float64(c.Nulls) * float64(deleted) / float64(rows)))
		after[id] = c
	}
	return after
}

// AddStats brings statistics, by table, that did not fit into the commit of their rows.
type AddStats struct {
	Tables map[uint64]Stats `json:"tables,omitempty"`
}

func (*AddStats) kind() Kind           { return KindUpkeep }
func (*AddStats) text(func(...string)) {}

func (a *AddStats) apply(s *State, _ *Commit) error {
	for id, stats := range a.Tables {
		s.amend(id, func(t *Table) { t.stats = t.stats.With(stats) })
	}
	return nil
}

const (
	statsFormat  = 1
	maxRegisters = 1 << 16
)

// MarshalText gives a binary form like a Delta's, for a JSON record.
func (s Stats) MarshalText() ([]byte, error) {
	b := appendInts([]byte{statsFormat}, int64(len(s)))
	for _, id := range slices.Sorted(maps.Keys(s)) {
		c := s[id]
		b = appendValue(appendValue(appendInts(b, int64(id), c.Nulls), c.Min), c.Max)
		b = appendSketch(b, c.Sketch)
	}
	return base64.RawStdEncoding.AppendEncode(nil, b), nil
}

// appendSketch writes the length, then each register that is set with the count
// of empty ones before it, then a zero.
func appendSketch(b []byte, s sketch.Sketch) []byte {
	b = appendInts(b, int64(len(s)))
	skipped := uint64(0)
	for _, rank := range s {
		if rank == 0 {
			skipped++
		} else {
			b, skipped = binary.AppendUvarint(b, skipped<<sketch.RankBits|uint64(rank)), 0
		}
	}
	return append(b, 0)
}

// UnmarshalText is the inverse of MarshalText.
func (s *Stats) UnmarshalText(text []byte) error {
	b, err := base64.RawStdEncoding.AppendDecode(nil, text)
	if err != nil {
		return err
	}
	r := listReader{rest: b}
	if format := r.byte(); !r.bad && format != statsFormat {
		return fmt.Errorf("statistics have format %d, and this version of Cistern reads only %d", format, statsFormat)
	}
	*s = Stats{}
	for columns := r.count(); columns > 0 && !r.bad; columns-- {
		id := int32(r.int())
		(*s)[id] = ColumnStats{Nulls: r.int(), Min: r.value(), Max: r.value(), Sketch: r.sketch()}
	}
	if r.bad || len(r.rest) > 0 {
		return errors.New("statistics are damaged")
	}
	return nil
}

func (r *listReader) sketch() (s sketch.Sketch) {
	switch n := r.int(); {
	case n < 0 || n > maxRegisters || n&(n-1) != 0:
		r.fail()
	case n > 0:
		s = make(sketch.Sketch, n)
	}
	for at := uint64(0); ; at++ {
		entry := r.uint()
		if entry == 0 {
			return s
		}
		if at += entry >> sketch.RankBits; at >= uint64(len(s)) {
			r.fail()
			return nil
		}
		s[at] = uint8(entry % (1 << sketch.RankBits))
	}
}
