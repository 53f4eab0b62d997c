package inprocess

import (
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/optimize"
	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/types"
)

// A Mode is a way to run a statement that must not change its answer.
type Mode struct {
	Name               string
	Workers, BatchRows int
	Stingy             int64 // the size above which a structure spills
	Collide            bool
	Unoptimised        bool
	PlainGo            bool
	Cold               bool
	Statistics         estimate.Tables // stand in for the true ones
}

// Modes are those that every SQL test runs in.
var Modes = []Mode{
	{Name: "default"},
	{Name: "tiny batches", Workers: 5, BatchRows: 7},
	{Name: "no optimiser", Workers: 1, Unoptimised: true},
	{Name: "no vector instructions", Workers: 3, BatchRows: 100, PlainGo: true},
	{Name: "forced spill", Workers: 3, BatchRows: 200, Stingy: 4 << 10},
	{Name: "colliding hashes", Workers: 2, BatchRows: 300, Collide: true},
	{Name: "cold cache", Cold: true},
	{Name: "false statistics", Statistics: Lopsided},
}

// ThreeModes are those that the SQL tests take in turn on three nodes. In the second, joins shuffle.
var ThreeModes = []Mode{
	{Name: "three nodes"},
	{Name: "three nodes, all tables large", Workers: 3, BatchRows: 50, Statistics: Large},
}

// Large claims that every table is large.
func Large(uint64) *estimate.Table { return &estimate.Table{Rows: 1 << 24} }

// Tune applies the mode to options that have an account of memory.
func (m *Mode) Tune(o *exec.Options) {
	o.Workers, o.BatchRows, o.Collide, o.Memory.Stingy = m.Workers, m.BatchRows, m.Collide, m.Stingy
	if m.Stingy > 0 {
		o.Disk = spill.Memory() // such small pieces would make thousands of files
	}
}

// Optimize plans a query as the mode does.
func (m *Mode) Optimize(root plan.Node, statistics estimate.Tables) plan.Node {
	switch {
	case m.Unoptimised:
		return optimize.Required(root)
	case m.Statistics != nil:
		return optimize.Plan(root, m.Statistics)
	default:
		return optimize.Plan(root, statistics)
	}
}

// Lopsided claims that every other table is large and has few values.
func Lopsided(table uint64) *estimate.Table {
	t := &estimate.Table{Rows: []int64{1 << 20, 50}[table%2], Columns: map[int32]estimate.Column{}}
	for id := range int32(4) {
		t.Columns[id] = estimate.Column{Min: types.NullValue(), Max: types.NullValue(), Distinct: 50}
	}
	return t
}
