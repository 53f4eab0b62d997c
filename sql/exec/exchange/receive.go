package exchange

import (
	"context"
	"encoding/binary"
	"errors"
	"io"
	"slices"
	"sync"

	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/vector"
)

// Inbox is the messages of all senders, as one stream. It is not safe for concurrent use.
type Inbox struct {
	*Exchange
	ctx     context.Context
	senders []head
	arrived chan arrival // if the senders are read side by side
}

// A head is a sender's next message, or nil if that is still to be read.
type head struct {
	from    int
	message []byte
}

type arrival struct {
	message []byte
	err     error
}

// Inbox returns what comes to this node, less the rows that its Senders keep,
// until ctx ends or the Exchange is dropped. Call stop when it has been read.
func (x *Exchange) Inbox(ctx context.Context) (in *Inbox, stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	in = &Inbox{Exchange: x, ctx: ctx}
	for _, from := range x.nodes(x.sends) {
		if from != x.self || x.node.Ordered {
			in.senders = append(in.senders, head{from: from})
		}
	}
	var running sync.WaitGroup
	running.Go(func() {
		select {
		case <-x.dropped:
			cancel()
		case <-ctx.Done():
		}
	})
	if !x.node.Ordered && len(in.senders) > 1 {
		in.arrived = make(chan arrival)
		for _, sender := range in.senders {
			running.Go(func() { in.pump(sender.from) })
		}
	}
	return in, func() {
		cancel()
		running.Wait()
	}
}

func (in *Inbox) pump(from int) {
	for err := error(nil); err == nil; {
		var message []byte
		message, err = in.receive(in.ctx, from)
		select {
		case in.arrived <- arrival{message, err}:
		case <-in.ctx.Done():
			return
		}
	}
}

// Next returns a message that has rows, or nil after the last.
func (in *Inbox) Next() ([]byte, error) {
	next := in.earliest
	if in.arrived != nil {
		next = in.first
	}
	for len(in.senders) > 0 {
		switch message, err := next(); {
		case !in.wants(in.self):
			return nil, nil
		case err != nil || len(message) > placeBytes:
			return message, err
		}
	}
	return nil, nil
}

// first returns whatever comes first, which may be a sender's end.
func (in *Inbox) first() ([]byte, error) {
	select {
	case a := <-in.arrived:
		if errors.Is(a.err, io.EOF) {
			in.senders = in.senders[1:] // only their number matters
			return nil, nil
		}
		return a.message, a.err
	case <-in.ctx.Done():
		return nil, context.Cause(in.ctx)
	}
}

// earliest merges the senders by place. It returns nothing at a sender's end.
func (in *Inbox) earliest() (message []byte, err error) {
	best := &in.senders[0]
	for i := range in.senders {
		h := &in.senders[i]
		if h.message == nil {
			if h.message, err = in.receive(in.ctx, h.from); errors.Is(err, io.EOF) {
				in.senders = slices.Delete(in.senders, i, i+1)
				return nil, nil
			} else if err != nil {
				return nil, err
			}
		}
		if binary.LittleEndian.Uint64(h.message) < binary.LittleEndian.Uint64(best.message) {
			best = h
		}
	}
	message, best.message = best.message, nil
	return message, nil
}

// Reader returns one worker's way to give push the batches of a message.
func (x *Exchange) Reader() func(message []byte, push func(*vector.Batch) error) error {
	decoder, hold := spill.NewDecoder(x.columns), x.Memory.Hold()
	return func(message []byte, push func(*vector.Batch) error) error {
		defer hold.Release()
		if err := hold.Need(int64(len(message))); err != nil {
			return err
		}
		return decoder.Each(message[placeBytes:], push)
	}
}
