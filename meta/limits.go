package meta

import (
	"github.com/cistern-db/cistern/meta/allowance"
	"github.com/cistern-db/cistern/meta/usage"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/limit"
)

// Limits returns a node's queues for its group's IO limits. They follow the catalog.
func (w *Warehouse) Limits(group string) store.Limits {
	return store.Limits{
		Requests: limit.New(func() int64 { return w.Latest().Group(group).StoreRequestsPerSecond }, allowance.New(w.ctx, w.conn, w.keeper, group+"/requests")),
		Bytes:    limit.New(func() int64 { return w.Latest().Group(group).StoreBytesPerSecond }, allowance.New(w.ctx, w.conn, w.keeper, group+"/bytes")),
	}
}

// Usage returns the record of what the groups have used.
func (w *Warehouse) Usage() usage.Ledger { return usage.Ledger{Conn: w.conn} }
