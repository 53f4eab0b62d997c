// Package be is the compute node: it runs queries and loads over its own cache.
// It holds nothing that matters, so it may be killed and its disk erased.
package be

import (
	"context"
	"fmt"
	"runtime"
	"sync/atomic"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/be/maintain"
	"github.com/cistern-db/cistern/be/rotate"
	"github.com/cistern-db/cistern/be/write"
	"github.com/cistern-db/cistern/cache/disk"
	tier "github.com/cistern-db/cistern/cache/memory"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/meta/upkeep"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/table"
)

// Config describes a node.
type Config struct {
	Etcd        *etcd.Conn
	Bucket      store.Bucket
	Group, Zone string
	Version     string
	CacheDir    string
	CacheBytes  int64
	// MemoryBytes is the node's share of the process's memory. Half is the
	// memory tier's, and half is for running queries and loads.
	MemoryBytes int64
	// Tune, if set, changes the options of each plan that runs. It is for tests.
	Tune func(*exec.Options)
}

// Node implements api.Node.
type Node struct {
	config    Config
	bucket    *store.Metered
	warehouse *meta.Warehouse
	storage   table.Storage
	pool      *memory.Pool
	bigLoads  *places
	writes    *write.Engine
	// stopRotating ends the upkeep of dynamic partitions.
	stopRotating    func()
	stopUpkeep      func()
	maintainer      *maintain.Maintainer
	stopMaintaining func()

	queries, loads atomic.Int64
}

// Open returns a node that no front end knows of until Join.
func Open(ctx context.Context, config Config) (_ *Node, err error) {
	if err := CheckGroup(config.Group); err != nil {
		return nil, err
	}
	n := &Node{
		config: config,
		bucket: store.NewMetered(config.Bucket),
		pool:   newPool(config.MemoryBytes),
	}
	n.bigLoads = newPlaces(config.MemoryBytes/2, n.pool)
	defer func() {
		if err != nil {
			n.Close()
		}
	}()
	if n.warehouse, err = meta.Open(ctx, config.Etcd, n.bucket); err != nil {
		return nil, err
	}
	if err = n.OpenCache(config.CacheDir); err != nil {
		return nil, err
	}
	n.writes = write.New(write.Config{
		Warehouse: n.warehouse, Storage: n.storage, Bucket: n.bucket, Group: config.Group, Spill: n.spill(), Admit: n.bigLoads.take,
		Run: func(ctx context.Context, root plan.Node, tables source.Tables, emit func(*vector.Batch) error) error {
			return n.run(ctx, exec.Options{}, root, tables, emit)
		},
	})
	n.maintainer = &maintain.Maintainer{Engine: n.writes, Queue: n.bigLoads.queue}
	n.stopMaintaining = n.maintainer.Start(config.CacheDir)
	n.stopRotating = rotate.Rotator{Warehouse: n.warehouse, Maintain: n.Maintain}.Start()
	n.stopUpkeep = upkeep.Start(n.warehouse)
	return n, nil
}

// OpenCache replaces both tiers: memory with an empty one, and disk with the
// one in dir. Calls must have ended.
func (n *Node) OpenCache(dir string) (err error) {
	if n.stopMaintaining != nil {
		n.stopMaintaining()
	}
	n.closeCache()
	n.config.CacheDir = dir
	if n.storage.Disk, err = disk.Open(dir, n.config.CacheBytes, n.bucket); err != nil {
		return fmt.Errorf("opening the cache in %s: %w", dir, err)
	}
	if n.storage.Memory, err = tier.New(n.config.MemoryBytes / 2); err == nil && n.writes != nil {
		n.writes.Storage = n.storage
		n.stopMaintaining = n.maintainer.Start(dir)
	}
	return err
}

// Join announces that the node can be reached at addr.
func (n *Node) Join(ctx context.Context, addr string) error {
	return n.warehouse.Join(ctx, member.Node{
		Group: n.config.Group, Zone: n.config.Zone, Addr: addr, Version: n.config.Version, Started: time.Now(),
		Cores: runtime.GOMAXPROCS(0), MemoryBytes: n.config.MemoryBytes, CacheBytes: n.config.CacheBytes,
	})
}

// Secret returns the secret of the node's warehouse.
func (n *Node) Secret() []byte { return n.warehouse.Secret() }

// Close leaves the group. Calls must have ended.
func (n *Node) Close() {
	if n.stopUpkeep != nil {
		n.stopUpkeep()
	}
	if n.stopRotating != nil {
		n.stopRotating()
	}
	if n.writes != nil {
		n.stopMaintaining()
		n.writes.Close()
	}
	if n.warehouse != nil {
		n.warehouse.Close()
	}
	n.closeCache()
}

func (n *Node) closeCache() {
	if n.storage.Disk != nil {
		n.storage.Disk.Close()
	}
	if n.storage.Memory != nil {
		n.storage.Memory.Close()
	}
}

// Query implements api.Node.
func (n *Node) Query(ctx context.Context, req *api.QueryRequest, emit func(*vector.Batch) error) error {
	return n.query(ctx, exec.Options{}, req, emit)
}

// Profile implements api.Node.
func (n *Node) Profile(ctx context.Context, req *api.QueryRequest) ([]exec.OperatorProfile, error) {
	var profile exec.Profile
	if err := n.query(ctx, exec.Options{Profile: &profile}, req, func(*vector.Batch) error { return nil }); err != nil {
		return nil, err
	}
	return profile.Operators(), nil
}

func (n *Node) query(ctx context.Context, options exec.Options, req *api.QueryRequest, emit func(*vector.Batch) error) (err error) {
	defer table.Contain(&err)
	n.queries.Add(1)
	defer n.queries.Add(-1)
	return n.writes.Read(ctx, req, func(tables *write.Tables) error { return n.run(ctx, options, req.Plan, tables, emit) })
}
