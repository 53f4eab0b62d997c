package exec

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/cistern-db/cistern/sql/vector"
)

// A sequence feeds one consumer from several pipelines, one after another. To
// the consumer they are one: their morsels are numbered on, without gaps, and
// their workers share its sinks.
type sequence struct {
	to     consumer
	sinks  []sink
	first  int // the consumer's number for the running pipeline's morsel 0
	done   atomic.Int64
	enough atomic.Bool
}

// run calls part with the consumer for the next pipeline, unless no more rows are needed.
func (s *sequence) run(part func(consumer) error) error {
	if s.enough.Load() {
		return nil
	}
	s.first = int(s.done.Load())
	c, opened := s.to, 0
	c.open = func() sink {
		if opened++; opened > len(s.sinks) {
			s.sinks = append(s.sinks, &renumbered{s, s.to.open()})
		}
		return s.sinks[opened-1]
	}
	return part(c)
}

type renumbered struct {
	of   *sequence
	next sink
}

func (r *renumbered) begin(ctx context.Context) { r.next.begin(ctx) }

func (r *renumbered) push(morsel int, b *vector.Batch) error {
	return r.next.push(r.of.first+morsel, b)
}

func (r *renumbered) done(ctx context.Context, morsel int) error {
	r.of.done.Add(1)
	err := r.next.done(ctx, r.of.first+morsel)
	if errors.Is(err, errEnough) {
		r.of.enough.Store(true)
	}
	return err
}
