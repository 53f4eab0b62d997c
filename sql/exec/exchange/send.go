package exchange

import (
	"context"
	"encoding/binary"
	"slices"

	"github.com/cistern-db/cistern/sql/exec/rowset"
	"github.com/cistern-db/cistern/sql/exec/scatter"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/vector"
)

// A message of rows is the place of their morsel, which only an ordered exchange sets, and then blocks.
const (
	placeBytes   = 8
	messageBytes = 128 << 10
	// aheadBytes is how long an ordered message may grow before its worker waits for its turn.
	aheadBytes = 8 * messageBytes
)

// Sender is one worker's way into an Exchange.
type Sender struct {
	*Exchange
	// keep takes the rows that stay on this node, unless they are ordered.
	keep func(*vector.Batch) error

	routes   []route // one for each node in a shuffle, and otherwise one for all
	program  *expr.Program
	keys     []int
	splitter scatter.Splitter
	encoder  spill.Encoder
	live     []int32
	held     *memory.Hold
}

// A route gathers rows into full batches, and those into messages.
type route struct {
	to      []int // nil if the rows stay here
	stage   rowset.Stage
	message []byte
}

// Sender returns a new Sender. Call it one at a time, after Agree.
func (x *Exchange) Sender(keep func(*vector.Batch) error) *Sender {
	s := &Sender{Exchange: x, keep: keep, encoder: spill.Encoder{Dictionaries: true}, held: x.hold()}
	add := func(to ...int) {
		s.routes = append(s.routes, route{to, rowset.NewStage(x.columns, messageBytes), make([]byte, placeBytes)})
	}
	switch n := x.node; {
	case n.Kind == plan.Shuffle:
		s.program, s.splitter = expr.Compile(n.Keys, n.Output()), scatter.Splitter{Ways: len(x.wanted), Salt: 1}
		for i := range n.Keys {
			s.keys = append(s.keys, i)
		}
		for node := range x.wanted {
			add(node)
		}
		s.routes[x.self].to = nil
	case n.Ordered:
		add(x.nodes(x.receives)...)
	case len(x.others(x.wants)) > 0:
		add(x.others(x.wants)...)
	}
	return s
}

// Add takes the live rows of b. In an ordered exchange it sends nothing: see Flush.
func (s *Sender) Add(ctx context.Context, b *vector.Batch) error {
	if s.node.Kind == plan.Shuffle {
		return s.shuffle(ctx, b)
	}
	if len(s.routes) > 0 {
		rows := vector.Ascending(b.Len)
		if b.Live != nil {
			rows = b.Live.List(&s.live, b.Len)
		}
		if err := s.addTo(ctx, &s.routes[0], b, rows); err != nil {
			return err
		}
	}
	if s.node.Ordered || !s.wants(s.self) {
		return nil
	}
	return s.keep(b)
}

func (s *Sender) shuffle(ctx context.Context, b *vector.Batch) error {
	keys, err := s.program.Run(b)
	if err != nil {
		return err
	}
	for node, rows := range s.splitter.Split(keys, s.keys) {
		if len(rows) == 0 || !s.wants(node) {
			continue
		}
		if err := s.addTo(ctx, &s.routes[node], b, rows); err != nil {
			return err
		}
	}
	return nil
}

func (s *Sender) addTo(ctx context.Context, r *route, b *vector.Batch, rows []int32) error {
	whole := len(rows) == b.Len && 2*b.Len > s.BatchRows
	if whole || !r.stage.Takes(b, len(rows), s.BatchRows) {
		if err := s.unstage(ctx, r); err != nil {
			return err
		}
	}
	if whole {
		return s.put(ctx, r, b)
	}
	r.stage.Add(b, rows)
	return nil
}

func (s *Sender) unstage(ctx context.Context, r *route) error {
	if b := r.stage.Drain(); b.Len > 0 {
		return s.put(ctx, r, b)
	}
	return nil
}

func (s *Sender) put(ctx context.Context, r *route, b *vector.Batch) error {
	if r.to == nil {
		return s.keep(b)
	}
	room := cap(r.message)
	if len(r.message) > placeBytes && room < messageBytes { // a second block, so likely many
		r.message = slices.Grow(r.message, messageBytes+room)
	}
	if r.message = s.encoder.Append(r.message, b); cap(r.message) > room {
		// The stage is about as large as a message.
		if err := s.held.Need(s.held.Bytes() + int64(2*(cap(r.message)-room))); err != nil {
			return err
		}
	}
	if len(r.message) < messageBytes || s.node.Ordered {
		return nil
	}
	return s.post(ctx, r)
}

func (s *Sender) post(ctx context.Context, r *route) error {
	message := r.message
	r.message = r.message[:placeBytes]
	for _, to := range r.to {
		if err := s.send(ctx, to, message); err != nil {
			return err
		}
	}
	return nil
}

// Due reports whether an ordered Sender should Flush if it has the turn, and whether it should wait for that.
func (s *Sender) Due() (soon, now bool) {
	size := len(s.routes[0].message)
	return size >= messageBytes, size >= aheadBytes
}

// Flush sends what s holds, as rows of the morsel at a place. With always, it
// sends even nothing, which tells an ordered receiver how far this node has
// come, and tells this node whether it was dropped.
func (s *Sender) Flush(ctx context.Context, place uint64, always bool) error {
	for i := range s.routes {
		r := &s.routes[i]
		if err := s.unstage(ctx, r); err != nil {
			return err
		}
		if binary.LittleEndian.PutUint64(r.message, place); always || len(r.message) > placeBytes {
			if err := s.post(ctx, r); err != nil {
				return err
			}
		}
	}
	return nil
}
