// Package exectest runs plans over rows in memory, for tests of operators.
package exectest

import (
	"context"
	"fmt"
	"math/rand/v2"
	"sync/atomic"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Row is boxed values.
type Row = []types.Value

// Tables is a source.Tables, and hands out column ids.
type Tables struct {
	plan.IDs
	Opened atomic.Int64 // morsels
	tables [][]*vector.Batch
}

// Add stores rows, cut into morsels and laid out at random, and returns their scan.
func (t *Tables) Add(r *rand.Rand, columns []plan.Column, rows []Row, morselRows int) *plan.Scan {
	var morsels []*vector.Batch
	for len(rows) > 0 {
		b := &vector.Batch{Len: min(len(rows), 1+r.IntN(morselRows))}
		for i, c := range columns {
			b.Columns = append(b.Columns, column(c.Type, rows[:b.Len], i, r.IntN(3) > 0))
		}
		morsels, rows = append(morsels, b), rows[b.Len:]
	}
	return t.AddMorsels(columns, morsels)
}

// AddMorsels is Add for rows that are laid out already.
func (t *Tables) AddMorsels(columns []plan.Column, morsels []*vector.Batch) *plan.Scan {
	scan := &plan.Scan{Table: uint64(len(t.tables)), Columns: columns}
	for i := range columns {
		scan.Fields = append(scan.Fields, int32(i))
	}
	t.tables = append(t.tables, morsels)
	return scan
}

func column(t types.Type, rows []Row, at int, packed bool) *vector.Vector {
	b := vector.NewBuilder(t)
	for _, row := range rows {
		b.AppendValue(row[at])
	}
	switch v := b.Vector(); {
	case packed && v.Layout == vector.Int64:
		return vector.Pack(t, vector.Slots[int64](v), v.Valid)
	case packed && v.Layout == vector.Bytes:
		dict, codes, known := vector.NewBuilder(t), make([]int64, v.Len), map[string]int64{}
		for i, row := range rows {
			code, ok := known[row[at].Text]
			if !ok {
				code = int64(dict.Len())
				dict.AppendText(v.Text(i))
			}
			codes[i], known[row[at].Text] = code, code
		}
		coded := vector.Pack(t, codes, v.Valid)
		coded.Dict = dict.Vector()
		return coded
	default:
		return v
	}
}

// Scan implements source.Tables.
func (t *Tables) Scan(_ context.Context, req source.Request) (source.Scan, error) {
	return scan{t, req}, nil
}

type scan struct {
	*Tables
	req source.Request
}

func (s scan) Morsels() int { return len(s.tables[s.req.Table]) }

func (s scan) Open(_ context.Context, i int) (source.Morsel, error) {
	s.Opened.Add(1)
	return morsel{s.tables[s.req.Table][i], s.req}, nil
}

type morsel struct {
	batch *vector.Batch
	req   source.Request
}

func (m morsel) Rows() int { return m.batch.Len }

func (morsel) Live() vector.Bitmap { return nil }

func (m morsel) Column(_ context.Context, i int) (*vector.Vector, error) {
	m.req.Cache.Add(true)
	return m.batch.Columns[m.req.Columns[i]], nil
}

// Mode is a way to run a plan that must not change its rows.
type Mode struct {
	Name               string
	Workers, BatchRows int
	Stingy             int64
}

// Modes is all of them.
var Modes = []Mode{
	{Name: "default"},
	{Name: "one worker", Workers: 1, BatchRows: 64},
	{Name: "tiny batches", Workers: 5, BatchRows: 3},
	{Name: "all spilled", Workers: 3, BatchRows: 16, Stingy: 1},
	{Name: "some spilled", Workers: 2, BatchRows: 7, Stingy: 4000},
}

// Run returns root's rows. It is an error if an operator keeps memory past its end.
func (m Mode) Run(root plan.Node, tables source.Tables) ([]Row, error) {
	pool := memory.NewPool(1 << 40)
	account := pool.Open()
	account.Stingy = m.Stingy
	rows, err := Collect(exec.Options{Workers: m.Workers, BatchRows: m.BatchRows, Memory: account, Disk: spill.Memory()}, root, tables)
	if pool.Used() != 0 {
		return nil, fmt.Errorf("%d bytes are still held", pool.Used())
	}
	return rows, err
}

// Collect returns root's rows.
func Collect(o exec.Options, root plan.Node, tables source.Tables) (rows []Row, err error) {
	err = o.Run(context.Background(), root, tables, func(b *vector.Batch) error {
		for i := range b.Len {
			row := make(Row, len(b.Columns))
			for j, v := range b.Columns {
				if row[j] = v.Value(i); v.Type.Class() == types.Exact && v.Layout.IsNarrow() && !row[j].Null && (v.Int(i) < v.Lo || v.Int(i) > v.Hi) {
					return fmt.Errorf("column %d: %d is outside its bounds", j, v.Int(i))
				}
			}
			rows = append(rows, row)
		}
		return nil
	})
	return rows, err
}
