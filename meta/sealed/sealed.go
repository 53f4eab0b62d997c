// Package sealed is the envelope of the metadata in the store: a format byte,
// then one zstd frame with its checksum.
package sealed

import (
	"errors"
	"fmt"

	"github.com/klauspost/compress/zstd"
)

// They fail only for a bad option.
var (
	encoder, _ = zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderCRC(true), zstd.WithEncoderConcurrency(2),
		zstd.WithWindowSize(1<<20), zstd.WithZeroFrames(true))
	decoder, _ = zstd.NewReader(nil, zstd.WithDecoderConcurrency(2))
)

// Append appends the sealed form of data to b.
func Append(b []byte, format byte, data []byte) []byte {
	return encoder.EncodeAll(data, append(b, format))
}

// Open is the inverse of Append.
func Open(format byte, b []byte) ([]byte, error) {
	if len(b) < 2 {
		return nil, errors.New("it is damaged: too short")
	}
	if b[0] != format {
		return nil, fmt.Errorf("it has format %d, and this version of Cistern reads only %d", b[0], format)
	}
	data, err := decoder.DecodeAll(b[1:], nil)
	if err != nil {
		return nil, fmt.Errorf("it is damaged: %w", err)
	}
	return data, nil
}
