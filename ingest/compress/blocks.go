package compress

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"
	"slices"

	"github.com/klauspost/compress/s2"
)

const snappyMagic = "\xff\x06\x00\x00sNaPpY"

var errBlockSize = fmt.Errorf("a block is larger than its header says, or than the limit of %d MiB", maxWindow>>20)

// hadoop reads one block of Hadoop's framing: its size, and then compressed
// parts, each after its own size, until they add up to that.
type hadoop struct {
	in     io.Reader
	decode func(src, dst []byte) (int, error)
	begun  bool
	left   []byte
}

func (h *hadoop) Read(p []byte) (int, error) {
	if !h.begun {
		h.begun = true
		if err := h.fill(); err != nil {
			return 0, fmt.Errorf("%w", err) // the end of the input is not the end of the block
		}
	}
	if len(h.left) == 0 {
		return 0, io.EOF
	}
	n := copy(p, h.left)
	h.left = h.left[n:]
	return n, nil
}

func (h *hadoop) size() (int, error) {
	var word [4]byte
	if _, err := io.ReadFull(h.in, word[:]); err != nil {
		return 0, err
	}
	if n := binary.BigEndian.Uint32(word[:]); n <= maxWindow {
		return int(n), nil
	}
	return 0, errBlockSize
}

func (h *hadoop) fill() error {
	total, err := h.size()
	var part bytes.Buffer
	for err == nil && len(h.left) < total {
		var n int
		if n, err = h.size(); err != nil {
			break
		}
		part.Reset()
		if _, err = io.CopyN(&part, h.in, int64(n)); err != nil {
			break
		}
		done := len(h.left)
		h.left = slices.Grow(h.left, total-done)
		n, err = h.decode(part.Bytes(), h.left[done:total:total])
		h.left = h.left[:done+n]
	}
	return err
}

func snappyBlock(src, dst []byte) (int, error) {
	if n, err := s2.DecodedLen(src); err == nil && n > len(dst) {
		return 0, errBlockSize
	}
	decoded, err := s2.Decode(dst, src)
	return len(decoded), err
}

// bareSnappy reads a body that is one block.
func bareSnappy(in io.Reader) (io.Reader, error) {
	block, err := io.ReadAll(io.LimitReader(in, maxWindow+1))
	if err != nil {
		return nil, err
	}
	if n, err := s2.DecodedLen(block); len(block) > maxWindow || err == nil && n > maxWindow {
		return nil, errBlockSize
	}
	decoded, err := s2.Decode(nil, block)
	return bytes.NewReader(decoded), err
}

// lz4Input fails unless it ends with a frame's end mark, or that and a checksum.
// The library takes a stream that is cut between blocks for whole.
type lz4Input struct {
	in   io.Reader
	last uint64 // eight bytes
}

func (l *lz4Input) Read(p []byte) (int, error) {
	n, err := l.in.Read(p)
	for _, c := range p[max(0, n-8):n] {
		l.last = l.last<<8 | uint64(c)
	}
	if err == io.EOF && uint32(l.last) != 0 && l.last>>32 != 0 {
		err = io.ErrUnexpectedEOF
	}
	return n, err
}
