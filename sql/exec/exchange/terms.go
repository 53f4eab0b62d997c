package exchange

import (
	"cmp"
	"context"
	"encoding/binary"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/sql/exec/dynamic"
	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/types"
)

// Demand is how many rows are wanted.
type Demand uint8

// The demands.
const (
	None Demand = iota
	Some        // until the receiver has enough
	All
)

// maxKeyBytes is the most keys that are merged into one filter.
const maxKeyBytes = 256 << 20

// An offer is what a receiver has of one of the node's Filters, or what they all have.
type offer struct {
	dynamic.Extent
	Missing bool
}

// Agree tells all nodes this one's demand, and returns the greatest of any. It
// also returns the filters that hold for the input, given those of this receiver.
func (x *Exchange) Agree(ctx context.Context, demand Demand, own *dynamic.Board, crew keyset.Crew) (Demand, *dynamic.Board, error) {
	if x.Receives() {
		if err := x.announce(ctx, demand, own); err != nil {
			return None, nil, err
		}
	}
	demand, totals, err := x.poll(ctx, demand, own)
	if err != nil {
		return None, nil, err
	}
	below := own.Inner()
	for i, f := range x.node.Filters {
		var union *dynamic.Filter
		if total := totals[i]; demand != None && !total.Missing && total.Bytes <= maxKeyBytes {
			if union, err = x.unite(ctx, f.Type, total.Extent, own.Get(f.ID), crew); err != nil {
				return None, nil, err
			}
		}
		below.Publish(f.ID, union)
	}
	return demand, below, nil
}

func (x *Exchange) offers(own *dynamic.Board) []offer {
	offers := make([]offer, len(x.node.Filters))
	for i, partial := range x.node.Filters {
		if f := own.Get(partial.ID); f == nil {
			offers[i].Missing = true
		} else {
			offers[i].Extent = f.Extent()
		}
	}
	return offers
}

func (x *Exchange) announce(ctx context.Context, demand Demand, own *dynamic.Board) error {
	message, err := binary.Append([]byte{byte(demand)}, binary.LittleEndian, x.offers(own))
	if err != nil {
		return err
	}
	return x.tellAll(ctx, message)
}

func (x *Exchange) tellAll(ctx context.Context, message []byte) error {
	for _, to := range x.others(func(int) bool { return true }) {
		x.sent.Add(int64(len(message)))
		if err := x.Mesh.Send(ctx, x.terms, to, message); err != nil {
			return err
		}
	}
	return nil
}

// poll learns which receivers want rows, and adds up their offers. All nodes find the same.
func (x *Exchange) poll(ctx context.Context, mine Demand, own *dynamic.Board) (most Demand, totals []offer, err error) {
	defer fair.Wait(ctx)()
	totals = make([]offer, len(x.node.Filters))
	for _, node := range x.nodes(x.receives) {
		demand, offers := mine, make([]offer, len(totals))
		if node == x.self {
			offers = x.offers(own)
		} else {
			message, err := x.Mesh.Receive(ctx, x.terms, node)
			if err != nil {
				return None, nil, err
			}
			demand = Demand(message[0])
			if _, err := binary.Decode(message[1:], binary.LittleEndian, offers); err != nil {
				return None, nil, err
			}
		}
		if demand == None {
			continue
		}
		x.wanted[node].Store(true)
		most = max(most, demand)
		for i, o := range offers {
			totals[i] = offer{totals[i].Plus(o.Extent), totals[i].Missing || o.Missing}
		}
	}
	return most, totals, nil
}

// unite trades the keys of one filter with the other nodes. The result is nil if memory is refused.
func (x *Exchange) unite(ctx context.Context, t types.Type, all dynamic.Extent, own *dynamic.Filter, crew keyset.Crew) (*dynamic.Filter, error) {
	peers, hold := x.others(x.wants), x.Memory.Hold()
	defer hold.Release()
	var union *dynamic.Union
	if len(peers) > 0 && hold.Try(2*all.Bytes) {
		union = dynamic.NewUnion(t, all)
	}
	var mu sync.Mutex
	add := func(piece []byte) error {
		if err := fair.Pause(ctx); err != nil || union == nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		return union.Add(piece)
	}
	g, trading := errgroup.WithContext(ctx)
	start := func(work func() error) { g.Go(func() error { return x.Guard(work) }) }
	for _, from := range peers {
		start(func() error { return x.receiveKeys(trading, from, add) })
	}
	if x.wants(x.self) {
		start(func() error { return x.sendKeys(trading, own, all, add) })
	}
	switch err := g.Wait(); {
	case err != nil:
		return nil, err
	case len(peers) == 0:
		return own, nil
	case union == nil:
		return nil, nil
	default:
		return union.Filter(ctx, crew, x.hold())
	}
}

// sendKeys ends with an empty message.
func (x *Exchange) sendKeys(ctx context.Context, f *dynamic.Filter, all dynamic.Extent, add func([]byte) error) error {
	if err := f.Pieces(all, func(piece []byte) error { return cmp.Or(x.tellAll(ctx, piece), add(piece)) }); err != nil {
		return err
	}
	return x.tellAll(ctx, nil)
}

func (x *Exchange) receiveKeys(ctx context.Context, from int, add func([]byte) error) error {
	for {
		piece, err := x.Mesh.Receive(ctx, x.terms, from)
		if err != nil || len(piece) == 0 {
			return err
		}
		if err := add(piece); err != nil {
			return err
		}
	}
}
