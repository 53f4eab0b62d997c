package join

import (
	"context"
	"sync"

	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/vector"
)

// maxAhead is how many bytes of later morsels may wait while a join is spilling.
const maxAhead = 16 << 20

// Build gathers the right rows from all workers, in the order of their morsels.
type Build struct {
	mu    sync.Mutex
	moved sync.Cond // turn has
	store *store
	parts *partitioner // once memory was refused

	turn  int // the first morsel that is not done
	ahead map[int]*morsel
	bytes int // in ahead
}

type morsel struct {
	chunks []*chunk
	done   bool
}

// Build returns an empty Build. Close it when the join is over.
func (j *Join) Build() *Build {
	b := &Build{store: j.newStore(), ahead: map[int]*morsel{}}
	b.moved.L = &b.mu
	return b
}

// Close frees the rows, also those of the Table.
func (b *Build) Close() {
	b.store.release()
	b.parts.close()
}

// Adder returns one worker's way to add rows.
func (b *Build) Adder(ctx context.Context) func(morsel int, batch *vector.Batch) error {
	j := b.store.Join
	program := expr.Compile(j.held, j.right)
	var mask vector.Bitmap
	var rows []int32
	return func(morsel int, batch *vector.Batch) error {
		held, err := program.Run(batch)
		if err != nil {
			return err
		}
		mask = mask.Assign(batch.Live, batch.Len)
		for _, k := range j.keys[:len(j.node.Keys)] {
			if !k.nullsEqual && !j.keepsRight() {
				held.Columns[k.held].DropNulls(mask)
			}
		}
		if !mask.Any() {
			return nil
		}
		return b.add(ctx, morsel, newChunk(held.Columns, mask.List(&rows, batch.Len)))
	}
}

func (b *Build) add(ctx context.Context, at int, c *chunk) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.parts == nil {
		if ok, err := b.store.admit(c, b.store.Disk == nil); err != nil {
			return err
		} else if !ok {
			b.parts = b.store.rightPartitioner(0)
		}
	}
	m := b.morsel(at)
	m.chunks, b.bytes = append(m.chunks, c), b.bytes+c.bytes
	if err := b.advance(ctx); err != nil || b.parts == nil {
		return err
	}
	defer context.AfterFunc(ctx, func() {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.moved.Broadcast()
	})()
	for at > b.turn && b.bytes > maxAhead && ctx.Err() == nil {
		b.moved.Wait()
	}
	return context.Cause(ctx)
}

func (b *Build) morsel(at int) *morsel {
	if b.ahead[at] == nil {
		b.ahead[at] = new(morsel)
	}
	return b.ahead[at]
}

// Done follows the last rows of each morsel.
func (b *Build) Done(ctx context.Context, morsel int) error {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.morsel(morsel).done = true
	defer b.moved.Broadcast()
	return b.advance(ctx)
}

// advance passes on the chunks that no others can come before.
func (b *Build) advance(ctx context.Context) error {
	s := b.store
	for m := b.ahead[b.turn]; m != nil; m = b.ahead[b.turn] {
		for _, c := range m.chunks {
			s.chunks, b.bytes = append(s.chunks, c), b.bytes-c.bytes
		}
		if m.chunks = nil; !m.done {
			break
		}
		delete(b.ahead, b.turn)
		b.turn++
	}
	if b.parts == nil {
		return nil
	}
	defer s.release()
	for _, c := range s.chunks {
		if err := b.parts.add(ctx, &c.Batch); err != nil {
			return err
		}
	}
	return nil
}

// Finish returns either the Table, or the join on disk.
func (b *Build) Finish(ctx context.Context, crew keyset.Crew) (*Table, *Spilled, error) {
	if b.parts == nil {
		t, err := b.store.table(ctx, crew, keyset.Roomy)
		return t, nil, err
	}
	s, err := b.store.newSpilled(b.parts)
	return nil, s, err
}
