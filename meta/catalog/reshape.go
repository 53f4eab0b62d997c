package catalog

import (
	"fmt"
	"reflect"
	"slices"

	"github.com/cistern-db/cistern/sql/types"
)

// Reshape is the way from one schema of a table to the next. It names only the partitions that
// differ: loads add others without raising the version, and all of them may not fit into a record.
type Reshape struct {
	Schema types.Schema      `json:"schema"` // with no Partitioning
	Drop   []string          `json:"drop,omitempty"`
	Add    []types.Partition `json:"add,omitempty"`
}

// Reshape returns the way from t's schema to another.
func (t *Table) Reshape(to types.Schema) *Reshape {
	r := &Reshape{Schema: to}
	if r.Schema.Partitioning = nil; to.Partitioning != nil {
		r.Add = lacking(t.Schema.Partitioning, to.Partitioning)
		for _, p := range lacking(to.Partitioning, t.Schema.Partitioning) {
			r.Drop = append(r.Drop, p.Name)
		}
	}
	return r
}

// lacking returns the partitions of other that p does not have, or has with other rows.
func lacking(p, other *types.Partitioning) []types.Partition {
	has := make(map[string]types.Partition, len(p.Partitions))
	for _, one := range p.Partitions {
		has[one.Name] = one
	}
	return slices.DeleteFunc(slices.Clone(other.Partitions), func(one types.Partition) bool { return reflect.DeepEqual(has[one.Name], one) })
}

func (r *Reshape) text(visit func(...string)) {
	schemaText(&r.Schema, visit)
	partitionText(r.Add, visit)
}

// of returns the schema that follows old.
func (r *Reshape) of(old *types.Schema) (next types.Schema, err error) {
	next = r.Schema
	next.Version, next.Partitioning = old.Version+1, old.Partitioning
	if len(r.Drop) > 0 {
		next.Partitioning = next.Partitioning.Without(r.Drop)
	}
	if len(r.Add) > 0 {
		if next.Partitioning, err = next.Partitioning.With(r.Add); err != nil {
			return next, fmt.Errorf("%w: %v", ErrStale, err) //nolint:errorlint // binding again gives the user's error
		}
	}
	return next, nil
}
