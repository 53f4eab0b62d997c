package meta

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
)

// ErrExpired says that a version or a snapshot is no longer retained.
var ErrExpired = catalog.ErrExpired

// ErrStillRead says that Forget has ended the retention, but has not erased everything yet.
var ErrStillRead = errors.New("a statement, load or transaction that began earlier still needs the old versions: " +
	"they can no longer be queried, and will be erased after it has ended")

const (
	forgetPatience = time.Minute
	forgetEvery    = 100 * time.Millisecond
)

// Edits yields the edits of t after a version, up to t.Version, oldest first. It starts with
// ErrExpired if some of them are gone. The edit that made OldestVersion is not.
func (w *Warehouse) Edits(ctx context.Context, t *catalog.Table, after uint64) iter.Seq2[*catalog.Edit, error] {
	return w.history.Edits(ctx, t, after)
}

// Steps is Edits with the schema that each has left.
func (w *Warehouse) Steps(ctx context.Context, t *catalog.Table, after uint64) iter.Seq2[*catalog.Step, error] {
	return w.history.Steps(ctx, t, after)
}

// TableAt returns an earlier version of t, or ErrExpired. Its name and statistics are t's.
func (w *Warehouse) TableAt(ctx context.Context, t *catalog.Table, version uint64) (*catalog.Table, error) {
	return w.history.TableAt(ctx, t, version)
}

// VersionAt returns the version that t had at a time; 0 if it did not exist; or ErrExpired.
func (w *Warehouse) VersionAt(ctx context.Context, t *catalog.Table, at time.Time) (uint64, error) {
	return w.history.VersionAt(ctx, t, at)
}

// Undrop brings back the table that was last dropped under a name, as name or, if that is set, as rename.
func (w *Warehouse) Undrop(ctx context.Context, name catalog.Name, rename, user string) error {
	return w.Commit(ctx, catalog.Change{Undrop: &catalog.Undrop{Name: name, Rename: rename}, User: user})
}

// Forget ends the retention of every version of a table but the newest, and returns once
// the objects, records and checkpoints that describe them have left the store. It waits
// for every earlier Pin, so the caller must hold none. After a minute it returns ErrStillRead.
func (w *Warehouse) Forget(ctx context.Context, table uint64, user string) error {
	if err := w.Commit(ctx, catalog.Change{Forget: &catalog.Forget{Table: table}, User: user}); err != nil {
		return err
	}
	forgot, deadline := w.Latest(), time.Now().Add(forgetPatience)
	for done := false; !done; {
		if err := w.awaitFloor(ctx, forgot.Seq, deadline); err != nil {
			return err
		}
		if err := w.Checkpoint(ctx); err != nil {
			return err
		}
		was, now := forgot.TableByID(table), w.Latest().TableByID(table)
		if was == nil || now == nil {
			return fmt.Errorf("%w: the table has been dropped", catalog.ErrNoTable)
		}
		done = now.FirstKept() >= was.OldestVersion() // unless a node has just come, and holds everything
	}
	cut, err := w.log.Checkpointed(ctx)
	for swept := (Swept{}); err == nil && swept.Horizon < cut; {
		if err = w.awaitFloor(ctx, cut, deadline); err == nil {
			swept, err = w.Clean(ctx)
		}
	}
	return err
}

// awaitFloor waits until no node reads a state before seq.
func (w *Warehouse) awaitFloor(ctx context.Context, seq uint64, deadline time.Time) error {
	for time.Now().Before(deadline) {
		if survey, err := w.Survey(ctx); err != nil || survey.Floor() >= seq {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("%w: %w", ErrStillRead, ctx.Err())
		case <-time.After(forgetEvery):
		}
	}
	return ErrStillRead
}
