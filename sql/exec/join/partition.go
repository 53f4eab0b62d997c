package join

import (
	"cmp"
	"context"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Rows are split by the hashes of their keys. A row with a NULL in a key of the
// Test may meet rows of any hash, so such rows have a partition of their own.
const (
	fanOutBits = 4
	wild       = 1 << fanOutBits
	partitions = wild + 1
)

// A partitioner writes one side's rows to disk.
type partitioner struct {
	*Join
	depth  int // how often the rows were split before
	types  []types.Type
	keysOf func(*vector.Batch) ([]*vector.Vector, error)
	hasher keyset.Hasher
	parts  [partitions]partition

	live, tame vector.Bitmap
	rows       []int32
}

// A partition gathers rows, so that they are read back in batches of a useful size.
type partition struct {
	writer  *spill.Writer
	columns []vector.Builder
	batch   vector.Batch
	rows    []int32
}

func (j *Join) rightPartitioner(depth int) *partitioner {
	p := &partitioner{Join: j, depth: depth}
	for _, e := range j.held {
		p.types = append(p.types, e.Type)
	}
	p.keysOf = func(b *vector.Batch) ([]*vector.Vector, error) { return j.rightKeys(b.Columns), nil }
	return p
}

func (j *Join) leftPartitioner(depth int) *partitioner {
	p, program := &partitioner{Join: j, depth: depth}, j.leftKeys()
	for _, c := range j.left {
		p.types = append(p.types, c.Type)
	}
	p.keysOf = func(b *vector.Batch) ([]*vector.Vector, error) {
		keys, err := program.Run(b)
		return keys.Columns, err
	}
	return p
}

func (p *partitioner) add(ctx context.Context, b *vector.Batch) error {
	keys, err := p.keysOf(b)
	if err := cmp.Or(err, fair.Pause(ctx)); err != nil {
		return err
	}
	p.live, p.tame = p.live.Assign(b.Live, b.Len), p.tame.Assign(b.Live, b.Len)
	for _, v := range keys[len(p.node.Keys):] {
		v.DropNulls(p.tame)
	}
	rows := p.live.List(&p.rows, b.Len)
	p.hasher.Collide = p.Collide
	hashes := vector.Slots[int64](p.hasher.Hash(keys, b.Len, rows))
	for _, row := range rows {
		part := &p.parts[wild]
		if p.tame.Has(int(row)) {
			part = &p.parts[keyset.Mix(uint64(hashes[row]), uint64(p.depth))>>(64-fanOutBits)]
		}
		part.rows = append(part.rows, row)
	}
	for i := range p.parts {
		if err := p.gather(&p.parts[i], b); err != nil {
			return err
		}
	}
	return nil
}

func (p *partitioner) gather(part *partition, b *vector.Batch) error {
	if len(part.rows) == 0 {
		return nil
	}
	if part.writer == nil {
		part.writer, part.columns = spill.NewWriter(p.Disk, p.types), make([]vector.Builder, len(p.types))
		part.reset(p.types)
	}
	if part.batch.Len+len(part.rows) > p.BatchRows {
		if err := part.flush(p.types); err != nil {
			return err
		}
	}
	bytes := 0
	for i, v := range b.Columns {
		part.columns[i].Append(v, part.rows)
		bytes += len(part.columns[i].BeginText())
	}
	if part.batch.Len, part.rows = part.batch.Len+len(part.rows), part.rows[:0]; bytes < spill.BufferBytes {
		return nil
	}
	return part.flush(p.types)
}

func (part *partition) reset(columns []types.Type) {
	part.batch = vector.Batch{Columns: part.batch.Columns[:0]}
	for i, t := range columns {
		part.columns[i].Reset(t)
	}
}

func (part *partition) flush(columns []types.Type) error {
	defer part.reset(columns)
	for i := range part.columns {
		part.batch.Columns = append(part.batch.Columns, part.columns[i].Vector())
	}
	return part.writer.Write(&part.batch)
}

// runs is one side's partitions; an empty one is nil.
type runs [partitions]*spill.Run

func (r *runs) close() {
	for _, run := range r {
		run.Close()
	}
}

// finish writes what is left, and fills into.
func (p *partitioner) finish(into *runs) (err error) {
	defer p.close()
	for i := range p.parts {
		if part := &p.parts[i]; part.writer != nil {
			if err := part.flush(p.types); err != nil {
				return err
			}
			if into[i], err = part.writer.Finish(); err != nil {
				return err
			}
		}
	}
	return nil
}

// close drops what was not finished. It may be called again, and on nil.
func (p *partitioner) close() {
	if p == nil {
		return
	}
	for i := range p.parts {
		if w := p.parts[i].writer; w != nil {
			w.Close()
		}
		p.parts[i] = partition{}
	}
}
