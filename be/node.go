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
	"github.com/cistern-db/cistern/be/crew"
	"github.com/cistern-db/cistern/be/maintain"
	"github.com/cistern-db/cistern/be/meter"
	"github.com/cistern-db/cistern/be/rpc"
	"github.com/cistern-db/cistern/be/tend"
	"github.com/cistern-db/cistern/be/warm"
	"github.com/cistern-db/cistern/be/write"
	"github.com/cistern-db/cistern/cache/disk"
	tier "github.com/cistern-db/cistern/cache/memory"
	"github.com/cistern-db/cistern/cache/usage"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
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
	// Local, if set, wraps the way to other nodes, so that those of this process are called directly.
	Local func(remote api.Dialer) api.Dialer
	// Splinters is that of table.Storage.
	Splinters int
	// WarmUpTime bounds the fetching before Join returns, and HandOverTime that in Leave. Zero is the default.
	WarmUpTime, HandOverTime time.Duration
	// Tune, if set, changes the options of each plan that runs. It is for tests.
	Tune func(*exec.Options)
}

// Node implements api.Node.
type Node struct {
	config    Config
	bucket    *store.Metered
	limits    store.Limits
	meter     *meter.Meter
	warehouse *meta.Warehouse
	storage   table.Storage
	pool      *memory.Pool
	bigLoads  *places
	writes    *write.Engine
	peers     *rpc.Pool
	dial      api.Dialer // reaches any other node
	crew      crew.Member

	activity    *activity
	memoryBytes atomic.Int64 // the share now, which began as the Config's
	resting     atomic.Bool  // it is suspended, and has freed its memory
	stopResting func()

	maintainer      *maintain.Maintainer
	stopMaintaining func()
	warmer          atomic.Pointer[warm.Warmer]
	stopWarming     func()

	tender atomic.Pointer[tend.Tender]
	reads  usage.Log

	queries, loads atomic.Int64
}

// Open returns a node that no front end knows of until Join.
func Open(ctx context.Context, config Config) (_ *Node, err error) {
	if err := member.CheckGroup(config.Group); err != nil {
		return nil, err
	}
	n := &Node{
		config: config,
		bucket: store.NewMetered(config.Bucket),
		pool:   newPool(config.MemoryBytes),
	}
	n.activity, n.stopWarming = newActivity(), func() {}
	n.memoryBytes.Store(config.MemoryBytes)
	n.bigLoads = newPlaces(config.MemoryBytes/2, n.pool)
	defer func() {
		if err != nil {
			n.Close()
		}
	}()
	if n.warehouse, err = meta.Open(ctx, config.Etcd, n.bucket); err != nil {
		return nil, err
	}
	n.startMetering()
	if err = n.checkCase(ctx); err != nil {
		return nil, err
	}
	if err = n.warehouse.Register(ctx, member.Process{Group: config.Group, Zone: config.Zone, Version: config.Version}); err != nil {
		return nil, err
	}
	if err = n.openPeers(); err != nil {
		return nil, err
	}
	n.storage.Splinters = config.Splinters
	if err = n.OpenCache(config.CacheDir); err != nil {
		return nil, err
	}
	n.writes = write.New(write.Config{
		Warehouse: n.warehouse, Storage: n.storage, Bucket: n.bucket, Group: config.Group, Spill: n.spill(), Admit: n.bigLoads.take,
		Settle: n.settle,
		Run: func(ctx context.Context, root plan.Node, tables *write.Tables, emit func(*vector.Batch) error) error {
			_, err := n.lead(ctx, root, tables, false, emit)
			return err
		},
	})
	n.maintainer = &maintain.Maintainer{Engine: n.writes, Queue: n.bigLoads.queue, Busy: n.meter.Begin}
	n.stopMaintaining = n.maintainer.Start(config.CacheDir)
	n.startWarming()
	n.stopResting = n.startResting()
	return n, nil
}

// checkCase keeps the node from making a group that CREATE COMPUTE GROUP would refuse.
func (n *Node) checkCase(ctx context.Context) error {
	nodes, err := n.warehouse.Nodes(ctx)
	if err != nil {
		return err
	}
	var names []string
	for _, g := range n.warehouse.Latest().Groups() {
		names = append(names, g.Name)
	}
	for _, other := range nodes {
		names = append(names, other.Group)
	}
	return member.CheckCase(n.config.Group, names)
}

// OpenCache replaces both tiers: memory with an empty one, and disk with the
// one in dir. Calls must have ended.
func (n *Node) OpenCache(dir string) (err error) {
	n.stopWarming()
	if n.stopMaintaining != nil {
		n.stopMaintaining()
	}
	n.closeCache()
	n.config.CacheDir = dir
	if n.storage.Disk, err = disk.Open(dir, n.config.CacheBytes, n.bucket); err != nil {
		return fmt.Errorf("opening the cache in %s: %w", dir, err)
	}
	if n.storage.Memory, err = tier.New(n.config.MemoryBytes / 2); err != nil {
		return err
	}
	if n.startTending(); n.writes != nil {
		n.writes.Storage = n.storage
		n.stopMaintaining = n.maintainer.Start(dir)
		n.startWarming()
	}
	return nil
}

// Join announces that the node can be reached at addr, and returns once it is warm enough to take work.
func (n *Node) Join(ctx context.Context, addr string) error {
	return n.join(ctx, member.Node{
		Group: n.config.Group, Zone: n.config.Zone, Addr: addr, Version: n.config.Version, Started: time.Now(),
		Cores: runtime.GOMAXPROCS(0), MemoryBytes: n.config.MemoryBytes, CacheBytes: n.config.CacheBytes,
	})
}

// Secret returns the secret of the node's warehouse.
func (n *Node) Secret() []byte { return n.warehouse.Secret() }

// Close leaves the group. Calls must have ended.
func (n *Node) Close() {
	n.stopWarming()
	n.stopTending()
	if n.stopResting != nil {
		n.stopResting()
	}
	if n.writes != nil {
		n.stopMaintaining()
		n.writes.Close()
	}
	if n.peers != nil {
		n.peers.Close()
	}
	if n.warehouse != nil {
		n.meter.Stop()
		n.warehouse.Close()
	}
	n.closeCache()
}

func (n *Node) closeCache() {
	n.stopTending()
	if n.storage.Disk != nil {
		n.storage.Disk.Close()
	}
	if n.storage.Memory != nil {
		n.storage.Memory.Close()
	}
}
