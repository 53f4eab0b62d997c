package table

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/partition"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/types"
)

// footerReaders is how many footers a scan reads at once.
const footerReaders = 64

// Scan opens a scan of some parts, which are all the rows of a table with this schema.
func (st Storage) Scan(ctx context.Context, schema *types.Schema, parts []Part, req source.Request) (source.Scan, error) {
	s := &scan{st: st, ctx: ctx, columns: make([]*types.Column, len(req.Columns)), req: req}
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
	s.query = s.st.queryOf(s.ctx)
	stats := make([]types.Stats, len(s.columns))
	files := make([]file, 0, len(parts))
	for i, p := range parts {
		if !p.Tombstones && !excluded[p.Partition] && (len(partitions) == 0 || slices.Contains(partitions, p.Partition)) && (keep == nil || keep(s.segmentStats(stats, p.Segment))) {
			files = append(files, file{Part: p, place: i})
		}
	}
	if s.req.Foreseen == 0 {
		s.query.scans(s.req.Table, files)
	} else if !s.wantsFooters(files) {
		return nil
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
			m := morsel{scan: s, file: f, index: int32(len(s.morsels)), group: int32(group), span: rows, foreign: !s.st.Share.Has(f.Name, group)}
			if keep == nil || keep(m.stats(stats)) {
				s.morsels = append(s.morsels, m)
			}
		}
	}
	if s.files = files; s.req.Foreseen > 0 {
		s.foresee()
		return nil
	}
	if s.query.cold.Load() {
		s.weigh()
	}
	s.start()
	for i := range files {
		if f := &files[i]; f.Held == nil {
			s.used(f.footerPart(), !f.parsed)
		}
	}
	return nil
}

// planCount makes morsels that have only a number of rows, which takes no I/O.
func (s *scan) planCount(files []file) {
	byOwner := make([]int64, max(len(s.st.Share.Nodes), 1))
	for _, f := range files {
		byOwner[s.st.Share.Owner(f.Name, 0)] += f.Live()
	}
	for owner, rows := range byOwner {
		for ; rows > 0; rows -= GroupRows {
			s.morsels = append(s.morsels, morsel{span: span{rows: int32(min(rows, GroupRows))}, foreign: owner != s.st.Share.Self})
		}
	}
}

// Mine implements source.Share.
func (s *scan) Mine(i int) bool { return !s.morsels[i].foreign }

// Place implements source.Share.
func (s *scan) Place(i int) int64 {
	m := &s.morsels[i]
	if m.file == nil { // rows without columns have no order
		return int64(i)
	}
	return int64(m.file.place)<<32 | int64(m.group)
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
		if f := &files[i]; f.Held == nil && !s.st.Memory.Ready(f.footerKey()) {
			missing, f.parsed = append(missing, f), true
		} else if err := f.readFooter(s.ctx, s.st); err != nil {
			return err
		}
	}
	if len(missing) == 0 {
		return nil
	}
	readers, ctx := errgroup.WithContext(s.ctx)
	if s.query != nil {
		ctx = disk.For(ctx, s.footerPurpose(files))
		if slices.ContainsFunc(missing, func(f *file) bool { return !s.st.Disk.Has(f.footerPart()) }) {
			s.query.miss()
		}
	}
	readers.SetLimit(footerReaders)
	for _, f := range missing {
		readers.Go(func() error { return f.readFooter(ctx, s.st) })
	}
	return readers.Wait()
}
