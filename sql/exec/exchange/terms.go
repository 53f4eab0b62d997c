package exchange

import (
	"context"
	"encoding/binary"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/sql/exec/dynamic"
	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/exec/keyset"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Demand is how many rows are wanted.
type Demand uint8

// The demands.
const (
	None Demand = iota
	Some        // until the receiver has enough
	All
)

const (
	// maxKeyBytes is the most keys that are merged into one filter.
	maxKeyBytes = 256 << 20
	// messageKeys is how many of them go in a message.
	messageKeys = 32 << 10
)

// An offer is what a receiver has of one of the node's Filters, or what they all have.
type offer struct {
	Keys, Bytes    int64
	Nulls, Missing bool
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
			if union, err = x.unite(ctx, f, total, own.Get(f.ID), crew); err != nil {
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
			keys, nulls := f.Keys()
			offers[i] = offer{Keys: int64(keys.Len), Bytes: int64(keys.PlainSize(0, keys.Len)), Nulls: nulls}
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
			t := totals[i]
			totals[i] = offer{t.Keys + o.Keys, t.Bytes + o.Bytes, t.Nulls || o.Nulls, t.Missing || o.Missing}
		}
	}
	return most, totals, nil
}

// unite trades the keys of one filter with the other nodes. The result is nil if memory is refused.
func (x *Exchange) unite(ctx context.Context, f plan.PartialFilter, total offer, own *dynamic.Filter, crew keyset.Crew) (*dynamic.Filter, error) {
	peers, hold := x.others(x.wants), x.Memory.Hold()
	defer hold.Release()
	var union *dynamic.Union
	if len(peers) > 0 && hold.Try(2*total.Bytes) {
		union = dynamic.NewUnion(f.Type, int(total.Keys), total.Nulls)
	}
	var mu sync.Mutex
	add := func(b *vector.Batch) error {
		mu.Lock()
		defer mu.Unlock()
		if union != nil {
			union.Add(b.Columns[0])
		}
		return nil
	}
	g, trading := errgroup.WithContext(ctx)
	start := func(work func() error) { g.Go(func() error { return x.Guard(work) }) }
	for _, from := range peers {
		start(func() error { return x.receiveKeys(trading, from, f.Type, add) })
	}
	if x.wants(x.self) {
		start(func() error { return x.sendKeys(trading, own, add) })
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
func (x *Exchange) sendKeys(ctx context.Context, f *dynamic.Filter, add func(*vector.Batch) error) error {
	keys, _ := f.Keys()
	var window vector.Window
	var encoder spill.Encoder
	var message []byte
	for from := 0; from < keys.Len; from += messageKeys {
		some := window.Of(keys, from, min(from+messageKeys, keys.Len))
		b := &vector.Batch{Columns: []*vector.Vector{some}, Len: some.Len}
		message = encoder.Append(message[:0], b)
		if err := x.tellAll(ctx, message); err != nil {
			return err
		}
		if err := add(b); err != nil {
			return err
		}
		if err := fair.Pause(ctx); err != nil {
			return err
		}
	}
	return x.tellAll(ctx, nil)
}

func (x *Exchange) receiveKeys(ctx context.Context, from int, t types.Type, add func(*vector.Batch) error) error {
	decoder := spill.NewDecoder([]types.Type{t})
	for {
		message, err := x.Mesh.Receive(ctx, x.terms, from)
		if err != nil || len(message) == 0 {
			return err
		}
		if err := decoder.Each(message, add); err != nil {
			return err
		}
	}
}
