package sorter

import (
	"context"
	"encoding/binary"
	"iter"
	"math/rand/v2"

	"github.com/cistern-db/cistern/sql/slab"
)

// A pile is records as they came, each behind its position and two sizes. They
// lie in chunks so that growing copies none.
type pile struct {
	chunks [][]byte
	bytes  int64 // of the chunks
	count  int

	// About one record in every gap bytes is a sample. Gaps are random so that no pattern in the rows can match them.
	samples   []place
	gap, next int
}

const (
	headerSize = 16
	chunkBytes = 8 << 20
)

// tail returns room for the next record. One that is built there need not be copied.
func (p *pile) tail() []byte {
	if len(p.chunks) == 0 {
		return nil
	}
	chunk := p.chunks[len(p.chunks)-1]
	at := min(len(chunk)+headerSize, cap(chunk))
	return chunk[at:at]
}

func (p *pile) add(record []byte, keySize uint32, position uint64) {
	last, size := len(p.chunks)-1, headerSize+len(record)
	if last < 0 || cap(p.chunks[last])-len(p.chunks[last]) < size {
		room := max(int(min(p.bytes/2, chunkBytes)), size, 1<<10)
		p.chunks, p.bytes, last = append(p.chunks, slab.Make[byte](room)[:0]), p.bytes+int64(room), last+1
	}
	at := len(p.chunks[last])
	p.chunks[last] = p.chunks[last][:at+size]
	to := p.chunks[last][at:]
	binary.LittleEndian.PutUint64(to, position)
	binary.LittleEndian.PutUint64(to[8:], uint64(keySize)<<32|uint64(len(record)))
	if &to[headerSize] != &record[0] {
		copy(to[headerSize:], record)
	}
	p.count++
	if p.next -= size + 2*entrySize; p.next < 0 {
		p.samples, p.next = append(p.samples, place{uint32(last), uint32(at + headerSize)}), rand.IntN(2*p.gap+1)
	}
}

func (p *pile) clear() { *p = pile{gap: p.gap} }

// size includes the two entries for each record that sorting takes.
func (p *pile) size() int64 { return p.bytes + 2*entrySize*int64(p.count) }

// load makes e stand for the record at a place in a pile's chunks.
func (e *entry) load(chunks [][]byte, at place) {
	header := chunks[at.chunk][at.at-headerSize:]
	sizes := binary.LittleEndian.Uint64(header[8:])
	e.words[positionWord], e.place, e.keySize, e.size = binary.LittleEndian.Uint64(header), at, uint32(sizes>>32), uint32(sizes)
	e.setPrefix(header[headerSize:][:e.keySize])
}

// places numbers p's records in order. It ends early if the pacer does.
func (p *pile) places(pace *pacer) iter.Seq2[int, place] {
	return func(yield func(int, place) bool) {
		i := 0
		for c, chunk := range p.chunks {
			for at := 0; at < len(chunk); i++ {
				if !pace.goesOn(1) || !yield(i, place{uint32(c), uint32(at + headerSize)}) {
					return
				}
				at += headerSize + int(binary.LittleEndian.Uint32(chunk[at+8:]))
			}
		}
	}
}

// sorted returns all of p in order.
func (p *pile) sorted(ctx context.Context) (rows, error) {
	s := sorting{pacer: pacer{ctx: ctx}, rows: rows{entries: slab.Make[entry](p.count), chunks: p.chunks}}
	for i, at := range p.places(&s.pacer) {
		s.entries[i].load(p.chunks, at)
	}
	err := s.sort()
	return s.rows, err
}
