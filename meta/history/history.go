// Package history reads the earlier versions of a table, wherever they are, and moves them
// from memory to the store. There each table has chapters of its own, so no reader pays for
// another table's commits, and a table's past can be erased without touching another's.
package history

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"sort"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/memo"
	"github.com/cistern-db/cistern/store"
)

const cachedChapters = 4

// Reader is safe for concurrent use.
type Reader struct {
	bucket store.Bucket
	fetch  catalog.Fetch
	opened memo.Cache[string, *opened]
}

type opened struct {
	*book
	timeline catalog.Timeline
}

// NewReader reads chapters from b, and stored deltas with fetch.
func NewReader(b store.Bucket, fetch catalog.Fetch) *Reader {
	return &Reader{bucket: b, fetch: fetch, opened: memo.Cache[string, *opened]{Limit: cachedChapters}}
}

// open returns the chapter of t that has a version.
func (r *Reader) open(ctx context.Context, t *catalog.Table, version uint64) (*opened, error) {
	chapters := t.Chapters()
	c := chapters[sort.Search(len(chapters), func(i int) bool { return chapters[i].Last >= version })]
	return r.opened.Get(ctx, c.Name, func() (*opened, error) {
		b, err := r.load(ctx, c)
		if err != nil {
			return nil, err
		}
		return &opened{b, catalog.NewTimeline(b.base, b.steps)}, nil
	})
}

func expired(t *catalog.Table) error {
	return fmt.Errorf("%w: the oldest version of %s is %d", catalog.ErrExpired, t.Name, t.OldestVersion())
}

// Edits yields the edits of t after a version, up to t.Version.
func (r *Reader) Edits(ctx context.Context, t *catalog.Table, after uint64) iter.Seq2[*catalog.Edit, error] {
	return func(yield func(*catalog.Edit, error) bool) {
		for s, err := range r.Steps(ctx, t, after) {
			if err != nil {
				yield(nil, err)
				return
			}
			if !yield(&s.Edit, nil) {
				return
			}
		}
	}
}

// Steps is Edits with the schema that each has left.
func (r *Reader) Steps(ctx context.Context, t *catalog.Table, after uint64) iter.Seq2[*catalog.Step, error] {
	return func(yield func(*catalog.Step, error) bool) {
		if after >= t.Version {
			return
		}
		if after+1 < t.FirstKept() {
			yield(nil, expired(t))
			return
		}
		folded, _ := t.Folded()
		for next := after + 1; next <= folded; {
			b, err := r.open(ctx, t, next)
			if err != nil {
				yield(nil, err)
				return
			}
			for ; next <= folded && next-b.first() < uint64(len(b.steps)); next++ {
				if !yield(b.steps[next-b.first()], nil) {
					return
				}
			}
		}
		for _, s := range t.RecentSteps(after) {
			if !yield(s, nil) {
				return
			}
		}
	}
}

// TableAt returns a version of t.
func (r *Reader) TableAt(ctx context.Context, t *catalog.Table, version uint64) (*catalog.Table, error) {
	folded, _ := t.Folded()
	switch {
	case version == t.Version:
		return t, nil
	case version > t.Version:
		return nil, fmt.Errorf("%s has no version %d: the newest is %d", t.Name, version, t.Version)
	case version < t.OldestVersion():
		return nil, expired(t)
	case version > folded:
		return t.Timeline().At(t, version), nil
	}
	b, err := r.open(ctx, t, version)
	if err != nil {
		return nil, err
	}
	return b.timeline.At(t, version), nil
}

// VersionAt returns the version that t had at a time, or 0 if it did not exist.
func (r *Reader) VersionAt(ctx context.Context, t *catalog.Table, at time.Time) (uint64, error) {
	switch {
	case at.Before(t.Created):
		return 0, nil
	case !at.Before(t.Updated):
		return t.Version, nil
	}
	version, err := r.last(ctx, t, func(m catalog.Mark) bool { return !m.Time.After(at) })
	if err == nil && version < t.OldestVersion() {
		return 0, expired(t)
	}
	return version, err
}

// last returns the last kept version for which early holds, or 0. It must hold for no version after one for which it fails.
func (r *Reader) last(ctx context.Context, t *catalog.Table, early func(catalog.Mark) bool) (uint64, error) {
	among := func(steps []*catalog.Step) uint64 {
		if n := sort.Search(len(steps), func(i int) bool { return !early(steps[i].Mark()) }); n > 0 {
			return min(steps[n-1].Version, t.Version)
		}
		return 0
	}
	if version := among(t.RecentSteps(0)); version > 0 {
		return version, nil
	}
	for _, c := range slices.Backward(t.Chapters()) {
		if early(c.First) {
			b, err := r.open(ctx, t, c.First.Version)
			if err != nil {
				return 0, err
			}
			return among(b.steps), nil
		}
	}
	return 0, nil
}

// Segments passes on the name of every segment of the versions in a chapter.
func (r *Reader) Segments(ctx context.Context, c catalog.Chapter, visit func(name string)) error {
	b, err := r.load(ctx, c)
	if err != nil {
		return err
	}
	for _, f := range b.base {
		visit(f.Name)
	}
	for _, step := range b.steps[1:] {
		if step.Delta != nil {
			for s := range step.Delta.Segments {
				visit(s.Name)
			}
		}
	}
	return nil
}
