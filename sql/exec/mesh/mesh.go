// Package mesh is what the engine needs from the network: streams of messages
// between the nodes that run one query.
package mesh

import (
	"context"
	"errors"
)

// Mesh is one node's end of a query's streams. It is safe for concurrent use,
// also on one stream. A node never sends to itself.
type Mesh interface {
	Nodes() int
	Self() int
	// Send waits while the receiver is behind on this stream. Other streams are not held up. It does not keep msg.
	Send(ctx context.Context, stream uint32, to int, msg []byte) error
	CloseSend(stream uint32, to int) error
	// Receive returns the next message of one sender, in order, or io.EOF after its CloseSend. The caller owns it.
	Receive(ctx context.Context, stream uint32, from int) ([]byte, error)
	// Drop says that no more is wanted from a stream: its senders' Send then returns ErrDropped.
	Drop(stream uint32)
}

// ErrDropped means that the receiver wants no more of a stream.
var ErrDropped = errors.New("the stream was dropped")
