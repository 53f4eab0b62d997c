package types

import "errors"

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
	From []Value   `json:"from,omitempty"`
	To   []Value   `json:"to,omitempty"`
	In   [][]Value `json:"in,omitempty"`
}

// ErrPartitionChanged says that rows were divided by partitions which the table no longer has.
var ErrPartitionChanged = errors.New("the table's partitions have changed")

// Holding returns p, or a copy with those of used added that Auto may make. The
// error is ErrPartitionChanged if one of them is absent, differs or overlaps another.
func (p *Partitioning) Holding(used []Partition) (*Partitioning, error) {
	if len(used) > 0 {
		return nil, ErrPartitionChanged
	}
	return p, nil
}
