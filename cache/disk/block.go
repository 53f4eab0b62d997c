package disk

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strings"
	"sync"

	"github.com/zeebo/xxh3"
)

// A block is an aligned range of an object, kept in one file:
//
//	the bytes | a little-endian uint64 checksum of each page | format
//
// A checksum covers the page's object and position too, so that bytes which are
// intact but in the wrong place fail it. That makes a torn file just another
// damaged one, and no write needs a sync or a rename.
const (
	blockSize = 1 << 20
	pageSize  = 16 << 10 // the least that a hit reads
	format    = "CISTBLK1"
	maxTail   = blockSize/pageSize*8 + len(format)
)

// BlockSize is the unit in which objects are fetched and cached.
const BlockSize = blockSize

var errDamaged = errors.New("damaged cache file")

// key identifies a block.
type key struct {
	object xxh3.Uint128
	index  int64
}

const fileNameFormat = "%016x%016x-%x.block"

func (k key) fileName() string { return fmt.Sprintf(fileNameFormat, k.object.Hi, k.object.Lo, k.index) }

// parseFileName accepts exactly what fileName returns. Any other file is not ours.
func parseFileName(name string) (k key, ok bool) {
	_, err := fmt.Sscanf(name, fileNameFormat, &k.object.Hi, &k.object.Lo, &k.index)
	return k, err == nil && k.fileName() == name
}

// object is an Object with its hash.
type object struct {
	Object
	hash xxh3.Uint128
}

// identify begins the hash with that of the object's folder, so that Evict needs no names.
func identify(o Object) object {
	hash := xxh3.HashString128Seed(o.Name, uint64(o.Size))
	hash.Hi = folderHash(o.Name[:max(0, strings.LastIndexByte(o.Name, '/'))])<<32 | hash.Hi>>32
	return object{o, hash}
}

func folderHash(folder string) uint64 { return xxh3.HashString(folder) >> 32 }

func (k key) folder() uint64 { return k.object.Hi >> 32 }

func (k key) isIn(folder string) bool { return k.folder() == folderHash(folder) }

func (o object) key(index int64) key { return key{o.hash, index} }

// blockLen is blockSize for all but the last block.
func (o object) blockLen(index int64) int { return int(min(blockSize, o.Size-index*blockSize)) }

func (k key) checksum(page int, data []byte) uint64 {
	return xxh3.Hash(data) + k.object.Lo + uint64(k.index)*(blockSize/pageSize) + uint64(page)
}

func tailLen(blockLen int) int { return (blockLen+pageSize-1)/pageSize*8 + len(format) }

func writeBlock(w io.Writer, k key, data []byte) error {
	tail := make([]byte, 0, maxTail)
	for at := 0; at < len(data); at += pageSize {
		tail = binary.LittleEndian.AppendUint64(tail, k.checksum(at/pageSize, data[at:min(at+pageSize, len(data))]))
	}
	if _, err := w.Write(data); err != nil {
		return err
	}
	_, err := w.Write(append(tail, format...))
	return err
}

type scratch struct {
	tail [maxTail]byte
	page [pageSize]byte
}

var scratchPool = sync.Pool{New: func() any { return new(scratch) }}

// readBlock fills p from offset off of a block of blockLen bytes. Whole pages
// go straight into p; only a partly wanted page at either end is copied.
func readBlock(r io.ReaderAt, k key, blockLen int, p []byte, off int) error {
	s := scratchPool.Get().(*scratch)
	defer scratchPool.Put(s)
	tail := s.tail[:tailLen(blockLen)]
	if _, err := r.ReadAt(tail, int64(blockLen)); err != nil {
		return err
	}
	if string(tail[len(tail)-len(format):]) != format {
		return errDamaged
	}
	readPages := func(dst []byte, start int) error {
		if _, err := r.ReadAt(dst, int64(start)); err != nil {
			return err
		}
		for at := 0; at < len(dst); at += pageSize {
			page := (start + at) / pageSize
			if k.checksum(page, dst[at:min(at+pageSize, len(dst))]) != binary.LittleEndian.Uint64(tail[page*8:]) {
				return errDamaged
			}
		}
		return nil
	}
	for len(p) > 0 {
		var err error
		skip, n := off%pageSize, len(p)/pageSize*pageSize
		if skip == 0 && n > 0 {
			err = readPages(p[:n], off)
		} else {
			page := s.page[:min(pageSize, blockLen-(off-skip))]
			err = readPages(page, off-skip)
			n = copy(p, page[skip:])
		}
		if err != nil {
			return err
		}
		p, off = p[n:], off+n
	}
	return nil
}
