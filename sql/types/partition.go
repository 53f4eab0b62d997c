package types

import (
	"cmp"
	"encoding/binary"
	"errors"
	"slices"

	"github.com/cistern-db/cistern/sql/sqlerr"
)

// Limits of a table's partitions, all of which every node holds in memory.
const (
	MaxPartitions  = 4096
	MaxListedRows  = 16384 // in all lists together
	MaxListedBytes = 1024  // of one text
)

// Partitioning divides a table's rows by the values of some columns. In a keyed
// table they are among the keys, so a key never changes its partition.
type Partitioning struct {
	List    bool    `json:"list,omitempty"` // otherwise by range
	Columns []int32 `json:"columns"`        // ids
	// Auto makes a partition for a row that has none: one for each value, or each Unit of time.
	Auto bool   `json:"auto,omitempty"`
	Unit string `json:"unit,omitempty"`
	// Partitions do not overlap, and ranges are in order.
	Partitions []Partition `json:"partitions,omitempty"`
}

// Partition is a range or a list of rows of the partitioning columns.
type Partition struct {
	Name string `json:"name"`
	// From is in the range and To is not. nil is without bound.
	// Within a bound, NULL is above every value, and what it leaves out is below.
	From []Value   `json:"from,omitempty"`
	To   []Value   `json:"to,omitempty"`
	In   [][]Value `json:"in,omitempty"`
}

// ErrPartitionChanged says that rows were divided by partitions which the table no longer has.
var ErrPartitionChanged = errors.New("the table's partitions have changed")

// ErrTooManyPartitions says that a table would pass MaxPartitions or MaxListedRows.
var ErrTooManyPartitions = sqlerr.New(sqlerr.TooManyPartitions,
	"Too many partitions: a table may have %d, which may list %d values in all", MaxPartitions, MaxListedRows)

var maxBound = []Value{{Null: true}}

// End returns To, as a bound that CompareBounds takes.
func (p *Partition) End() []Value {
	if p.To == nil {
		return maxBound
	}
	return p.To
}

// CompareBounds orders the bounds of ranges.
func CompareBounds(a, b []Value) int {
	return slices.CompareFunc(a, b, func(v, w Value) int {
		return cmp.Or(BoolValue(v.Null).Compare(BoolValue(w.Null)), v.Compare(w))
	})
}

// AppendListKey appends bytes that are equal just when two rows of a list are.
func AppendListKey(key []byte, row []Value) []byte {
	for _, v := range row {
		if v.Null {
			key = append(key, 0)
			continue
		}
		key = binary.AppendUvarint(key, uint64(len(v.Text))+1)
		key = binary.AppendVarint(binary.AppendUvarint(append(key, v.Text...), v.Int.Lo), v.Int.Hi)
	}
	return key
}

// Find returns the position of the named partition, or -1. Names are case-sensitive.
func (p *Partitioning) Find(name string) int {
	return slices.IndexFunc(p.Partitions, func(q Partition) bool { return q.Name == name })
}

// With returns a copy of p that has more partitions, or why it cannot have them.
func (p *Partitioning) With(added []Partition) (*Partitioning, error) {
	q := *p
	q.Partitions = slices.Concat(p.Partitions, added)
	names, listed := make(map[string]bool, len(q.Partitions)), map[string]string{}
	for _, one := range q.Partitions {
		if names[one.Name] {
			return nil, sqlerr.New(sqlerr.DuplicatePartition, "Duplicate partition name %s", one.Name)
		}
		names[one.Name] = true
		for _, row := range one.In {
			key := string(AppendListKey(nil, row))
			if other, twice := listed[key]; twice {
				return nil, sqlerr.New(sqlerr.ListValueTwice, "Multiple definition of same constant in list partitioning: in %s and in %s", other, one.Name)
			}
			listed[key] = one.Name
		}
	}
	if len(names) > MaxPartitions || len(listed) > MaxListedRows {
		return nil, ErrTooManyPartitions
	}
	if q.List {
		return &q, nil
	}
	slices.SortStableFunc(q.Partitions, func(a, b Partition) int { return CompareBounds(a.From, b.From) })
	for i, one := range q.Partitions {
		switch {
		case CompareBounds(one.From, one.End()) >= 0:
			return nil, sqlerr.New(sqlerr.RangeNotIncreasing, "The range of partition %s does not end after it starts", one.Name)
		case i > 0 && CompareBounds(one.From, q.Partitions[i-1].End()) < 0:
			return nil, sqlerr.New(sqlerr.RangeNotIncreasing, "The ranges of partitions %s and %s overlap", q.Partitions[i-1].Name, one.Name)
		}
	}
	return &q, nil
}

// Without returns a copy of p that lacks the named partitions.
func (p *Partitioning) Without(names []string) *Partitioning {
	gone := make(map[string]bool, len(names))
	for _, name := range names {
		gone[name] = true
	}
	q := *p
	q.Partitions = slices.DeleteFunc(slices.Clone(p.Partitions), func(one Partition) bool { return gone[one.Name] })
	return &q
}

// Holding returns p, or a copy with those of used added that Auto may make. The
// error is ErrPartitionChanged if one of them is absent, differs or overlaps another.
func (p *Partitioning) Holding(used []Partition) (*Partitioning, error) {
	switch {
	case len(used) == 0:
		return p, nil
	case p == nil:
		return nil, ErrPartitionChanged
	}
	at := make(map[string]*Partition, len(used))
	for i := range used {
		at[used[i].Name] = nil
	}
	for i := range p.Partitions {
		if _, wanted := at[p.Partitions[i].Name]; wanted {
			at[p.Partitions[i].Name] = &p.Partitions[i]
		}
	}
	var added []Partition
	for i, one := range used {
		switch have := at[one.Name]; {
		case have == nil && p.Auto:
			added, at[one.Name] = append(added, one), &used[i]
		case have == nil || !slices.Equal(have.From, one.From) || !slices.Equal(have.To, one.To) || !slices.EqualFunc(have.In, one.In, slices.Equal):
			return nil, ErrPartitionChanged
		}
	}
	if added == nil {
		return p, nil
	}
	if q, err := p.With(added); err == nil {
		return q, nil
	}
	return nil, ErrPartitionChanged
}
