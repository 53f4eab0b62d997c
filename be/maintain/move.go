package maintain

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/RoaringBitmap/roaring/v2"
	"golang.org/x/sync/semaphore"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table"
	"github.com/cistern-db/cistern/table/compact"
	"github.com/cistern-db/cistern/table/draft"
)

// parallelMerges is how many merges are written at once, while they are light together.
const parallelMerges = 8

// mover copies segments, and works out what the copies come to in a later version of their table.
type mover struct {
	out      draft.Output
	from, to *types.Schema // the same, unless rows are converted
	encoders int
	moves    []*move
}

type move struct {
	catalog.Move
	sources compact.Merge
	stats   catalog.Stats
}

// copy writes the live rows of each merge.
func (m *mover) copy(ctx context.Context, merges []compact.Merge) error {
	moves, room := make([]*move, len(merges)), semaphore.NewWeighted(compact.LightBytes)
	for i, sources := range merges {
		moves[i] = &move{sources: sources}
	}
	m.moves = append(m.moves, moves...)
	return draft.Each(ctx, moves, parallelMerges, func(ctx context.Context, mv *move) error {
		weight := min(compact.Bytes(mv.sources), compact.LightBytes)
		if err := room.Acquire(ctx, weight); err != nil {
			return err
		}
		defer room.Release(weight)
		return m.fill(ctx, mv)
	})
}

func (m *mover) fill(ctx context.Context, mv *move) (err error) {
	kind := mv.sources[0]
	read, written := draft.Stored(m.from, kind.Tombstones), draft.Stored(m.to, kind.Tombstones)
	if err := m.out.Open(ctx, segmentsOf(catalog.Contents(mv.sources))); err != nil {
		return err
	}
	w := table.NewWriter(m.out.Storage, written, draft.IndexedBy(m.to), m.out.NewName)
	defer w.Abort()
	err = w.Fill(ctx, m.encoders, func(ctx context.Context, add func(*table.Group) error) error {
		if m.from != m.to {
			add = converting(m.from, m.to, add)
		}
		for _, f := range mv.sources {
			mv.From = append(mv.From, catalog.Source{Name: f.Name, Rows: f.Rows, Skipped: f.Deleted})
			if err := m.out.Read(ctx, table.Part{File: f}, read, add); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return err
	}
	if mv.To, err = w.Finish(ctx); err != nil {
		return err
	}
	newest := slices.MaxFunc(mv.sources, func(a, b catalog.File) int { return cmp.Compare(a.Loaded, b.Loaded) })
	for i := range mv.To {
		mv.To[i].Partition, mv.To[i].Tombstones, mv.To[i].Loaded = kind.Partition, kind.Tombstones, newest.Loaded
	}
	if !kind.Tombstones {
		mv.stats = w.Stats()
	}
	largest := slices.MaxFunc(mv.sources, func(a, b catalog.File) int { return cmp.Compare(a.Live(), b.Live()) })
	return m.out.WarmLike(ctx, mv.To, largest.Segment, written)
}

// giveUp forgets the moves that have no source left among files, and those that one
// of their sources spoils: it is among moved, or has got back rows that were left out.
func (m *mover) giveUp(files map[string]catalog.File, moved map[string]bool) (spoilt bool) {
	m.moves = slices.DeleteFunc(m.moves, func(mv *move) bool {
		gone := true
		for _, from := range mv.From {
			f, ok := files[from.Name]
			if moved[from.Name] || ok && !covers(f.Deleted, from.Skipped) {
				spoilt = true
				return true
			}
			gone = gone && !ok
		}
		return gone
	})
	return spoilt
}

// sources yields the name of each segment that has been copied.
func (m *mover) sources(yield func(string) bool) {
	for _, mv := range m.moves {
		for _, from := range mv.From {
			if !yield(from.Name) {
				return
			}
		}
	}
}

// rest returns the files of rows that have not been copied.
func (m *mover) rest(files catalog.Contents) catalog.Contents {
	copied := map[string]bool{}
	for name := range m.sources {
		copied[name] = true
	}
	return slices.DeleteFunc(slices.Clone(files), func(f catalog.File) bool { return f.Tombstones || copied[f.Name] })
}

// write follows giveUp. It deletes from the copies what has left their sources, all of one that is gone.
func (m *mover) write(files map[string]catalog.File) *catalog.Write {
	w := &catalog.Write{Delta: &catalog.Delta{Delete: catalog.Rows{}}}
	for _, mv := range m.moves {
		missed := catalog.Rows{}
		for _, from := range mv.From {
			f, ok := files[from.Name]
			if !ok {
				missed[from.Name] = roaring.Flip(roaring.New(), 0, uint64(from.Rows))
				continue
			}
			if w.Bytes -= f.Size; f.Deleted != from.Skipped {
				missed[from.Name] = f.Deleted
			}
		}
		mv.Follow(missed)
		maps.Copy(w.Delta.Delete, missed)
		w.Delta.Moves = append(w.Delta.Moves, mv.Move)
		for _, s := range mv.To {
			w.Bytes += s.Size
		}
	}
	return w
}

// refresh makes the statistics of the copies, which are all of the table, its own.
func (m *mover) refresh(w *catalog.Write) {
	w.Whole, w.Fresh = true, true
	for _, mv := range m.moves {
		w.Stats = w.Stats.With(mv.stats)
	}
}

// covers reports whether a set of rows has all of another. nil has none.
func covers(set, part *roaring.Bitmap) bool {
	return part == nil || set == part || set != nil && set.AndCardinality(part) == part.GetCardinality()
}

func byName(files catalog.Contents) map[string]catalog.File {
	named := make(map[string]catalog.File, len(files))
	for _, f := range files {
		named[f.Name] = f
	}
	return named
}

func segmentsOf(files catalog.Contents) []*catalog.Segment {
	segments := make([]*catalog.Segment, len(files))
	for i, f := range files {
		segments[i] = f.Segment
	}
	return segments
}
