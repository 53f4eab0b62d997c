package table

import (
	"context"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/types"
)

// footerReaders is how many footers a scan reads at once.
const footerReaders = 32

// Snapshot returns the tables as they are in state.
func Snapshot(st Storage, state *catalog.State) source.Tables {
	return &snapshot{st, state}
}

type snapshot struct {
	st    Storage
	state *catalog.State
}

func (s *snapshot) Scan(ctx context.Context, req source.Request) (source.Scan, error) {
	t := s.state.TableByID(req.Table)
	contents, err := t.Contents(ctx, meta.ReadObject(func(ctx context.Context, name string, p []byte) error {
		return s.st.Disk.ReadAt(ctx, disk.Object{Name: name, Size: int64(len(p))}, p, 0)
	}).Fetch)
	if err != nil {
		return nil, err
	}
	var segments []catalog.Segment
	for _, f := range contents {
		segments = append(segments, *f.Segment)
	}
	columns := make([]*types.Column, len(req.Columns))
	for i, id := range req.Columns {
		at := slices.IndexFunc(t.Schema.Columns, func(c types.Column) bool { return c.ID == id })
		if at < 0 {
			return nil, fmt.Errorf("table %s has no column with id %d", t.Name, id)
		}
		columns[i] = &t.Schema.Columns[at]
	}
	sc := &scan{st: s.st, ctx: ctx, columns: columns, cache: req.Cache}
	if err := sc.plan(segments, req.Keep); err != nil {
		return nil, err
	}
	return sc, nil
}

// plan lists the row groups that keep does not exclude.
func (s *scan) plan(segments []catalog.Segment, keep func([]types.Stats) bool) error {
	stats := make([]types.Stats, len(s.columns))
	files := make([]file, 0, len(segments))
	for i := range segments {
		if keep == nil || keep(s.segmentStats(stats, &segments[i])) {
			files = append(files, file{Segment: &segments[i]})
		}
	}
	if len(s.columns) == 0 {
		s.planCount(files)
		return nil
	}
	if err := s.readFooters(files); err != nil {
		return err
	}
	groups := 0
	for _, f := range files {
		groups += f.footer.Groups()
	}
	s.morsels = make([]morsel, 0, groups)
	for i := range files {
		f := &files[i]
		for _, c := range s.columns {
			if f.footer.Position(c.ID) < 0 {
				return f.failure(fmt.Errorf("it has no column %s", c.Name))
			}
		}
		for group := range f.footer.Groups() {
			m := morsel{scan: s, file: f, index: int32(len(s.morsels)), group: int32(group), rows: int32(f.footer.Rows(group))}
			if keep == nil || keep(m.stats(stats)) {
				s.morsels = append(s.morsels, m)
			}
		}
	}
	s.files, s.fitsDisk = files, sync.OnceValue(func() bool { return s.st.Disk.Fits(s.parts) })
	for i := range files {
		s.used(files[i].footerPart())
	}
	s.start()
	return nil
}

// planCount makes morsels that have only a number of rows, which takes no I/O.
func (s *scan) planCount(files []file) {
	var rows int64
	for _, f := range files {
		rows += f.Rows
	}
	for ; rows > 0; rows -= GroupRows {
		s.morsels = append(s.morsels, morsel{rows: int32(min(rows, GroupRows))})
	}
}

func (s *scan) segmentStats(stats []types.Stats, seg *catalog.Segment) []types.Stats {
	for i, c := range s.columns {
		var known bool
		if stats[i], known = seg.Stats[c.ID]; !known {
			// No bounds, and counts that allow both NULLs and values.
			stats[i] = types.Stats{Min: types.NullValue(), Max: types.NullValue(), Rows: max(seg.Rows, 2), Nulls: 1}
		}
	}
	return stats
}

// readFooters starts goroutines only for the footers that are not in memory.
func (s *scan) readFooters(files []file) error {
	var missing []*file
	for i := range files {
		if f := &files[i]; !s.st.Memory.Has(f.footerKey()) {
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
