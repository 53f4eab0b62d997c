package be

import (
	"context"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/store"
)

// Status implements api.Node.
func (n *Node) Status(context.Context) (api.Status, error) {
	status := api.Status{
		Queries: n.queries.Load(), Loads: n.loads.Load(), ReservedBytes: n.pool.Used(),
		Reads: n.reads.Reads(),
	}
	status.Disk, status.Memory = n.tiers()
	status.Pressure = n.pressure()
	for op, traffic := range n.bucket.Stats() {
		status.Store = append(status.Store, api.StoreOperation{Name: store.Op(op).String(), Requests: traffic.Requests, Bytes: traffic.Bytes})
	}
	n.reportActivity(&status)
	return status, nil
}
