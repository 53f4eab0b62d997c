package mapping

import (
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/vector"
)

// computer runs one step.
type computer struct {
	*step
	program *expr.Program
	batch   vector.Batch
	live    vector.Bitmap
	sound   []int32
}

func newComputer(s *step) *computer {
	return &computer{step: s, program: expr.Compile([]*plan.Expr{s.expr}, s.input),
		batch: vector.Batch{Columns: make([]*vector.Vector, len(s.input))}}
}

// compute returns a step's value for every row of the chunk. It is NULL where the step fails.
func (d *Decoder) compute(c *computer) (*vector.Vector, error) {
	out := &d.values[c.slot].more().computed
	out.Reset(d.slots[c.slot].Type)
	for from := 0; from < d.rows; from += vector.BatchRows {
		to := min(from+vector.BatchRows, d.rows)
		for _, i := range c.reads {
			c.batch.Columns[i] = d.values[i].more().window.Of(d.vectors[i], from, to)
		}
		c.batch.Len, c.batch.Live = to-from, nil
		if result, err := c.program.Run(&c.batch); err == nil {
			out.AppendAll(result.Columns[0])
			continue
		}
		c.sound = c.sound[:0]
		c.sift(vector.Ascending(to-from), func(row int, err error) { d.blame(from+row, fault{slot: int32(c.slot), reason: err}) })
		var v *vector.Vector
		if len(c.sound) > 0 {
			result, err := c.run(c.sound)
			if err != nil { // it fails by chance
				return nil, err
			}
			v = result.Columns[0]
		}
		for row, sound := int32(0), c.sound; int(row) < to-from; row++ {
			if len(sound) > 0 && sound[0] == row {
				out.Append(v, sound[:1])
				sound = sound[1:]
			} else {
				out.AppendNull()
			}
		}
	}
	return out.Vector(), nil
}

func (c *computer) run(rows []int32) (*vector.Batch, error) {
	c.live = cleared(c.live, c.batch.Len)
	for _, row := range rows {
		c.live.Set(int(row))
	}
	c.batch.Live = c.live
	return c.program.Run(&c.batch)
}

// sift finds by halving which rows fail, since the engine does not say, and adds the others to sound.
func (c *computer) sift(rows []int32, failed func(row int, err error)) {
	switch _, err := c.run(rows); {
	case err == nil:
		c.sound = append(c.sound, rows...)
	case len(rows) == 1:
		failed(int(rows[0]), err)
	default:
		c.sift(rows[:len(rows)/2], failed)
		c.sift(rows[len(rows)/2:], failed)
	}
}
