package table

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/partition"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/types"
)

// footerReaders is how many footers a scan reads at once.
const footerReaders = 32

// Scan opens a scan of some parts, which are all the rows of a table with this schema.
func (st Storage) Scan(ctx context.Context, schema *types.Schema, parts []Part, req source.Request) (source.Scan, error) {
	s := &scan{st: st, ctx: ctx, columns: make([]*types.Column, len(req.Columns)), cache: req.Cache}
	for i, id := range req.Columns {
		switch at := schema.Position(id); {
		case at >= 0:
			s.columns[i] = &schema.Columns[at]
		case id == types.AddressField:
			s.columns[i] = &addressColumn
		default:
			return nil, fmt.Errorf("the table has no column with id %d", id)
		}
	}
	if err := s.plan(parts, req.Slice.Partitions, partition.Excluded(schema, req.Columns, req.Keep), req.Keep); err != nil {
		return nil, err
	}
	return s, nil
}

// plan lists the row groups that keep does not exclude, of some partitions or of all.
func (s *scan) plan(parts []Part, partitions []string, excluded map[string]bool, keep func([]types.Stats) bool) error {
	stats := make([]types.Stats, len(s.columns))
	files := make([]file, 0, len(parts))
	for i, p := range parts {
		if !p.Tombstones && !excluded[p.Partition] && (len(partitions) == 0 || slices.Contains(partitions, p.Partition)) && (keep == nil || keep(s.segmentStats(stats, p.Segment))) {
			files = append(files, file{Part: p, place: i})
		}
	}
	if len(s.columns) == 0 {
		s.planCount(files)
		return nil
	}
	if err := s.readFooters(files); err != nil {
		return err
	}
	s.morsels = make([]morsel, 0, len(files))
	for i := range files {
		f := &files[i]
		for group, rows := range f.groups {
			m := morsel{scan: s, file: f, index: int32(len(s.morsels)), group: int32(group), span: rows}
			if keep == nil || keep(m.stats(stats)) {
				s.morsels = append(s.morsels, m)
			}
		}
	}
	s.files, s.fitsDisk = files, sync.OnceValue(func() bool { return s.st.Disk.Fits(s.parts) })
	for i := range files {
		if files[i].Held == nil {
			s.used(files[i].footerPart())
		}
	}
	s.start()
	return nil
}

// planCount makes morsels that have only a number of rows, which takes no I/O.
func (s *scan) planCount(files []file) {
	var rows int64
	for _, f := range files {
		rows += f.Live()
	}
	for ; rows > 0; rows -= GroupRows {
		s.morsels = append(s.morsels, morsel{span: span{rows: int32(min(rows, GroupRows))}})
	}
}

func (s *scan) segmentStats(stats []types.Stats, seg *catalog.Segment) []types.Stats {
	for i, c := range s.columns {
		var known bool
		if stats[i], known = seg.Stats[c.ID]; !known {
			stats[i] = unknownStats(seg.Rows)
		}
	}
	return stats
}

// unknownStats has no bounds, and counts that allow both NULLs and values.
func unknownStats(rows int64) types.Stats {
	return types.Stats{Min: types.NullValue(), Max: types.NullValue(), Rows: max(rows, 2), Nulls: 1}
}

// readFooters starts goroutines only for the footers that are not in memory.
func (s *scan) readFooters(files []file) error {
	var missing []*file
	for i := range files {
		if f := &files[i]; f.Held == nil && !s.st.Memory.Has(f.footerKey()) {
			missing = append(missing, f)
		} else if err := f.readFooter(s.ctx, s.st); err != nil {
			return err
		}
	}
	if len(missing) == 0 {
		return nil
	}
	readers, ctx := errgroup.WithContext(s.ctx)
	readers.SetLimit(footerReaders)
	for _, f := range missing {
		readers.Go(func() error { return f.readFooter(ctx, s.st) })
	}
	return readers.Wait()
}
