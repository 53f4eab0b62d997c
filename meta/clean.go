package meta

import (
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/meta/archive"
	"github.com/cistern-db/cistern/meta/sweep"
	"github.com/cistern-db/cistern/store"
)

const (
	parallelDeletes = 16
	cleanAttempts   = 3
)

// Swept is what a clean-up did.
type Swept struct {
	Objects int
	Bytes   int64
	// Horizon is the checkpoint from which on it kept all that can be read.
	Horizon uint64
}

// Clean deletes the objects that nothing can reach. It frees only what was let go before a
// checkpoint that every node has passed. It deletes nothing unless it has read all that is
// live, and any number of nodes may call it at once. Package sweep says why it is safe.
func (w *Warehouse) Clean(ctx context.Context) (Swept, error) {
	for n := 1; ; n++ {
		// Another node's clean-up may have taken what this one was to read.
		swept, err := w.clean(ctx)
		if n == cleanAttempts || !errors.Is(err, store.ErrNotFound) && !errors.Is(err, ErrExpired) {
			return swept, err
		}
	}
}

func (w *Warehouse) clean(ctx context.Context) (swept Swept, _ error) {
	objects, err := w.listOwn(ctx)
	if err != nil {
		return swept, err
	}
	facts, err := w.gather(ctx, objects)
	if errors.Is(err, ErrExpired) && facts.Horizon == 0 {
		return swept, nil // a node that has only just come, or come back, holds more than is left
	} else if err != nil {
		return swept, err
	}
	swept.Horizon = facts.Horizon
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(parallelDeletes)
	for _, o := range objects {
		if facts.Garbage(o.Name) {
			swept.Objects, swept.Bytes = swept.Objects+1, swept.Bytes+o.Size
			g.Go(func() error {
				if err := ctx.Err(); err != nil {
					return err
				}
				return w.bucket.Delete(ctx, o.Name)
			})
		}
	}
	return swept, g.Wait()
}

// listOwn lists the bucket, unless it has become another warehouse's.
func (w *Warehouse) listOwn(ctx context.Context) (objects []store.Object, _ error) {
	for o, err := range w.bucket.List(ctx, "") {
		if err != nil {
			return nil, err
		}
		objects = append(objects, o)
	}
	owner, err := readMarker(ctx, w.bucket)
	if err != nil {
		return nil, err
	}
	if owner == "" {
		return nil, fmt.Errorf("the store has lost its %s, so it may not be this warehouse's", markerName)
	}
	return objects, w.identity.checkOwner(owner)
}

func (w *Warehouse) gather(ctx context.Context, listed []store.Object) (f sweep.Facts, err error) {
	f.Now = time.Now()
	if f.Survey, err = w.Survey(ctx); err != nil {
		return f, err
	}
	checkpoint, err := w.log.Checkpointed(ctx)
	if err != nil {
		return f, err
	}
	head, err := w.Snapshot(ctx)
	if err != nil {
		return f, err
	}
	if f.Horizon, err = sweep.Horizon(listed, min(checkpoint, f.Survey.Floor()), head.Seq); err != nil {
		return f, err
	}
	start, err := archive.Archive{Bucket: w.bucket}.Checkpoint(ctx, f.Horizon)
	if err != nil {
		return f, err
	}
	roots := sweep.NewRoots()
	roots.AddState(start)
	if err := w.log.Commits(ctx, start.Seq, head.Seq, roots.AddCommit); err != nil {
		return f, err
	}
	roots.AddState(head) // adds nothing, unless AddCommit has missed a kind of commit
	f.Live, err = roots.Live(ctx, w.history, w.fetch)
	return f, err
}
