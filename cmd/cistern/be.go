package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"os"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/be/budget"
	"github.com/cistern-db/cistern/be/metrics"
	"github.com/cistern-db/cistern/be/rpc"
	"github.com/cistern-db/cistern/meta/member"
)

const (
	shutdownGrace = 5 * time.Second
	// Less than these is a forgotten unit.
	minNodeMemory = 32_000_000
	minCache      = 1_000_000
)

type beCommand struct {
	clusterFlags
	listenFlags
	nodeFlags
	Group       string  `required:"" placeholder:"G" help:"Compute group to join."`
	CacheDir    string  `required:"" type:"path" placeholder:"DIR" help:"Folder of the disk cache."`
	Port        uint16  `default:"9060" help:"Port for the front ends; 0 picks a free one."`
	Advertise   string  `placeholder:"HOST:PORT" help:"Where front ends reach this node, if not at --listen or, for all addresses, the host's name."`
	MetricsPort *uint16 `placeholder:"N" help:"Serve /metrics on this port."`
	Splinters   int     `hidden:"" help:"For tests: cut every write into so many row groups."`

	WarmUpTime   time.Duration `default:"5m" help:"Longest time to fetch the hot part of its share before it takes work."`
	HandOverTime time.Duration `default:"20s" help:"Longest time to wait, when told to stop, for the group's other nodes to fetch that."`
}

func (c *beCommand) Validate() error {
	if c.WarmUpTime <= 0 || c.HandOverTime <= 0 {
		return errors.New("--warm-up-time and --hand-over-time must be positive, such as 30s")
	}
	if host, port, err := net.SplitHostPort(c.Advertise); c.Advertise != "" && (err != nil || host == "" || port == "") {
		return fmt.Errorf("--advertise: %q is not HOST:PORT", c.Advertise)
	}
	return nil
}

func (c *beCommand) Run(p *process) error {
	if err := member.CheckGroup(c.Group); err != nil {
		return err
	}
	listener, err := p.listen(c.listenFlags, c.Port, "--port")
	if err != nil {
		return err
	}
	config, err := c.apply(c.CacheDir, 1)
	if err != nil {
		return err
	}
	if err := p.connect(c.Store, c.Etcd, ""); err != nil {
		return err
	}
	config.Group, config.Zone, config.CacheDir = c.Group, c.Zone, c.CacheDir
	config.WarmUpTime, config.HandOverTime = c.WarmUpTime, c.HandOverTime
	config.Splinters = c.Splinters
	node, err := p.openNode(config)
	if err != nil {
		return err
	}
	if err := c.serveMetrics(p, node); err != nil {
		return err
	}
	addr, err := p.offer(node, c.Group, listener)
	if err != nil {
		return err
	}
	addr = cmp.Or(c.Advertise, addr)
	p.onExit(func() {
		if err := node.Leave(context.WithoutCancel(p.ctx)); err != nil {
			slog.Warn("the node stays listed until its lease lapses", "error", err)
		}
	})
	if err := node.Join(p.ctx, addr); err != nil {
		return err
	}
	p.tell("Flight", addr)
	p.tell("Group", c.Group)
	p.serve("")
	return nil
}

func (c *beCommand) serveMetrics(p *process, node api.Node) error {
	if c.MetricsPort == nil {
		return nil
	}
	listener, err := p.listen(c.listenFlags, *c.MetricsPort, "--metrics-port")
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", metrics.Handler(func() map[string]api.Node { return map[string]api.Node{c.Group: node} }))
	server := &http.Server{Handler: mux, ReadTimeout: time.Minute}
	go func() { logFailure("--metrics-port", server.Serve(listener)) }()
	p.onExit(func() { server.Close() })
	p.tell("HTTP", listener.Addr().String())
	return nil
}

type nodeFlags struct {
	CacheSize   budget.Size `default:"10GB" help:"Cap of each node's disk cache: a size, or a share of its disk."`
	MemoryLimit budget.Size `default:"80%" help:"Memory of the process: a size, or a share of the machine's or the cgroup's."`
}

// apply limits the process's memory, and returns that and the size of each
// of its nodes' caches, which are under dir.
func (f nodeFlags) apply(dir string, nodes int) (config be.Config, err error) {
	memory, err := f.MemoryLimit.OfMemory()
	if err != nil {
		return config, fmt.Errorf("--memory-limit: %w", err)
	}
	if config.MemoryBytes = memory; memory/int64(nodes) < minNodeMemory {
		return config, fmt.Errorf("--memory-limit: %s is less than %s for each node", humanize.Bytes(uint64(memory)), humanize.Bytes(minNodeMemory))
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return config, err
	}
	if config.CacheBytes, err = f.CacheSize.OfDisk(dir); err != nil {
		return config, fmt.Errorf("--cache-size: %w", err)
	}
	if config.CacheBytes < minCache {
		return config, fmt.Errorf("--cache-size: %s is less than %s", humanize.Bytes(uint64(config.CacheBytes)), humanize.Bytes(minCache))
	}
	budget.Enforce(memory)
	return config, nil
}

func (p *process) openNode(config be.Config) (*be.Node, error) {
	config.Etcd, config.Bucket, config.Version = p.etcd, p.bucket, version
	node, err := be.Open(p.ctx, config)
	if err == nil {
		p.onExit(node.Close)
		node.OnUnreadable(p.fail)
	}
	return node, err
}

// offer serves a node to other processes, and returns where they find it.
func (p *process) offer(node *be.Node, group string, listener net.Listener) (addr string, err error) {
	host, err := os.Hostname()
	if err != nil {
		return "", err
	}
	server, err := rpc.NewServer(node, group, node.Secret())
	if err != nil {
		return "", err
	}
	go func() { logFailure("--port", server.Serve(listener)) }()
	p.onExit(func() { server.Close(shutdownGrace) })
	return reachable(listener.Addr(), host), nil
}

func logFailure(port string, err error) {
	if err != nil && !errors.Is(err, http.ErrServerClosed) {
		slog.Error("a port stopped serving", "port", port, "error", err)
	}
}
