package be

import (
	"context"
	"errors"
	"fmt"
	"io"
)

const (
	// smallLoad is how much of its body a load may read before it must be
	// admitted, so that small and slow loads never wait behind big ones.
	smallLoad = 4 << 20
	// bigLoadMemory is what is set aside for each load that has been admitted.
	bigLoadMemory = 512 << 20
)

// admit waits until there is memory for one more big load, and holds it until
// ctx ends.
func (n *Node) admit(ctx context.Context) error {
	if err := n.bigLoads.Acquire(ctx, 1); err != nil {
		return fmt.Errorf("waiting for other loads to free memory: %w", err)
	}
	context.AfterFunc(ctx, func() { n.bigLoads.Release(1) })
	return nil
}

// loadBody asks for admission once a body proves big, and never recovers from
// an error.
type loadBody struct {
	source io.Reader
	admit  func() error // nil once called
	read   int64
	err    error
}

func (b *loadBody) Read(p []byte) (int, error) {
	if b.err == nil && b.admit != nil && b.read > smallLoad {
		b.err, b.admit = b.admit(), nil
	}
	if b.err != nil {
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
