package exec

import (
	"context"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/dynamic"
	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

func (q *query) scan(ctx context.Context, n *plan.Scan, c consumer) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	req := source.Request{Table: n.Table, Slice: n.Slice, Columns: n.Fields, Whole: !c.mayStop, Keep: q.board.Prune(n.Filters, n.Dynamic, n.Columns)}
	req.Divided = n.Divided && q.Mesh != nil
	scan, err := q.tables.Scan(ctx, req)
	if err != nil {
		return err
	}
	if req.Divided {
		mine, err := shareOf(scan)
		if err != nil {
			return err
		}
		if scan = mine; c.places != nil {
			*c.places = mine.places
		}
	}
	return q.drive(ctx, scan.Morsels(), func() reader { return q.newScanner(n, scan).read }, c)
}

// A scanner applies the filters one by one, and asks for a column only when a
// row that has passed so far needs it.
type scanner struct {
	scan      source.Scan
	batchRows int
	filters   []scanFilter
	// The first cheap filters come before the sieve, and the costly ones after.
	cheap  int
	sieve  *dynamic.Sieve
	output []int

	morsel  source.Morsel
	live    vector.Bitmap
	whole   []*vector.Vector // the morsel's columns; nil until needed
	windows []vector.Window
	view    vector.Batch // the current rows; a column is nil until needed
	selection
}

type scanFilter struct {
	expr.Condition
	columns []int
}

func (q *query) newScanner(n *plan.Scan, scan source.Scan) *scanner {
	width := len(n.Columns)
	s := &scanner{
		scan: scan, batchRows: q.BatchRows, sieve: q.board.Sieve(n.Dynamic, n.Columns),
		whole: make([]*vector.Vector, width), windows: make([]vector.Window, width),
		view: vector.Batch{Columns: make([]*vector.Vector, width)},
	}
	for i := range n.Output() {
		s.output = append(s.output, i)
	}
	for _, e := range n.Filters {
		f := scanFilter{Condition: expr.CompileCondition(e, n.Columns)}
		e.EachColumn(func(id plan.ColumnID) {
			if at := plan.Position(n.Columns, id); !slices.Contains(f.columns, at) {
				f.columns = append(f.columns, at)
			}
		})
		if s.filters = append(s.filters, f); s.cheap == len(s.filters)-1 && isCheap(e) {
			s.cheap++
		}
	}
	return s
}

func (s *scanner) read(ctx context.Context, morsel int, push func(*vector.Batch) error) (err error) {
	if s.morsel, err = s.scan.Open(ctx, morsel); err != nil {
		return err
	}
	clear(s.whole)
	s.live = s.morsel.Live()
	s.sieve.Refresh()
	for from, rows := 0, s.morsel.Rows(); from < rows; from += s.batchRows {
		clear(s.view.Columns)
		s.view.Len = min(s.batchRows, rows-from)
		if passed, err := s.filter(ctx, from); err != nil {
			return err
		} else if !passed {
			if err := fair.Pause(ctx); err != nil {
				return err
			}
			continue
		}
		if err := s.show(ctx, s.output, from); err != nil {
			return err
		}
		if err := push(s.apply(s.view.Columns[:len(s.output)], s.view.Len)); err != nil {
			return err
		}
	}
	return nil
}

func (s *scanner) filter(ctx context.Context, from int) (passed bool, err error) {
	if s.mask = s.mask.AssignFrom(s.live, from, s.view.Len); s.live != nil && !s.mask.Any() {
		return false, nil
	}
	if passed, err := s.pass(ctx, s.filters[:s.cheap], from); !passed {
		return false, err
	}
	if err := s.sieve.Keep(&s.view, s.mask, func(columns []int) error { return s.show(ctx, columns, from) }); err != nil || !s.mask.Any() {
		return false, err
	}
	return s.pass(ctx, s.filters[s.cheap:], from)
}

// isCheap reports whether e compares numbers or times as they are stored.
func isCheap(e *plan.Expr) bool {
	return e.Op.IsComparison() && e.Args[0].Type.Class() != types.Text && len(e.Args[0].Args)+len(e.Args[1].Args) == 0
}

func (s *scanner) pass(ctx context.Context, filters []scanFilter, from int) (passed bool, err error) {
	for _, f := range filters {
		if err := s.show(ctx, f.columns, from); err != nil {
			return false, err
		}
		if err := f.Keep(&s.view, s.mask); err != nil || !s.mask.Any() {
			return false, err
		}
	}
	return true, nil
}

// show puts the given columns in view.
func (s *scanner) show(ctx context.Context, columns []int, from int) (err error) {
	for _, i := range columns {
		if s.whole[i] == nil {
			if s.whole[i], err = s.morsel.Column(ctx, i); err != nil {
				return err
			}
		}
		if s.view.Columns[i] == nil {
			s.view.Columns[i] = s.windows[i].Of(s.whole[i], from, from+s.view.Len)
		}
	}
	return nil
}

func (q *query) values(ctx context.Context, n *plan.Values, c consumer) error {
	return q.drive(ctx, 1, func() reader {
		return func(_ context.Context, _ int, push func(*vector.Batch) error) error {
			builders := make([]vector.Builder, len(n.Columns))
			for rows := range slices.Chunk(n.Rows, q.BatchRows) {
				b := &vector.Batch{Len: len(rows)}
				for i, column := range n.Columns {
					builders[i].Reset(column.Type)
					for _, row := range rows {
						v, err := expr.Eval(row[i])
						if err != nil {
							return err
						}
						builders[i].AppendValue(v)
					}
					b.Columns = append(b.Columns, builders[i].Vector())
				}
				if err := push(b); err != nil {
					return err
				}
			}
			return nil
		}
	}, c)
}
