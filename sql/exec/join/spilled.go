package join

import (
	"context"
	"iter"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/vector"
)

// Spilled is a join with both sides in partitions on disk.
type Spilled struct {
	*Join
	splitter    *partitioner // of the left rows
	left, right runs
}

func (j *Join) newSpilled(right *partitioner) (*Spilled, error) {
	s := &Spilled{Join: j, splitter: j.leftPartitioner(right.depth)}
	if err := right.finish(&s.right); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

// Close removes the partitions.
func (s *Spilled) Close() {
	s.splitter.close()
	s.left.close()
	s.right.close()
}

// Add takes left rows. It is not safe for concurrent use.
func (s *Spilled) Add(ctx context.Context, b *vector.Batch) error { return s.splitter.add(ctx, b) }

// Finish follows the last Add, and returns the number of partitions.
func (s *Spilled) Finish() (int, error) { return partitions, s.splitter.finish(&s.left) }

// Partition yields the rows of one partition. Several may run at once.
func (s *Spilled) Partition(ctx context.Context, i int, push Push) error {
	right := []*spill.Run{s.right[i], s.right[wild]}
	if i == wild {
		right = s.right[:]
	}
	p := pair{Join: s.Join, left: []*spill.Run{s.left[i]}, right: right, push: push}
	if rowsOf(p.left) == 0 && !s.keepsRight() || rowsOf(right) == 0 && !s.keepsLeft() || i == wild && s.tested() == 0 {
		return nil
	}
	// If most rows stayed together, they share a key, and splitting again would not part them.
	if rowsOf(right) > rowsOf(s.right[:])/4*3 {
		return p.inSlices(ctx, nil)
	}
	return p.inSlices(ctx, func() error { return p.split(ctx, s.splitter.depth+1) })
}

func rowsOf(runs []*spill.Run) (rows int64) {
	for _, run := range runs {
		if run != nil {
			rows += run.Rows()
		}
	}
	return rows
}

// batchesOf yields the batches of each run in turn. An error is the last thing that it yields.
func batchesOf(ctx context.Context, runs []*spill.Run) iter.Seq2[*vector.Batch, error] {
	return func(yield func(*vector.Batch, error) bool) {
		for _, run := range slices.DeleteFunc(slices.Clone(runs), func(run *spill.Run) bool { return run == nil }) {
			for b, err := range run.Batches() {
				if err == nil {
					err = fair.Pause(ctx)
				}
				if !yield(b, err) || err != nil {
					return
				}
			}
		}
	}
}

// A pair is left rows on disk, and all right rows that they may match.
type pair struct {
	*Join
	left, right []*spill.Run
	push        Push
}

// inSlices joins as many right rows at a time as fit with all the left ones. If
// they do not all fit, and instead is not nil, it leaves the work to that.
func (p pair) inSlices(ctx context.Context, instead func() error) error {
	s, known := p.newStore(), p.Memory.Hold()
	defer s.release()
	defer known.Release()
	var carried []*marks // for each left batch
	for b, err := range batchesOf(ctx, p.right) {
		if err != nil {
			return err
		}
		c := newChunk(b.Columns, vector.Ascending(b.Len))
		ok, err := s.add(c)
		if ok {
			continue
		} else if err != nil {
			return err
		}
		if instead != nil {
			s.release()
			return instead()
		}
		if err := known.Need(rowsOf(p.left) / 2); err != nil {
			return err
		}
		if err := p.slice(ctx, s, &carried, false); err != nil {
			return err
		}
		if _, err := s.admit(c, true); err != nil {
			return err
		}
		s.chunks = append(s.chunks, c)
	}
	return p.slice(ctx, s, &carried, true)
}

// slice joins the rows in s with all the left ones, and empties s.
func (p pair) slice(ctx context.Context, s *store, carried *[]*marks, last bool) error {
	defer s.release()
	t, err := s.table(ctx, keyset.Crew{}, keyset.Tight)
	if err != nil {
		return err
	}
	prober, only, i := t.Prober(), last && *carried == nil, 0
	for b, err := range batchesOf(ctx, p.left) {
		switch {
		case err != nil:
		case only:
			err = prober.Probe(ctx, b, p.push)
		default:
			if i == len(*carried) {
				*carried = append(*carried, new(marks))
				(*carried)[i].reset(b.Len)
			}
			err = prober.probe(ctx, b, (*carried)[i], last, p.push)
		}
		if i++; err != nil {
			return err
		}
	}
	for morsel := 0; morsel < t.RestMorsels() && err == nil; morsel++ {
		err = prober.Rest(morsel, p.push)
	}
	return err
}

// split partitions both sides again, and joins the parts.
func (p pair) split(ctx context.Context, depth int) error {
	right := p.rightPartitioner(depth)
	defer right.close()
	if err := right.addAll(ctx, p.right); err != nil {
		return err
	}
	s, err := p.newSpilled(right)
	if err != nil {
		return err
	}
	defer s.Close()
	if err := s.splitter.addAll(ctx, p.left); err != nil {
		return err
	}
	n, err := s.Finish()
	for i := 0; i < n && err == nil; i++ {
		err = s.Partition(ctx, i, p.push)
	}
	return err
}

func (p *partitioner) addAll(ctx context.Context, runs []*spill.Run) error {
	for b, err := range batchesOf(ctx, runs) {
		if err == nil {
			err = p.add(ctx, b)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
