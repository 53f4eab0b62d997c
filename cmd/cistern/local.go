package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/cistern-db/cistern/be"
	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/member"
)

const followEvery = 500 * time.Millisecond

// localNodes are the compute nodes of `cistern up`, which share its memory equally. A nil one has none.
type localNodes struct {
	process *process
	sizes   be.Config // MemoryBytes is that of all together
	caches  string
	listen  *listenFlags // set if other processes may call the nodes

	changing sync.Mutex // held to add or remove a node
	closed   bool
	nodes    atomic.Pointer[map[string]*localNode] // by group; replaced, never changed
}

type localNode struct {
	*be.Node
	addr     string
	parts    *process // what was opened for it
	stopping atomic.Bool
	stopped  chan struct{}
}

func (l *localNodes) all() map[string]*localNode {
	if l == nil || l.nodes.Load() == nil {
		return nil
	}
	return *l.nodes.Load()
}

func (l *localNodes) byGroup() map[string]api.Node {
	nodes := map[string]api.Node{}
	for group, n := range l.all() {
		nodes[group] = n.Node
	}
	return nodes
}

func (l *localNodes) find(m member.Node) *localNode {
	if n := l.all()[m.Group]; n != nil && n.addr == m.Addr {
		return n
	}
	return nil
}

// Runs implements groups.Local.
func (l *localNodes) Runs(m member.Node) bool { return l.find(m) != nil }

func (l *localNodes) dialer(remote api.Dialer) api.Dialer {
	return func(m member.Node) (api.Node, error) {
		if n := l.find(m); n != nil {
			return n.Node, nil
		}
		return remote(m)
	}
}

// Start implements groups.Local.
func (l *localNodes) Start(_ context.Context, group string) error {
	l.changing.Lock()
	defer l.changing.Unlock()
	return l.start(group)
}

func (l *localNodes) start(group string) error {
	switch n := l.all()[group]; {
	case l.closed:
		return errors.New("the process is shutting down")
	case n != nil && n.stopping.Load():
		return errors.New("the node of a dropped group of that name is still ending its work")
	case n != nil:
		return nil
	}
	config := l.sizes
	config.Group, config.CacheDir, config.Local = group, filepath.Join(l.caches, group), l.dialer
	if config.MemoryBytes /= int64(len(l.all()) + 1); config.MemoryBytes < minNodeMemory {
		return fmt.Errorf("one more would leave each node less than %s: drop a group, or raise --memory-limit", humanize.Bytes(minNodeMemory))
	}
	n, err := l.open(config)
	if err != nil {
		n.parts.close()
		return err
	}
	l.set(group, n) // which makes room in the others before this one takes work
	if err := n.Join(l.process.ctx, n.addr); err != nil {
		n.Drain(0)
		n.parts.close()
		l.set(group, nil)
		return err
	}
	return nil
}

func (l *localNodes) open(config be.Config) (n *localNode, err error) {
	n = &localNode{parts: l.process.part(), stopped: make(chan struct{})}
	if n.Node, err = n.parts.openNode(config); err != nil || l.listen == nil {
		return n, err
	}
	listener, err := n.parts.listen(*l.listen, 0, "--listen")
	if err == nil {
		n.addr, err = n.parts.offer(n.Node, config.Group, listener)
	}
	return n, err
}

// set adds a node or, with nil, removes one, and divides the memory again.
func (l *localNodes) set(group string, n *localNode) {
	nodes := map[string]*localNode{group: n}
	maps.Copy(nodes, l.all())
	if n == nil {
		delete(nodes, group)
	}
	for _, n := range nodes {
		n.SetMemory(l.sizes.MemoryBytes / int64(len(nodes)))
	}
	l.nodes.Store(&nodes)
}

// Stop implements groups.Local. The node goes on stopping if ctx ends first.
func (l *localNodes) Stop(ctx context.Context, group string) error {
	l.changing.Lock()
	n := l.all()[group]
	if n == nil {
		defer l.changing.Unlock()
		return os.RemoveAll(filepath.Join(l.caches, group))
	}
	l.stop(group, n)
	l.changing.Unlock()
	select {
	case <-n.stopped:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// stop waits for the node's work without the lock, so that it holds up no other group.
func (l *localNodes) stop(group string, n *localNode) {
	if n.stopping.Swap(true) {
		return
	}
	go func() {
		defer close(n.stopped)
		n.Drain(shutdownGrace)
		n.parts.close()
		if err := os.RemoveAll(filepath.Join(l.caches, group)); err != nil {
			slog.Warn("cannot remove the cache of a dropped compute group", "group", group, "error", err)
		}
		l.changing.Lock()
		defer l.changing.Unlock()
		l.set(group, nil)
	}()
}

// follow runs a node for each group that CREATE COMPUTE GROUP has made, through any front end, until close.
func (l *localNodes) follow(w *meta.Warehouse) {
	f := follower{localNodes: l, warehouse: w, created: map[string]*localNode{}, failed: map[string]bool{}}
	f.round()
	go func() {
		for f.round() {
			time.Sleep(followEvery)
		}
	}()
}

type follower struct {
	*localNodes
	warehouse *meta.Warehouse
	created   map[string]*localNode
	failed    map[string]bool // and logged
}

func (f *follower) round() (more bool) {
	f.changing.Lock()
	defer f.changing.Unlock()
	if f.closed || f.process.ctx.Err() != nil {
		return false
	}
	state := f.warehouse.Latest()
	for group, n := range f.created {
		if !state.Group(group).Created {
			f.stop(group, n)
			delete(f.created, group)
		}
	}
	for _, g := range state.Groups() {
		if !g.Created {
			continue
		}
		err := f.start(g.Name)
		if err == nil {
			f.created[g.Name] = f.all()[g.Name]
		} else if !f.failed[g.Name] {
			slog.Warn("cannot start the node of a compute group, and will try again", "group", g.Name, "error", err)
		}
		f.failed[g.Name] = err != nil
	}
	return true
}

func (l *localNodes) groups() []string { return slices.Sorted(maps.Keys(l.all())) }

// close stops all nodes at once, and keeps their caches.
func (l *localNodes) close() {
	l.changing.Lock()
	l.closed = true
	l.changing.Unlock()
	var all sync.WaitGroup
	for _, n := range l.all() {
		all.Go(func() {
			if !n.stopping.Swap(true) {
				n.parts.close()
				close(n.stopped)
			}
			<-n.stopped
		})
	}
	all.Wait()
}
