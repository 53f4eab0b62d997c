package table

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/cache/place"
	"github.com/cistern-db/cistern/meta/catalog"
)

// Needs returns, for each segment, the ranges that the node with a share reads. The first is the footer.
// key is nil, or says that the node writes the table: it then finds keys in all row groups.
func (st Storage) Needs(ctx context.Context, segments []*catalog.Segment, share place.Share, key []int32) ([][]disk.Range, error) {
	// A query that waited for a footer in the memory tier could not hurry its request.
	var footers []disk.Range
	for _, s := range segments {
		if f := (&file{Part: Part{File: catalog.File{Segment: s}}}); !st.Memory.Has(f.footerKey()) {
			footers = append(footers, f.footerPart())
		}
	}
	if err := st.Disk.Fetch(ctx, footers...); err != nil {
		return nil, err
	}
	files, err := st.open(ctx, segments)
	if err != nil {
		return nil, err
	}
	needs := make([][]disk.Range, len(files))
	for i := range files {
		f := &files[i]
		ranges := []disk.Range{f.footerPart()}
		for group := range f.groups {
			mine := share.Has(f.Name, group) && !f.Tombstones
			for at, id := range f.footer.IDs() {
				if mine || key != nil && (f.Tombstones || slices.Contains(key, id)) {
					c := f.footer.Chunk(group, at)
					ranges = joined(ranges, f.part(c.Offset, c.Size))
				}
			}
		}
		if key != nil {
			ranges = joined(ranges, f.part(f.indexOffset(), f.IndexSize))
		}
		needs[i] = ranges
	}
	return needs, nil
}

// joined appends r, as part of the last range if it begins where that ends.
func joined(ranges []disk.Range, r disk.Range) []disk.Range {
	if last := &ranges[len(ranges)-1]; last.Offset+last.Size == r.Offset {
		last.Size += r.Size
		return ranges
	}
	return append(ranges, r)
}
