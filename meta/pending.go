package meta

// PLACEHOLDERS: the fixed signatures of what package meta is to offer. Whoever
// builds one moves it to its own file; this file goes when it is empty.

import (
	"context"
	"iter"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
)

// ErrExpired says that a version or a snapshot is no longer retained.
var ErrExpired = catalog.ErrExpired

// Latest returns the newest state that this node has seen, with no I/O. It may be stale.
func (w *Warehouse) Latest() *catalog.State { return w.log.State() }

// StateAt returns the state after exactly the record seq. Recent ones take no I/O.
func (w *Warehouse) StateAt(ctx context.Context, seq uint64) (*catalog.State, error) {
	if _, err := w.SnapshotAt(ctx, seq); err != nil {
		return nil, err
	}
	if s := w.log.Recent(seq); s != nil {
		return s, nil
	}
	return nil, ErrExpired
}

// Pin keeps all that can be read from Latest, or from any later state, until release is
// called: their segments, their retained history, and StateAt. It is cheap and does no I/O.
// Call it before taking the snapshot.
func (w *Warehouse) Pin() (release func()) { return func() {} }

// Edits yields the edits of t after a version, up to t.Version, oldest first. It starts with
// ErrExpired if some of them are gone.
func (w *Warehouse) Edits(_ context.Context, t *catalog.Table, after uint64) iter.Seq2[*catalog.Edit, error] {
	return func(yield func(*catalog.Edit, error) bool) {
		for _, e := range t.RecentEdits(after) {
			if !yield(e, nil) {
				return
			}
		}
	}
}

// OldestVersion returns the first version of t that can still be read in state.
func OldestVersion(state *catalog.State, t *catalog.Table) uint64 { return 1 }

// TableAt returns an earlier version of t, which is in state, or ErrExpired.
func (w *Warehouse) TableAt(ctx context.Context, state *catalog.State, t *catalog.Table, version uint64) (*catalog.Table, error) {
	return nil, ErrExpired
}

// VersionAt returns the version that t, which is in state, had at a time; 0 if it did not exist; or ErrExpired.
func (w *Warehouse) VersionAt(ctx context.Context, state *catalog.State, t *catalog.Table, at time.Time) (uint64, error) {
	return 0, ErrExpired
}

// Forget ends the retention of every version of a table but the newest, and returns once
// the objects that only they needed have left the store.
func (w *Warehouse) Forget(ctx context.Context, table uint64, user string) error { return ErrExpired }

// Undrop brings back the table that was last dropped under a name, as name or, if that is set, as rename.
func (w *Warehouse) Undrop(ctx context.Context, name catalog.Name, rename, user string) error {
	return w.Commit(ctx, catalog.Change{Undrop: &catalog.Undrop{Name: name, Rename: rename}, User: user})
}
