// Package meta is a node's handle on the warehouse's metadata: snapshots of the
// catalog, commits, and the list of live nodes.
//
// A commit that has been acknowledged is durable, and is in every Snapshot that
// is asked for afterwards on any node. With etcd out of reach, every call fails
// in bounded time with an error that wraps etcd.ErrUnavailable.
package meta

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cistern-db/cistern/meta/archive"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/commitlog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/history"
	"github.com/cistern-db/cistern/meta/hold"
	"github.com/cistern-db/cistern/meta/labels"
	"github.com/cistern-db/cistern/meta/lease"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/meta/release"
	"github.com/cistern-db/cistern/meta/turn"
	"github.com/cistern-db/cistern/store"
)

// rosterMaxAge is how stale Nodes may be for a caller that takes no Snapshot.
const rosterMaxAge = 250 * time.Millisecond

// Warehouse belongs to one front end or compute node. It is safe for concurrent use.
type Warehouse struct {
	conn     *etcd.Conn
	bucket   store.Bucket
	identity identity
	release  release.Release
	process  member.Process
	log      *commitlog.Log
	keeper   *lease.Keeper
	roster   member.Roster
	self     atomic.Pointer[member.Node]
	ids      *idSource
	refresh  sharedRead
	turns    *turn.Queues
	workers  sync.WaitGroup

	holds     *hold.Holds
	publisher hold.Publisher
	history   *history.Reader
	labels    labels.Finder
	folding   sync.Mutex
	// chapterBytes is history.Folder's FullBytes.
	chapterBytes int

	ctx    context.Context // ends at Close
	cancel context.CancelCauseFunc
	close  func() error
}

// Open joins the warehouse that etcd holds, or creates one if it holds none.
// It refuses a bucket that is not that warehouse's, and a format or a peer that this release cannot understand.
// After the first start it
// sends the store one request, and one more if there is a checkpoint.
func Open(ctx context.Context, conn *etcd.Conn, b store.Bucket) (*Warehouse, error) {
	return openAs(ctx, conn, b, release.This)
}

func openAs(ctx context.Context, conn *etcd.Conn, b store.Bucket, r release.Release) (*Warehouse, error) {
	id, marked, err := identify(ctx, conn, b, r.Formats.Newest)
	if err != nil {
		return nil, err
	}
	if id.FirstFormat > r.Formats.Newest {
		return nil, r.CheckFormat(id.FirstFormat)
	}
	w := &Warehouse{conn: conn, bucket: b, identity: id, release: r}
	if w.keeper, err = lease.Start(ctx, conn); err != nil {
		return nil, err
	}
	w.ctx, w.cancel = context.WithCancelCause(context.Background())
	w.turns = turn.New(w.ctx, conn, w.keeper, rand.Text())
	w.workers.Go(w.turns.Follow)
	w.log = commitlog.Open(conn, id.ID, commitlog.Formats{First: max(id.FirstFormat, 1), Reader: r}, archive.Archive{Bucket: b}, w.turns)
	w.holds = hold.New(func() uint64 { return w.Latest().Seq })
	w.history, w.labels.Bucket, w.chapterBytes = history.NewReader(b, w.fetch), b, chapterBytes
	w.ids = newIDSource(w.ctx, conn)
	w.refresh.read = w.read
	w.close = sync.OnceValue(func() error {
		w.cancel(commitlog.ErrClosed)
		w.log.Close()
		w.workers.Wait()
		return w.keeper.Close()
	})
	state, err := w.Snapshot(ctx)
	if err == nil {
		err = w.checkRelease(ctx, state)
	}
	if err == nil && !marked {
		err = id.mark(ctx, b, state.Seq)
	} else if errors.Is(err, store.ErrNotFound) && !marked {
		err = cmp.Or(id.mark(ctx, b, 1), err) // which says why the checkpoint is not there
	}
	if err != nil {
		w.Close()
		return nil, err
	}
	w.workers.Go(w.keepPublishing)
	return w, nil
}

// Close takes the node off the list and ends its right to commit. It leaves the
// connection and the bucket open.
func (w *Warehouse) Close() error { return w.close() }

// ID returns the warehouse's identity, which is not secret.
func (w *Warehouse) ID() string { return w.identity.ID }

// Secret returns 32 random bytes that only the warehouse's nodes know.
func (w *Warehouse) Secret() []byte { return slices.Clone(w.identity.Secret) }

// NewID returns a positive number that no other call on any node returns. It seldom calls etcd.
func (w *Warehouse) NewID(ctx context.Context) (int64, error) { return w.ids.next(ctx) }

// Snapshot returns a state with every commit that was acknowledged before the call.
func (w *Warehouse) Snapshot(ctx context.Context) (*catalog.State, error) {
	if err := w.refresh.wait(ctx); err != nil {
		return nil, err
	}
	return w.log.State(), nil
}

// read brings the catalog and the roster up to date, usually in one round trip.
func (w *Warehouse) read() error {
	if w.ctx.Err() != nil {
		return commitlog.ErrClosed
	}
	answers, err := w.log.Sync(w.ctx, member.Probe()...)
	if err != nil {
		return err
	}
	return w.roster.Update(w.ctx, w.conn, answers)
}

// Latest returns the newest state that this node has seen, with no I/O. It may be stale.
func (w *Warehouse) Latest() *catalog.State { return w.log.State() }

// StateAt returns the state after exactly the record seq, or ErrExpired if no node has
// pinned it. Recent ones take no I/O.
func (w *Warehouse) StateAt(ctx context.Context, seq uint64) (*catalog.State, error) {
	if s, err := w.SnapshotAt(ctx, seq); err != nil || s.Seq == seq {
		return s, err
	}
	return w.log.StateAt(ctx, seq)
}

// SnapshotAt returns a state whose Seq is seq or later. It calls etcd only if
// this node has not got that far.
func (w *Warehouse) SnapshotAt(ctx context.Context, seq uint64) (*catalog.State, error) {
	if s := w.log.State(); s.Seq >= seq {
		return s, nil
	}
	s, err := w.Snapshot(ctx)
	if err == nil && s.Seq < seq {
		return nil, fmt.Errorf("record %d was asked for, but the commit log ends at %d", seq, s.Seq)
	}
	return s, err
}

// Nodes returns the live compute nodes, sorted by id, as of this node's last
// Snapshot or later. Right after a Snapshot it does not call etcd.
func (w *Warehouse) Nodes(ctx context.Context) ([]member.Node, error) {
	if w.roster.Age() > rosterMaxAge {
		if err := w.refresh.wait(ctx); err != nil {
			return nil, err
		}
	}
	return w.roster.Nodes()
}
