package history

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/meta/catalog"
)

// Folder writes the objects of a catalog.Fold.
type Folder struct {
	*Reader
	Expiry Expiry
	// NewName names an object of a table.
	NewName func(table uint64, extension string) string
	// FullBytes is the size, before compression, up to which a chapter is rewritten to take more steps.
	FullBytes int
}

// Fold writes all of t's steps that are in memory, and leaves out the versions that have expired.
// It puts at most three objects: the last chapter, the first, and the contents.
func (f *Folder) Fold(ctx context.Context, t *catalog.Table) (done catalog.Folded, err error) {
	done = catalog.Folded{Table: t.ID, Version: t.Version, Oldest: t.FirstKept()}
	if f.Expiry.Due(t) {
		if done.Oldest, err = f.last(ctx, t, func(m catalog.Mark) bool { return f.Expiry.replaces(t, m, 0) }); err != nil {
			return done, err
		}
	}
	var books []*book
	folded, contents := t.Folded()
	if done.Contents = contents; folded < t.Version {
		tail, err := f.tail(ctx, t, done.Oldest)
		if err != nil {
			return done, err
		}
		books = append(books, tail)
		if done.Contents, err = f.putContents(ctx, t); err != nil {
			return done, err
		}
	}
	if done.Oldest > t.FirstKept() && (books == nil || done.Oldest < books[0].first()) {
		first, err := f.open(ctx, t, done.Oldest)
		if err != nil {
			return done, err
		}
		if first.first() < done.Oldest {
			books = append(books, first.from(done.Oldest))
		}
	}
	for _, b := range books {
		data, c, err := b.encode(f.FullBytes)
		if err != nil {
			return done, err
		}
		c.Name = f.NewName(t.ID, "chapter")
		if err := f.bucket.Put(ctx, c.Name, data); err != nil {
			return done, err
		}
		done.Chapters = append(done.Chapters, c)
	}
	return done, nil
}

// tail returns the table's last chapter from now on, with no version before oldest.
func (f *Folder) tail(ctx context.Context, t *catalog.Table, oldest uint64) (*book, error) {
	steps, err := f.inline(ctx, t.RecentSteps(oldest-1))
	if err != nil {
		return nil, err
	}
	if n := len(t.Chapters()); n > 0 && !t.Chapters()[n-1].Full && oldest < steps[0].Version {
		last, err := f.open(ctx, t, t.Chapters()[n-1].Last)
		if err != nil {
			return nil, err
		}
		b := last.from(max(oldest, last.first()))
		b.steps = slices.Concat(b.steps, steps)
		return b, nil
	}
	base, err := t.Timeline().At(t, steps[0].Version).Contents(ctx, f.fetch)
	return &book{base, steps}, err
}

// inline returns steps that need no other object.
func (f *Folder) inline(ctx context.Context, steps []*catalog.Step) ([]*catalog.Step, error) {
	edits := make([]*catalog.Edit, len(steps))
	for i, s := range steps {
		edits[i] = &s.Edit
	}
	deltas, err := catalog.LoadDeltas(ctx, edits, f.fetch)
	for i, s := range steps {
		if s.Stored != nil {
			steps[i] = new(*s)
			steps[i].Delta, steps[i].Stored = deltas[i], nil
		}
	}
	return steps, err
}

func (f *Folder) putContents(ctx context.Context, t *catalog.Table) (*catalog.Object, error) {
	c, err := t.Contents(ctx, f.fetch)
	if err != nil || len(c) == 0 {
		return nil, err
	}
	data := c.Delta().Encode()
	o := catalog.NewObject(f.NewName(t.ID, "contents"), data)
	return &o, f.bucket.Put(ctx, o.Name, data)
}
