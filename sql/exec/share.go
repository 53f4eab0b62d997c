package exec

import (
	"context"
	"errors"
	"math"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// places has the source.Share.Place of each morsel of a node's share.
type places []int64

// of puts morsels that are not a table's last.
func (p places) of(morsel int) uint64 {
	if morsel >= len(p) {
		return math.MaxInt64
	}
	return uint64(p[morsel])
}

// A share is this node's morsels of a divided scan, numbered without gaps.
type share struct {
	whole source.Scan
	mine  []int
	places
}

func shareOf(scan source.Scan) (*share, error) {
	divided, ok := scan.(source.Share)
	if !ok {
		return nil, errors.New("the plan divides a table that cannot be divided")
	}
	s := &share{whole: scan}
	for morsel := range scan.Morsels() {
		if divided.Mine(morsel) {
			s.mine, s.places = append(s.mine, morsel), append(s.places, divided.Place(morsel))
		}
	}
	return s, nil
}

func (s *share) Morsels() int { return len(s.mine) }

func (s *share) Open(ctx context.Context, morsel int) (source.Morsel, error) {
	return s.whole.Open(ctx, s.mine[morsel])
}

// place is a Draw of plan.Place.
func (q *query) place(ctx context.Context, n *plan.Draw, c consumer) error {
	found := new(places)
	c = c.after(func(next sink) sink { return &placer{drawer: drawer{sink: next, typ: n.Column.Type}, places: found} })
	c.places = found
	return q.produce(ctx, n.Input, c)
}

type placer struct {
	drawer
	places *places
	column *vector.Vector
}

func (p *placer) begin(ctx context.Context) {
	p.column = nil
	p.sink.begin(ctx)
}

func (p *placer) push(morsel int, b *vector.Batch) error {
	if p.column == nil {
		p.column = vector.Constant(p.typ, types.IntValue(int64(p.places.of(morsel))), 0)
	}
	p.column.Len = b.Len
	return p.pushWith(morsel, b, p.column, b.Live)
}
