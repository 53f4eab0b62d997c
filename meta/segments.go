package meta

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/cistern-db/cistern/meta/catalog"
)

// ReadObject fills p with the whole of an object, whose size is len(p).
type ReadObject func(ctx context.Context, name string, p []byte) error

// Fetch is a catalog.Fetch.
func (read ReadObject) Fetch(ctx context.Context, o catalog.Object) (d *catalog.Delta, err error) {
	data := make([]byte, o.Size)
	if err = read(ctx, o.Name, data); err == nil && crc32.ChecksumIEEE(data) != o.Checksum {
		err = errors.New("segment list is damaged: wrong checksum")
	}
	if err == nil && o.End > 0 {
		data = data[o.Start:o.End]
	}
	if err == nil {
		d, err = catalog.DecodeDelta(data)
	}
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", o.Name, err)
	}
	return d, nil
}

// fetch is a catalog.Fetch that goes through no cache.
func (w *Warehouse) fetch(ctx context.Context, o catalog.Object) (*catalog.Delta, error) {
	return ReadObject(func(ctx context.Context, name string, p []byte) error { return w.bucket.ReadAt(ctx, name, p, 0) }).Fetch(ctx, o)
}
