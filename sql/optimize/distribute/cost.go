package distribute

import (
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// Costs are the time of the slowest node, in about nanoseconds.
const (
	exchangeCost = 200_000 // of the nodes' waiting for each other
	probeCost    = 6
	keyCost      = 6  // of a key of a filter that is merged
	laterCost    = 30 // of what will be done with a row that a join yields

	// fewRows is as many as one node handles sooner than several could share them.
	fewRows = 8192
)

// A load is the rows of a join's input.
type load struct {
	rows  float64
	width float64 // in numbers
}

func loadOf(rows float64, columns []plan.Column) load {
	l := load{rows: rows}
	for _, c := range columns {
		if l.width++; c.Type.Class() == types.Text {
			l.width += 3
		}
	}
	return l
}

// moved is the cost of sending all rows and receiving them.
func (l load) moved() float64 { return l.rows * (2 + 6*l.width) }

// held is the cost of making a join's table of them.
func (l load) held() float64 { return l.rows * (36 + 5*l.width) }

func (l load) probed() float64 { return l.rows * probeCost }
