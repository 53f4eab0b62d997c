// Package labels keeps the statuses of older loads in the store, in sorted runs.
// A node holds each run's Bloom filter, so a new label seldom costs a request.
package labels

import (
	"context"
	"encoding/binary"
	"slices"
	"sort"
	"sync/atomic"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/memo"
	"github.com/cistern-db/cistern/store"
)

// Key is a database's id, then a label or a load's id.
type Key string

// ByLabel returns the key of a label.
func ByLabel(database uint64, label string) Key {
	return Key(append(append(binary.BigEndian.AppendUint64(nil, database), 'l'), label...))
}

// ByID returns the key of a two-phase load.
func ByID(database uint64, id int64) Key {
	return Key(binary.BigEndian.AppendUint64(append(binary.BigEndian.AppendUint64(nil, database), 'i'), uint64(id)))
}

func (k Key) database() uint64 { return binary.BigEndian.Uint64([]byte(k[:8])) }

// Entry is one status.
type Entry struct {
	Key Key
	catalog.LoadStatus
}

// Finder looks keys up. It is safe for concurrent use.
type Finder struct {
	Bucket store.Bucket

	footers memo.Cache[string, *footer]
	through atomic.Uint64 // of the newest runs that it has seen
}

// Find returns the newest status of key in the runs, or the zero value.
func (f *Finder) Find(ctx context.Context, l catalog.Labels, key Key) (catalog.LoadStatus, error) {
	f.prune(l)
	for _, run := range slices.Backward(l.Runs) {
		i := sort.Search(len(run.Parts), func(i int) bool { return Key(run.Parts[i].First) > key })
		if i == 0 {
			continue
		}
		if status, err := f.findIn(ctx, run.Parts[i-1], key); err != nil || status.State != catalog.LoadUnknown {
			return status, err
		}
	}
	return catalog.LoadStatus{}, nil
}

func (f *Finder) findIn(ctx context.Context, p catalog.RunPart, key Key) (none catalog.LoadStatus, _ error) {
	foot, err := f.footers.Get(ctx, p.Name, func() (*footer, error) {
		return read(ctx, f.Bucket, p.Name, p.Size-p.Footer, p.Size, decodeFooter)
	})
	if err != nil {
		return none, err
	}
	b, maybe := foot.blockOf(key)
	if !maybe {
		return none, nil
	}
	entries, err := read(ctx, f.Bucket, p.Name, b.Start, b.End, decodeBlock)
	if i := slices.IndexFunc(entries, func(e Entry) bool { return e.Key == key }); i >= 0 {
		return entries[i].LoadStatus, err
	}
	return none, err
}

// prune drops the filters of runs that have been merged away.
func (f *Finder) prune(l catalog.Labels) {
	if seen := f.through.Load(); l.Through <= seen || !f.through.CompareAndSwap(seen, l.Through) {
		return
	}
	current := map[string]bool{}
	for name := range l.Objects {
		current[name] = true
	}
	f.footers.Keep(current)
}
