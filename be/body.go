package be

import (
	"context"
	"errors"
	"fmt"
	"io"
)

// smallLoad is how much of its body a load may read before it must be
// admitted, so that small and slow loads never wait behind big ones.
const smallLoad = 4 << 20

// loadBody asks for admission once a body proves big, and never recovers from
// an error.
type loadBody struct {
	source *sender
	places *places // nil once asked
	read   int64
	err    error
}

// newLoadBody returns a body that keeps its place until ctx ends.
func newLoadBody(ctx context.Context, source io.Reader, p *places) *loadBody {
	return &loadBody{source: newSender(ctx, source), places: p}
}

// Admit implements ingest.Admitter.
func (b *loadBody) Admit() error {
	if b.places == nil {
		return nil
	}
	err := b.source.admit(b.places)
	if b.places = nil; err != nil {
		b.err = err
	}
	return err
}

func (b *loadBody) Read(p []byte) (int, error) {
	if b.err != nil || b.read > smallLoad && b.Admit() != nil {
		return 0, b.err
	}
	n, err := b.source.Read(p)
	b.read += int64(n)
	if errors.Is(err, io.ErrUnexpectedEOF) {
		// To a caller of io.ReadFull this very value means a short last block.
		err = fmt.Errorf("the body was cut short: %w", err)
	}
	b.err = err
	return n, err
}

// finish fails unless the body was whole, whatever its parser made of it.
func (b *loadBody) finish() error {
	_, err := io.Copy(io.Discard, b)
	return err
}
