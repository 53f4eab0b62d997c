package meta

import (
	"context"

	"github.com/cistern-db/cistern/meta/catalog"
)

// Contents returns a table's segments, for a caller that has no cache to read long lists through.
func (w *Warehouse) Contents(ctx context.Context, t *catalog.Table) (catalog.Contents, error) {
	return t.Contents(ctx, w.fetch)
}
