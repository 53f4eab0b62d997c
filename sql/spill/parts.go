package spill

import (
	"iter"
	"sync"

	"github.com/cistern-db/cistern/sql/slab"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Parts holds batches in numbered parts: in memory, and after Spill in one file.
// Several goroutines may read it at once, when nothing more is written.
type Parts struct {
	writer Writer
	parts  []part
	chunks []*chunk
	free   []byte // what is left of the last chunk
	size   int64
}

type part struct {
	blocks      [][]byte
	extents     []extent
	rows, bytes int64
}

type chunk [256 << 10]byte

// Chunks are reused because clearing and faulting in new memory costs more than filling it.
var chunks = sync.Pool{New: func() any { return new(chunk) }}

// NewParts returns n empty parts. disk may be nil if Spill is never called.
func NewParts(disk Disk, columns []types.Type, n int) *Parts {
	return &Parts{writer: *NewWriter(disk, columns), parts: make([]part, n)}
}

// Write adds b, which has a live row, to part i.
func (p *Parts) Write(i int, b *vector.Batch) {
	w, part := &p.writer, &p.parts[i]
	block := w.encoder.Append(w.buffer, b)
	part.rows, part.bytes = part.rows+int64(b.Live.Count(b.Len)), part.bytes+int64(len(block))
	if len(block) > len(chunk{})/4 {
		part.blocks, w.buffer, p.size = append(part.blocks, block), nil, p.size+slab.Size(block)
		return
	}
	if len(block) > len(p.free) {
		c := chunks.Get().(*chunk)
		p.chunks, p.free, p.size = append(p.chunks, c), c[:], p.size+int64(len(c))
	}
	n := copy(p.free, block)
	part.blocks, p.free, w.buffer = append(part.blocks, p.free[:n]), p.free[n:], block[:0]
}

// Size returns the bytes in memory.
func (p *Parts) Size() int64 { return p.size }

// Spilled reports whether anything is on disk.
func (p *Parts) Spilled() bool { return p.writer.run.bytes > 0 }

// Extent returns the rows and bytes of part i.
func (p *Parts) Extent(i int) (rows, bytes int64) { return p.parts[i].rows, p.parts[i].bytes }

// Spill moves what is in memory to disk.
func (p *Parts) Spill() error {
	w := &p.writer
	for i := range p.parts {
		part := &p.parts[i]
		for k, block := range part.blocks {
			if w.buffer = append(w.buffer, block...); len(w.buffer) >= BufferBytes || k == len(part.blocks)-1 {
				if err := w.flush(); err != nil {
					return err
				}
			}
		}
		part.blocks, part.extents, w.run.extents = nil, append(part.extents, w.run.extents...), w.run.extents[:0]
	}
	p.release()
	w.buffer = nil
	return nil
}

func (p *Parts) release() {
	for _, c := range p.chunks {
		chunks.Put(c)
	}
	p.chunks, p.free, p.size = nil, nil, 0
}

// Batches is Run.Batches for part i.
func (p *Parts) Batches(i int) iter.Seq2[*vector.Batch, error] {
	return func(yield func(*vector.Batch, error) bool) {
		run := p.writer.run
		run.extents = p.parts[i].extents
		for b, err := range run.Batches() {
			if !yield(b, err) || err != nil {
				return
			}
		}
		d := NewDecoder(run.columns)
		for _, block := range p.parts[i].blocks {
			if b, _ := d.next(block); !yield(b, nil) {
				return
			}
		}
	}
}

// Close removes all parts. It may be called again.
func (p *Parts) Close() {
	p.release()
	p.parts = nil
	p.writer.Close()
}
