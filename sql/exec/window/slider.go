package window

import (
	"context"

	"github.com/cistern-db/cistern/sql/slab"
)

// A fold is an associative way to sum up rows. The zero S stands for no rows.
type fold[S any] struct {
	of      func(row int32) S
	combine func(earlier, later S) S
}

// A slider folds frames that move forwards, each row at most twice and never
// by undoing one. It is a queue made of two stacks: back folds the positions from
// middle up to end, and front[i] those from middle-1-i up to middle.
type slider[S any] struct {
	fold[S]
	front       []S
	back        S
	middle, end int32
	pacer
}

func (s *slider[S]) restart(position int32) {
	var zero S
	s.front, s.back, s.middle, s.end = s.front[:0], zero, position, position
}

// slide writes the fold of each frame to results.
func (s *slider[S]) slide(ctx context.Context, rows, starts, ends []int32, results []S) error {
	for k, start := range starts {
		end := ends[k]
		if start >= s.end || end < s.end {
			s.restart(start)
		}
		if start > s.middle {
			s.restart(end)
		}
		for ; s.end < end; s.end++ {
			if s.back = s.combine(s.back, s.of(rows[s.end])); s.cancelled(ctx) {
				return context.Cause(ctx)
			}
		}
		depth := int(s.middle - start)
		for len(s.front) < depth {
			sum := s.of(rows[int(s.middle)-1-len(s.front)])
			if len(s.front) > 0 {
				sum = s.combine(sum, s.front[len(s.front)-1])
			}
			if s.front = append(slab.Grow(s.front, 1), sum); s.cancelled(ctx) {
				return context.Cause(ctx)
			}
		}
		if results[k] = s.back; depth > 0 {
			results[k] = s.combine(s.front[depth-1], s.back)
		}
	}
	return nil
}
