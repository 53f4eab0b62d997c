package be

import (
	"context"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/be/tend"
)

// startTending applies the catalog's settings to the present cache.
func (n *Node) startTending() {
	n.tender.Store(tend.Start(tend.Config{Warehouse: n.warehouse, Storage: n.storage, Group: n.config.Group, MostBytes: n.config.CacheBytes}))
}

func (n *Node) stopTending() {
	if t := n.tender.Load(); t != nil {
		t.Stop()
	}
}

// Cache implements api.Node. It is no work, so it keeps no group awake.
func (n *Node) Cache(ctx context.Context, req *api.CacheRequest) (r api.CacheReport, _ error) {
	tender := n.tender.Load()
	state, err := n.warehouse.SnapshotAt(ctx, req.Seq)
	if err != nil {
		return r, err
	}
	if err := tender.Round(ctx); err != nil {
		return r, err
	}
	d := tender.Storage.Disk.Stats()
	r = api.CacheReport{Pinned: d.Pinned, TTL: d.TTL, Normal: d.Normal, Disposable: d.Disposable, Reads: n.reads.Reads()}
	if r.Disk, r.Memory = n.tiers(); req.Spots {
		r.Spots, err = tender.Spots(ctx, state, n.reads.Spots())
	}
	return r, err
}

func (n *Node) tiers() (disk, memory api.CacheStatus) {
	d, m, reads := n.storage.Disk.Stats(), n.storage.Memory.Stats(), n.reads.Reads()
	return api.CacheStatus{UsedBytes: d.Used, CapBytes: d.Cap, Hits: reads.Disk, Misses: reads.Store, Damaged: d.Damaged},
		api.CacheStatus{UsedBytes: m.Used, CapBytes: m.Cap, Hits: reads.Memory, Misses: reads.Disk + reads.Store}
}
