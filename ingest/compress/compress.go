// Package compress undoes the compression of a load's body.
package compress

import (
	"bufio"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"
)

// Codec is a kind of compression.
type Codec uint8

// The codecs.
const (
	None Codec = iota
	Gzip
	Zstd
	Bzip2
	Deflate // with zlib's wrapper or without
	LZ4
	LZ4Block // Hadoop's
	Snappy   // framed, or one bare block
	SnappyBlock
)

// names has the spellings of each codec, the usual one first.
var names = [...][]string{
	None: {"plain", "identity", "none", ""}, Gzip: {"gz", "gzip", "x-gzip"}, Zstd: {"zstd", "zst"}, Bzip2: {"bz2", "bzip2", "x-bzip2"},
	Deflate: {"deflate", "zlib"}, LZ4: {"lz4", "lz4frame", "lz4_frame"}, LZ4Block: {"lz4_block", "lz4block"},
	Snappy: {"snappy", "snappy_framed", "x-snappy-framed"}, SnappyBlock: {"snappy_block", "snappyblock"},
}

func (c Codec) String() string { return names[c][0] }

// Named returns the codec of a name in any case.
func Named(name string) (_ Codec, ok bool) {
	for c := range names {
		for _, spelling := range names[c] {
			if strings.EqualFold(name, spelling) {
				return Codec(c), true
			}
		}
	}
	return None, false
}

// A body may expand to FreeBytes plus MaxRatio times its size.
const (
	FreeBytes = 256 << 20
	MaxRatio  = 500
)

// maxWindow bounds what one frame or block makes a reader hold.
const maxWindow = 128 << 20

var errTooBig = fmt.Errorf("the body expands past the limit of %d MiB plus %d times its size; send it uncompressed", FreeBytes>>20, MaxRatio)

// source remembers what a library may hide: how much was read, and how that ended.
type source struct {
	io.Reader
	bytes int64
	err   error
}

func (s *source) Read(p []byte) (n int, _ error) {
	if s.err == nil {
		n, s.err = s.Reader.Read(p)
	}
	s.bytes += int64(n)
	return n, s.err
}

type reader struct {
	codec    Codec
	source   source
	in       *bufio.Reader
	stream   io.Reader // nil between streams
	expanded int64
	err      error
}

// NewReader returns the content of body, which is any number of streams, or none.
// It ends with io.EOF only if the last is whole.
func NewReader(c Codec, body io.Reader) io.Reader {
	if c == None {
		return body
	}
	r := &reader{codec: c, source: source{Reader: body}}
	r.in = bufio.NewReaderSize(&r.source, 32<<10)
	return r
}

func (r *reader) Read(p []byte) (n int, _ error) {
	for n == 0 && len(p) > 0 && r.err == nil {
		n, r.err = r.read(p)
	}
	return n, r.err
}

//nolint:errorlint // a failure that wraps io.EOF is not the end
func (r *reader) read(p []byte) (n int, err error) {
	if r.stream == nil {
		if _, err := r.in.Peek(1); err != nil {
			return 0, err
		}
		r.stream, err = r.open()
	} else if n, err = r.stream.Read(p); err == io.EOF {
		r.stream, err = nil, nil
	}
	switch r.expanded += int64(n); {
	case r.expanded > FreeBytes+MaxRatio*r.source.bytes:
		return 0, errTooBig
	case err == nil:
		return n, nil
	case r.source.err != nil && r.source.err != io.EOF:
		return n, r.source.err
	case errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF):
		return n, fmt.Errorf("the %s data is cut short, or is not %[1]s", r.codec)
	}
	return n, fmt.Errorf("the body is not valid %s data: %w", r.codec, err)
}

func (r *reader) open() (io.Reader, error) {
	switch head, _ := r.in.Peek(len(snappyMagic)); r.codec {
	case Gzip:
		return gzip.NewReader(r.in)
	case Zstd:
		// With no concurrency it starts no goroutine, and needs no Close.
		return zstd.NewReader(r.in, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow))
	case Bzip2:
		return bzip2.NewReader(r.in), nil
	case Deflate:
		if len(head) >= 2 && head[0]&0x8f == 8 && (uint(head[0])<<8|uint(head[1]))%31 == 0 {
			return zlib.NewReader(r.in)
		}
		return flate.NewReader(r.in), nil
	case LZ4:
		return lz4.NewReader(&lz4Input{in: r.in, last: 1<<64 - 1}), nil
	case LZ4Block:
		return &hadoop{in: r.in, decode: lz4.UncompressBlock}, nil
	default:
		switch {
		case string(head) == snappyMagic:
			return s2.NewReader(r.in, s2.ReaderMaxBlockSize(64<<10)), nil
		case r.codec == Snappy:
			return bareSnappy(r.in)
		}
		return &hadoop{in: r.in, decode: snappyBlock}, nil
	}
}
