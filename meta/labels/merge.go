package labels

import (
	"cmp"
	"context"
	"slices"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/store"
)

// partEntries bounds the memory of a merge, which holds one part of each run.
const partEntries = 1 << 17

// Recent returns the statuses that can leave the memory of s, in no order.
func Recent(s *catalog.State) (entries []Entry) {
	for _, db := range s.Databases() {
		db.EndedLoads(func(label string, status catalog.LoadStatus) {
			key := ByLabel(db.ID, label)
			if label == "" {
				key = ByID(db.ID, status.ID)
			}
			entries = append(entries, Entry{key, status})
		})
	}
	return entries
}

// FirstStale returns the first run of s that holds labels of a dropped database, or -1.
func FirstStale(s *catalog.State) int {
	return slices.IndexFunc(s.Labels().Runs, func(r catalog.Run) bool {
		return slices.ContainsFunc(r.Databases, func(id uint64) bool { return s.DatabaseByID(id) == nil })
	})
}

// kept returns how many runs stay as they are when some entries are added. Each is more
// than twice as long as the next, so their number is logarithmic.
func kept(runs []catalog.Run, limit int, added int64) int {
	n := len(runs)
	for ; n > limit || n > 0 && runs[n-1].Count <= 2*added; n-- {
		added += runs[n-1].Count
	}
	return n
}

// Move writes what Recent returned for s to the store, and returns the runs that then hold all statuses.
func Move(ctx context.Context, b store.Bucket, newName func() string, s *catalog.State, recent []Entry) (catalog.Labels, error) {
	runs, limit := s.Labels().Runs, FirstStale(s)
	if limit < 0 {
		limit = len(runs)
	}
	n := kept(runs, limit, int64(len(recent)))
	slices.SortFunc(recent, func(a, b Entry) int { return cmp.Compare(a.Key, b.Key) })
	var sources []*source
	for _, run := range runs[n:] {
		sources = append(sources, &source{parts: run.Parts})
	}
	sources = append(sources, &source{entries: recent})

	w := writer{bucket: b, newName: newName}
	for {
		e, more, err := least(ctx, b, sources)
		if err == nil && more && s.DatabaseByID(e.Key.database()) != nil {
			w.add(e)
		}
		if err == nil && (!more || len(w.entries) == partEntries) {
			err = w.flush(ctx)
		}
		if err != nil {
			return catalog.Labels{}, err
		}
		if !more {
			break
		}
	}
	next := catalog.Labels{Through: s.Seq, Runs: slices.Clone(runs[:n])}
	if w.run.Count > 0 {
		next.Runs = append(next.Runs, w.run)
	}
	return next, nil
}

// source is what is left of a run.
type source struct {
	entries []Entry
	parts   []catalog.RunPart
}

// least takes the least key from all sources, and returns the entry that the last of them had for it.
func least(ctx context.Context, b store.Bucket, sources []*source) (e Entry, found bool, err error) {
	for _, s := range sources {
		if len(s.entries) == 0 && len(s.parts) > 0 {
			if s.entries, err = readPart(ctx, b, s.parts[0]); err != nil {
				return e, false, err
			}
			s.parts = s.parts[1:]
		}
		if len(s.entries) > 0 && (!found || s.entries[0].Key <= e.Key) {
			e, found = s.entries[0], true
		}
	}
	for _, s := range sources {
		if len(s.entries) > 0 && s.entries[0].Key == e.Key {
			s.entries = s.entries[1:]
		}
	}
	return e, found, nil
}

type writer struct {
	bucket  store.Bucket
	newName func() string
	entries []Entry
	run     catalog.Run
}

func (w *writer) add(e Entry) {
	if db, n := e.Key.database(), len(w.run.Databases); n == 0 || w.run.Databases[n-1] != db {
		w.run.Databases = append(w.run.Databases, db)
	}
	w.entries = append(w.entries, e)
	w.run.Count++
}

func (w *writer) flush(ctx context.Context) error {
	if len(w.entries) == 0 {
		return nil
	}
	data, part, err := encodePart(w.entries)
	if err != nil {
		return err
	}
	part.Name = w.newName()
	w.run.Parts, w.entries = append(w.run.Parts, part), w.entries[:0]
	return w.bucket.Put(ctx, part.Name, data)
}
