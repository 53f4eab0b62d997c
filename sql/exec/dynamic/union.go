package dynamic

import (
	"context"

	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Keys returns what Among made f of.
func (f *Filter) Keys() (keys *vector.Vector, nulls bool) { return f.keys, f.nulls }

// Union makes one filter of the Keys of several. It is not safe for concurrent use.
type Union struct {
	keys  vector.Builder
	nulls bool
}

// NewUnion returns a Union that expects so many keys. With nulls, a NULL among them passes.
func NewUnion(t types.Type, keys int, nulls bool) *Union {
	u := &Union{nulls: nulls}
	u.keys.Reset(t)
	u.keys.Reserve(keys)
	return u
}

// Add copies some keys.
func (u *Union) Add(keys *vector.Vector) { u.keys.AppendAll(keys) }

// Filter returns the union, which has no Keys, and adds its size to hold. It is nil if that is refused.
func (u *Union) Filter(ctx context.Context, crew keyset.Crew, hold *memory.Hold) (*Filter, error) {
	f, err := Among(ctx, crew, u.keys.Vector(), u.nulls, nil)
	if err != nil || !hold.Try(hold.Bytes()+int64(f.Size())) {
		return nil, err
	}
	f.keys = nil
	return f, nil
}
