// Package tend keeps a node's disk cache to the catalog: to its group's size, and to the tables that are protected.
package tend

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"sync/atomic"
	"time"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/meta/sweep"
	"github.com/cistern-db/cistern/sql/define"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/table"
)

const (
	lookEvery  = 100 * time.Millisecond
	leastPause = 10 * time.Millisecond
	afterError = 2 * time.Second
	// A round grows with the tables and their protected segments, so rest times its duration follows, up to mostPause.
	rest      = 20
	mostPause = 500 * time.Millisecond
	// listsWithin keeps a store that does not answer from holding up a resize.
	listsWithin = 10 * time.Second
)

// Config describes a node.
type Config struct {
	Warehouse *meta.Warehouse
	Storage   table.Storage
	Group     string
	MostBytes int64 // the node's own cap
}

// Tender is safe for concurrent use.
type Tender struct {
	Config
	stop    context.CancelFunc
	stopped chan struct{}
	wake    chan struct{}

	turn     chan struct{}     // held for a round
	seq      atomic.Uint64     // of the last state that was searched
	versions map[uint64]uint64 // of the protected tables, as the cache has them; nil at first
}

// Start follows the catalog until Stop.
func Start(config Config) *Tender {
	ctx, stop := context.WithCancel(context.Background())
	t := &Tender{Config: config, stop: stop, stopped: make(chan struct{}), wake: make(chan struct{}, 1), turn: make(chan struct{}, 1)}
	go t.follow(ctx)
	return t
}

// Stop waits for the end.
func (t *Tender) Stop() {
	t.stop()
	<-t.stopped
}

// Notice says that the node is at work on a snapshot. If that is news, the next round begins now.
func (t *Tender) Notice(seq uint64) {
	if seq > t.seq.Load() {
		select {
		case t.wake <- struct{}{}:
		default:
		}
	}
}

func (t *Tender) follow(ctx context.Context) {
	defer close(t.stopped)
	for tick := time.Tick(lookEvery); ctx.Err() == nil; {
		began := time.Now()
		err := t.Round(ctx)
		pause := min(max(rest*time.Since(began), leastPause), mostPause)
		if err != nil && ctx.Err() == nil {
			slog.Warn("the cache has yet to take up a table's or the group's settings", "error", err)
			pause = afterError
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
		select {
		case <-ctx.Done():
		case <-t.wake:
		case <-tick:
		}
	}
}

// Round applies the newest state that the node has seen.
func (t *Tender) Round(ctx context.Context) error {
	select {
	case t.turn <- struct{}{}:
		defer func() { <-t.turn }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	defer t.Warehouse.Pin()()
	state := t.Warehouse.Latest()
	return errors.Join(t.protect(ctx, state), t.resize(ctx, state)) // in this order, so that a shrink spares a new pin
}

func (t *Tender) protect(ctx context.Context, state *catalog.State) error {
	if t.versions != nil && state.Seq == t.seq.Load() {
		return nil
	}
	versions := map[uint64]uint64{}
	for _, stored := range state.AllTables() {
		if cachingOf(stored) != (define.Caching{}) && state.TableByID(stored.ID) != nil {
			versions[stored.ID] = stored.Version
		}
	}
	if t.versions == nil || !maps.Equal(versions, t.versions) {
		ctx, cancel := context.WithTimeout(store.Duty(ctx), listsWithin) // in a limit's queue it would run out
		defer cancel()
		var all []disk.Protection
		for id := range versions {
			p, err := t.protection(ctx, state.TableByID(id))
			if err != nil {
				return err
			}
			all = append(all, p)
		}
		t.Storage.Disk.Protect(all)
	}
	t.versions = versions
	t.seq.Store(state.Seq)
	return nil
}

func cachingOf(t *catalog.Table) define.Caching {
	c, _ := define.CachingOf(t.Schema.Properties) // they were checked when they were set
	return c
}

func (t *Tender) protection(ctx context.Context, stored *catalog.Table) (disk.Protection, error) {
	contents, err := stored.Contents(ctx, t.Storage.Fetch)
	c := cachingOf(stored)
	p := disk.Protection{Pinned: c.Pinned, TTL: c.TTL, Folder: sweep.Folder(sweep.Tables, stored.ID), Objects: make(map[disk.Object]time.Time, len(contents))}
	for _, f := range contents {
		p.Objects[disk.Object{Name: f.Name, Size: f.Size}] = time.UnixMilli(f.Loaded)
	}
	return p, err
}

func (t *Tender) resize(ctx context.Context, state *catalog.State) error {
	size := t.MostBytes
	if total := state.Group(t.Group).CacheBytes; total > 0 {
		nodes, err := t.Warehouse.Nodes(ctx)
		if err != nil {
			return err
		}
		size = min(size, total/sharers(t.Warehouse.Self(), nodes))
	}
	t.Storage.Disk.Resize(size)
	return nil
}

// sharers counts a node and the others of its group that are Serving. So none shrinks for a
// newcomer that has yet to take over, and each has the room for a leaver's share before it goes.
func sharers(self member.Node, nodes []member.Node) (count int64) {
	if self.ID == 0 { // until it has joined, it cannot tell its former self from the others
		return 1
	}
	for _, n := range nodes {
		if n.Group == self.Group && n.Phase == member.Serving && n.Addr != self.Addr {
			count++
		}
	}
	return count + 1
}
