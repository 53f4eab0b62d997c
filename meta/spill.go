package meta

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/commitlog"
	"github.com/cistern-db/cistern/meta/sweep"
)

const (
	// maxInlineBytes is how much of a commit's deltas a record holds itself: about 200 segments of 16 columns.
	maxInlineBytes = 64 << 10
	// packBytes is the size up to which deltas share an object. The reader of one fetches them all.
	packBytes = 1 << 20
	// statsBytes is the size of a commit that brings only statistics.
	statsBytes   = 256 << 10
	parallelPuts = 8
)

// encode returns what the log holds of c. A long commit leaves its deltas in the store.
// If it is still too long it goes without its statistics, which are then late.
func (t *Txn) encode(ctx context.Context, c *catalog.Commit) (encoded []byte, late bool, err error) {
	if encoded, err = json.Marshal(c); err != nil || len(encoded) <= maxInlineBytes {
		return encoded, false, err
	}
	writes := ownWrites(c)
	if err := t.spill(ctx, writes); err != nil {
		return nil, false, fmt.Errorf("write segment list: %w", err)
	}
	if encoded, err = json.Marshal(c); err != nil || len(encoded) < commitlog.MaxRecordBytes {
		return encoded, false, err
	}
	for _, w := range writes {
		w.Stats = nil
	}
	encoded, err = json.Marshal(c)
	return encoded, true, err
}

// ownWrites makes c point to copies of its writes, and returns them.
func ownWrites(c *catalog.Commit) (writes []*catalog.Write) {
	for _, w := range c.AllWrites() {
		writes = append(writes, new(*w))
	}
	switch {
	case len(writes) == 0:
	case c.Writes != nil:
		c.Writes = new(*c.Writes)
		c.Writes.Tables = writes
	case c.CreateTable != nil:
		c.CreateTable = new(*c.CreateTable)
		c.CreateTable.Rows = writes[0]
	case c.Prepare != nil:
		c.Prepare = new(*c.Prepare)
		c.Prepare.Rows = writes[0]
	}
	return writes
}

// spill moves the writes' deltas to the store, if together they are long.
func (t *Txn) spill(ctx context.Context, writes []*catalog.Write) error {
	type pack struct {
		data   []byte
		writes []*catalog.Write
		ends   []int64
	}
	var packs []*pack
	total := 0
	for _, w := range writes {
		if w.Delta == nil {
			continue
		}
		data := w.Delta.Encode()
		if total += len(data); packs == nil || len(packs[len(packs)-1].data)+len(data) > packBytes {
			packs = append(packs, new(pack))
		}
		p := packs[len(packs)-1]
		p.data = append(p.data, data...)
		p.writes, p.ends = append(p.writes, w), append(p.ends, int64(len(p.data)))
	}
	if total <= maxInlineBytes {
		return nil
	}
	g, ctx := errgroup.WithContext(ctx)
	g.SetLimit(parallelPuts)
	for _, p := range packs {
		o := catalog.NewObject(t.name(sweep.Tables, p.writes[0].Table, "delta"), p.data)
		for i, w := range p.writes {
			o.Start, o.End = o.End, p.ends[i]
			w.Delta, w.Stored = nil, new(o)
		}
		name := o.Name
		g.Go(func() error { return t.w.bucket.Put(ctx, name, p.data) })
	}
	return g.Wait()
}

// addStats commits the statistics that c went without. No result depends on them,
// so a failure costs only the quality of plans.
func (w *Warehouse) addStats(ctx context.Context, c *catalog.Change) {
	byTable := map[uint64]catalog.Stats{}
	if c.Writes != nil {
		for _, write := range c.Writes.Tables {
			byTable[write.Table] = write.Stats
		}
	} else if a := c.CreateTable; a != nil && a.Rows != nil {
		if t := w.Latest().Table(catalog.Name{Database: a.Database, Name: a.Name}); t != nil {
			byTable[t.ID] = a.Rows.Stats
		}
	}
	for _, part := range splitStats(byTable) {
		if err := w.Commit(ctx, catalog.Change{AddStats: part}); err != nil {
			slog.Warn("statistics were not recorded", "error", err)
			return
		}
	}
}

func splitStats(byTable map[uint64]catalog.Stats) (parts []*catalog.AddStats) {
	room := 0
	for table, stats := range byTable {
		for id, column := range stats {
			text, _ := catalog.Stats{id: column}.MarshalText() // it cannot fail
			if room -= len(text); room < 0 {
				parts, room = append(parts, &catalog.AddStats{Tables: map[uint64]catalog.Stats{}}), statsBytes
			}
			tables := parts[len(parts)-1].Tables
			if tables[table] == nil {
				tables[table] = catalog.Stats{}
			}
			tables[table][id] = column
		}
	}
	return parts
}
