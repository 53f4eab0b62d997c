package crew

import (
	"context"

	"github.com/cistern-db/cistern/sql/vector"
)

// heldBytes is how much of a result waits for the rest.
const heldBytes = 256 << 10

// gate holds back the start of a result, since a query that has sent no row can run again. So the
// loss of a node never fails a small result, nor a large one if the node was dead before it began.
type gate struct {
	part *part
	emit func(*vector.Batch) error

	held  []*vector.Batch
	bytes int
	open  bool
}

func (g *gate) pass(b *vector.Batch) error {
	if !g.open {
		for _, v := range b.Columns {
			g.bytes += v.PlainSize(0, b.Len) + messageBytes
		}
		if g.bytes += messageBytes; g.bytes <= heldBytes {
			g.held = append(g.held, clone(b))
			return nil
		}
		select {
		case <-g.part.greeted:
		case <-g.part.ctx.Done():
			return context.Cause(g.part.ctx)
		}
		if err := g.release(); err != nil {
			return err
		}
	}
	return g.emit(b)
}

func (g *gate) release() error {
	held := g.held
	g.held, g.open = nil, true
	for _, b := range held {
		if err := g.emit(b); err != nil {
			return err
		}
	}
	return nil
}

func clone(b *vector.Batch) *vector.Batch {
	kept, builders := &vector.Batch{Len: b.Len}, make([]vector.Builder, len(b.Columns))
	for i, v := range b.Columns {
		builders[i].Reset(v.Type)
		builders[i].AppendAll(v)
		kept.Columns = append(kept.Columns, builders[i].Vector())
	}
	return kept
}
