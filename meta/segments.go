package meta

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"

	"github.com/cistern-db/cistern/meta/catalog"
)

// maxInlineBytes is the longest segment list that a record holds itself: about
// 200 segments of 16 columns.
const maxInlineBytes = 64 << 10

// spill moves a long segment list to the store, and returns what the log holds.
func (t *Txn) spill(ctx context.Context, a *catalog.Append) (*catalog.Append, error) {
	data := a.Segments.Encode()
	if len(data) <= maxInlineBytes {
		return a, nil
	}
	list := &catalog.ListObject{Name: t.name(a.Table, "segments"), Size: int64(len(data)), Checksum: crc32.ChecksumIEEE(data)}
	list.Rows, list.Bytes = a.Segments.Totals()
	if err := t.w.bucket.Put(ctx, list.Name, data); err != nil {
		return nil, fmt.Errorf("write segment list: %w", err)
	}
	return &catalog.Append{Table: a.Table, List: list, Stats: a.Stats}, nil
}

// ReadObject fills p with the whole of an object, whose size is len(p).
type ReadObject func(ctx context.Context, name string, p []byte) error

// Segments returns a table's segments in st, in commit order. The caller must
// not change them. A list that is in the store is read once and then kept.
func Segments(ctx context.Context, st *catalog.State, table uint64, read ReadObject) ([]catalog.Segment, error) {
	t := st.TableByID(table)
	if t == nil {
		return nil, fmt.Errorf("%w: the table has been dropped", catalog.ErrNoTable)
	}
	return t.Segments(ctx, func(ctx context.Context, o catalog.ListObject) (catalog.SegmentList, error) {
		list, err := readList(ctx, o, read)
		if err != nil {
			return nil, fmt.Errorf("read %s: %w", o.Name, err)
		}
		return list, nil
	})
}

func readList(ctx context.Context, o catalog.ListObject, read ReadObject) (catalog.SegmentList, error) {
	data := make([]byte, o.Size)
	if err := read(ctx, o.Name, data); err != nil {
		return nil, err
	}
	if crc32.ChecksumIEEE(data) != o.Checksum {
		return nil, errors.New("segment list is damaged: wrong checksum")
	}
	return catalog.DecodeSegments(data)
}
