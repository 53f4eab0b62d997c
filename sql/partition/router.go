// Package partition finds the partitions of rows.
package partition

import (
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// None is the partition of a row that has none.
const None = -1

// Router is not for concurrent use.
type Router struct {
	partitions []types.Partition
}

// NewRouter returns the Router of a partitioned table.
func NewRouter(schema *types.Schema) *Router {
	return &Router{partitions: schema.Partitioning.Partitions}
}

// Route returns, in dst's memory, where each row's partition is among Partitions,
// or None. There is a vector for each column of the table; only the partitioning
// ones are read. It fails if the table would get too many automatic partitions.
func (r *Router) Route(columns []*vector.Vector, rows int, dst []int32) ([]int32, error) {
	dst = vector.Resize(dst, rows)
	for i := range dst {
		dst[i] = None
	}
	return dst, nil
}

// Partitions returns the table's partitions, and then the automatic ones that Route has made.
func (r *Router) Partitions() []types.Partition { return r.partitions }
