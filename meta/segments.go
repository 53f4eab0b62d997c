package meta

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/cistern-db/cistern/meta/catalog"
)

// maxInlineBytes is the longest Delta that a record holds itself: about 200 segments of 16 columns.
const maxInlineBytes = 64 << 10

// spill moves a long Delta to the store, and returns what the log holds.
func (t *Txn) spill(ctx context.Context, w *catalog.Write) (*catalog.Write, error) {
	if w == nil || w.Delta == nil {
		return w, nil
	}
	data := w.Delta.Encode()
	if len(data) <= maxInlineBytes {
		return w, nil
	}
	short := *w
	short.Delta = nil
	short.Stored = &catalog.Object{Name: t.name(w.Table, "delta"), Size: int64(len(data)), Checksum: crc32.ChecksumIEEE(data)}
	if err := t.w.bucket.Put(ctx, short.Stored.Name, data); err != nil {
		return nil, fmt.Errorf("write segment list: %w", err)
	}
	return &short, nil
}

// ReadObject fills p with the whole of an object, whose size is len(p).
type ReadObject func(ctx context.Context, name string, p []byte) error

// Fetch is a catalog.Fetch.
func (read ReadObject) Fetch(ctx context.Context, o catalog.Object) (d *catalog.Delta, err error) {
	data := make([]byte, o.Size)
	if err = read(ctx, o.Name, data); err == nil && crc32.ChecksumIEEE(data) != o.Checksum {
		err = errors.New("segment list is damaged: wrong checksum")
	}
	if err == nil {
		d, err = catalog.DecodeDelta(data)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", o.Name, err)
	}
	return d, nil
}
