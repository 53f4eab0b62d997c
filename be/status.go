package be

import (
	"context"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/store"
)

// Status implements api.Node.
func (n *Node) Status(context.Context) (api.Status, error) {
	d, m := n.storage.Disk.Stats(), n.storage.Memory.Stats()
	status := api.Status{
		Queries: n.queries.Load(), Loads: n.loads.Load(), ReservedBytes: n.pool.Used(),
		Disk:   api.CacheStatus{UsedBytes: d.Used, CapBytes: d.Cap, Hits: d.Hits, Misses: d.Misses, Damaged: d.Damaged},
		Memory: api.CacheStatus{UsedBytes: m.Used, CapBytes: m.Cap, Hits: m.Hits, Misses: m.Misses},
	}
	for op, traffic := range n.bucket.Stats() {
		status.Store = append(status.Store, api.StoreOperation{Name: store.Op(op).String(), Requests: traffic.Requests, Bytes: traffic.Bytes})
	}
	return status, nil
}
