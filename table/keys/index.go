package keys

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"math/bits"
	"slices"
)

// An index is a hash table of a segment's rows, cut into pages that are read and cached
// one by one. It serves as the segment's filter too: for a key that is absent it offers
// a row about once in 10,000 times. Its shape follows from the number of rows.
//
//	head: a version byte, where each page ends (4 bytes), a CRC-32
//	page: where each bucket starts, and the last ends (4 bytes); for each entry a
//	      tag (2 bytes); for each entry its row (3 bytes); a CRC-32
//
// The top bits of a hash choose the page, the next the bucket, and the lowest are
// the tag. Numbers are little-endian.
const (
	indexFormat = 1
	// MaxRows is the most rows of an index, and RowBytes about what it takes for each.
	MaxRows  = 1 << 24
	RowBytes = 6

	bucketRowBits  = 3 // a bucket has 4 to 8 rows
	pageBucketBits = 13
	crcBytes       = 4
)

// Shape is the layout of the index of so many rows.
type Shape struct{ pageBits, bucketBits int }

// ShapeOf returns the shape for a number of rows.
func ShapeOf(rows int64) Shape {
	all := bits.Len64(uint64(rows) >> bucketRowBits)
	return Shape{pageBits: max(all-pageBucketBits, 0), bucketBits: min(all, pageBucketBits)}
}

// Pages returns the number of pages.
func (s Shape) Pages() int { return 1 << s.pageBits }

// PageOf returns the page of a hash.
func (s Shape) PageOf(hash uint64) int { return int(hash >> (64 - s.pageBits)) }

// HeadSize returns the bytes before the first page.
func (s Shape) HeadSize() int64 { return int64(1 + 4*s.Pages() + crcBytes) }

func (s Shape) bucketOf(hash uint64) uint64 { return hash << s.pageBits >> (64 - s.bucketBits) }

func (s Shape) directorySize() int { return 4<<s.bucketBits + 4 }

// AppendIndex appends the index of the rows that have these hashes, at most MaxRows.
func AppendIndex(dst []byte, hashes []uint64) []byte {
	s := ShapeOf(int64(len(hashes)))
	shift := 64 - s.pageBits - s.bucketBits
	next := make([]uint32, 1<<(s.pageBits+s.bucketBits)) // first the size of each bucket, then its next entry
	for _, h := range hashes {
		next[h>>shift]++
	}
	start, size := len(dst), int(s.HeadSize())+s.Pages()*(s.directorySize()+crcBytes)+5*len(hashes)
	dst = slices.Grow(dst, size)[:start+size]
	index, pages := dst[start:], make([]Page, s.Pages())
	index[0] = indexFormat
	at := int(s.HeadSize())
	for p := range pages {
		entries := uint32(0)
		buckets := next[p<<s.bucketBits:][:1<<s.bucketBits]
		for b, n := range buckets {
			binary.LittleEndian.PutUint32(index[at+4*b:], entries)
			buckets[b], entries = entries, entries+n
		}
		binary.LittleEndian.PutUint32(index[at+4*len(buckets):], entries)
		end := at + s.directorySize() + 5*int(entries) + crcBytes
		pages[p], at = s.page(index[at:end]), end
		binary.LittleEndian.PutUint32(index[1+4*p:], uint32(end))
	}
	for row, h := range hashes {
		p, entry := &pages[s.PageOf(h)], next[h>>shift]
		next[h>>shift]++
		binary.LittleEndian.PutUint16(p.tags[2*entry:], uint16(h))
		binary.LittleEndian.PutUint16(p.rows[3*entry:], uint16(row))
		p.rows[3*entry+2] = byte(row >> 16)
	}
	at = 0
	for _, end := range append(Head{uint32(s.HeadSize())}, s.ends(index)...) {
		binary.LittleEndian.PutUint32(index[end-crcBytes:], crc32.ChecksumIEEE(index[at:end-crcBytes]))
		at = int(end)
	}
	return dst
}

// Head is where each page of an index starts, and where the last one ends.
type Head []uint32

func (s Shape) ends(head []byte) []uint32 {
	ends := make([]uint32, s.Pages())
	for p := range ends {
		ends[p] = binary.LittleEndian.Uint32(head[1+4*p:])
	}
	return ends
}

var errDamaged = errors.New("its index of keys fails a checksum")

func intact(data []byte) bool {
	end := len(data) - crcBytes
	return crc32.ChecksumIEEE(data[:end]) == binary.LittleEndian.Uint32(data[end:])
}

// ParseHead reads the first HeadSize bytes of an index.
func (s Shape) ParseHead(data []byte) (Head, error) {
	if !intact(data) {
		return nil, errDamaged
	}
	if data[0] != indexFormat {
		return nil, fmt.Errorf("its index of keys has format %d, and this version of Cistern reads only %d", data[0], indexFormat)
	}
	return append(Head{uint32(s.HeadSize())}, s.ends(data)...), nil
}

// Page is one page of an index.
type Page struct {
	shape              Shape
	starts, tags, rows []byte
}

// ParsePage checks a page, and keeps its bytes.
func (s Shape) ParsePage(data []byte) (*Page, error) {
	if !intact(data) {
		return nil, errDamaged
	}
	return new(s.page(data)), nil
}

func (s Shape) page(data []byte) Page {
	directory := s.directorySize()
	entries := (len(data) - directory - crcBytes) / 5
	return Page{shape: s, starts: data[:directory], tags: data[directory:][:2*entries], rows: data[directory+2*entries:]}
}

// Index returns the pages for the rows that have these hashes.
func Index(hashes []uint64) []*Page {
	s, index := ShapeOf(int64(len(hashes))), AppendIndex(nil, hashes)
	pages, at := make([]*Page, s.Pages()), uint32(s.HeadSize())
	for p, end := range s.ends(index) {
		pages[p], at = new(s.page(index[at:end])), end
	}
	return pages
}

// Match pairs a row of a segment with one of the keys that were looked for.
// Sorted as numbers, matches are in the order of their rows.
type Match uint64

// Row returns the segment's row.
func (m Match) Row() uint32 { return uint32(m >> 32) }

// Key returns the key's place.
func (m Match) Key() int32 { return int32(m) }

// Probe appends the rows that may have the keys with these hashes. Of pages, which
// has a place for every page, those that no hash leads to may be nil.
func Probe(dst []Match, s Shape, pages []*Page, hashes []uint64) []Match {
	// Nearly every read misses the processor's caches. Loops with no branch on what they read let the misses overlap.
	var spans, alike [probeBatch]uint64
	for first := 0; first < len(hashes); first += probeBatch {
		batch := hashes[first:min(first+probeBatch, len(hashes))]
		for i, h := range batch {
			spans[i] = binary.LittleEndian.Uint64(pages[s.PageOf(h)].starts[4*s.bucketOf(h):])
		}
		for i, h := range batch {
			alike[i] = pages[s.PageOf(h)].compareTags(uint32(spans[i]), uint16(h))
		}
		for i, h := range batch {
			from, to := uint32(spans[i]), uint32(spans[i]>>32)
			if alike[i] == 0 && to-from <= tagsAtOnce {
				continue
			}
			p := pages[s.PageOf(h)]
			for entry := from; entry < to; entry++ {
				if binary.LittleEndian.Uint16(p.tags[2*entry:]) == uint16(h) {
					dst = append(dst, Match(binary.LittleEndian.Uint32(p.rows[3*entry:])&(MaxRows-1))<<32|Match(first+i))
				}
			}
		}
	}
	return dst
}

const (
	probeBatch = 64
	tagsAtOnce = 8
)

// compareTags returns 0 only if tag is not among tagsAtOnce entries, starting at from.
func (p *Page) compareTags(from uint32, tag uint16) uint64 {
	const ones, highs = 0x0001000100010001, 0x8000800080008000
	tags := p.tags[2*from : cap(p.tags)]
	if len(tags) < 2*tagsAtOnce {
		return 1
	}
	want := uint64(tag) * ones
	a, b := binary.LittleEndian.Uint64(tags)^want, binary.LittleEndian.Uint64(tags[8:])^want
	return ((a-ones)&^a | (b-ones)&^b) & highs
}
