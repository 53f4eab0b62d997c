package route

import (
	"math/rand/v2"
	"slices"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
)

// smallLoad is the size up to which loads share their files and commits, if they meet on a node.
const smallLoad = 1 << 20

// LoadKey returns the key of a load of so many bytes, or of -1 if that is unknown. Large appends go
// to any node. A table's other writes stay on one, which has its keys or hands out its numbers.
func LoadKey(t *catalog.Table, bytes int64) uint64 {
	numbered := slices.ContainsFunc(t.Schema.Columns, func(c types.Column) bool { return c.AutoIncrement > 0 })
	if t.Schema.Keyed() || numbered || bytes >= 0 && bytes <= smallLoad {
		return t.ID
	}
	return rand.Uint64()
}
