package rpc

import (
	"context"

	"google.golang.org/grpc"
	"google.golang.org/grpc/encoding"
	"google.golang.org/grpc/encoding/proto"
	"google.golang.org/grpc/mem"

	"github.com/cistern-db/cistern/be/api"
)

// bare is a message that is only its bytes. Once a Part is accepted, all of its messages are:
// Flight's envelope would cost a copy at each end.
type bare []byte

// codec passes bare messages as they are, and leaves Flight's to protobuf.
type codec struct{ encoding.CodecV2 }

func newCodec() codec { return codec{encoding.GetCodecV2(proto.Name)} }

func (c codec) Marshal(v any) (mem.BufferSlice, error) {
	if b, ok := v.(bare); ok {
		return mem.BufferSlice{mem.SliceBuffer(b)}, nil
	}
	return c.CodecV2.Marshal(v)
}

func (c codec) Unmarshal(data mem.BufferSlice, v any) error {
	if b, ok := v.(*bare); ok {
		*b = data.Materialize()
		return nil
	}
	return c.CodecV2.Unmarshal(data, v)
}

func (c *client) Part(ctx context.Context, req *api.PartRequest, link api.Link) error {
	call, err := c.begin(ctx, &request{Part: req})
	if err != nil {
		return err
	}
	defer call.end()
	sending, stop := context.WithCancel(ctx)
	defer stop()
	go func() {
		for { // if it cannot send, RecvMsg tells why
			if frame, err := link.Receive(sending); err != nil || call.stream.SendMsg(bare(frame)) != nil {
				return
			}
		}
	}()
	for {
		var frame bare
		if err := call.stream.RecvMsg(&frame); err != nil {
			return call.broken(err)
		}
		if err := link.Send(frame); err != nil {
			return err
		}
	}
}

// caller is an api.Link whose calls end when the handler of its stream returns.
type caller struct{ stream grpc.ServerStream }

func (c caller) Receive(context.Context) ([]byte, error) {
	var frame bare
	err := c.stream.RecvMsg(&frame)
	return frame, err
}

func (c caller) Send(frame []byte) error { return c.stream.SendMsg(bare(frame)) }
