package join

import (
	"context"

	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/vector"
)

// Prober is one worker's side of a Table.
type Prober struct {
	*Join
	table     *Table
	keys      *expr.Program
	finder    finder
	condition *expr.Condition // nil if there is none
	out       *view
	forTest   tester
	checked   *view // what condition reads

	// The call in progress.
	batch *vector.Batch
	marks *marks
	pads  bool // left rows that are still without a match get NULLs
	push  Push

	own        marks
	mask, kept vector.Bitmap
	l, r       []int32 // pairs
	keptL      []int32
	spans      []span
	live, all  []int32
}

// marks is what is known of a batch of left rows.
type marks struct {
	matched vector.Bitmap
	unknown vector.Bitmap // a Test was NULL
}

func (m *marks) reset(n int) {
	m.matched, m.unknown = vector.Resize(m.matched, vector.Words(n)), vector.Resize(m.unknown, vector.Words(n))
	clear(m.matched)
	clear(m.unknown)
}

// Prober returns a new Prober.
func (t *Table) Prober() *Prober {
	p := &Prober{Join: t.Join, table: t, keys: t.leftKeys(), out: newView(t, t.output)}
	if len(t.node.Conditions) > 0 {
		condition := expr.CompileCondition(plan.Predicate(plan.OpAnd, t.node.Conditions...), columnsOf(t.conditionInput))
		p.condition, p.checked = &condition, newView(t, t.conditionInput)
	}
	if t.test != nil {
		p.forTest = tester{program: expr.Compile([]*plan.Expr{t.test}, columnsOf(t.testInput)), input: newView(t, t.testInput)}
	}
	return p
}

// Probe yields what the join makes of a batch of left rows.
func (p *Prober) Probe(ctx context.Context, b *vector.Batch, push Push) error {
	p.own.reset(b.Len)
	return p.probe(ctx, b, &p.own, true, push)
}

// probe is Probe for a table that may be one of several with the right rows for
// b. They share m, and a left row's verdict waits for the last of them.
func (p *Prober) probe(ctx context.Context, b *vector.Batch, m *marks, last bool, push Push) error {
	keys, err := p.keys.Run(b)
	if err != nil {
		return err
	}
	p.batch, p.marks, p.pads, p.push = b, m, last && p.padsLeft(), push
	if p.mask = p.mask.Assign(b.Live, b.Len); !p.asksExistence() {
		return p.joinRows(ctx, keys)
	}
	if err := p.search(ctx, p.table.main, keys, m.matched); err != nil {
		return err
	}
	if p.tested() > 0 {
		if err := p.searchNulls(ctx, keys); err != nil {
			return err
		}
	}
	if !last {
		return nil
	}
	switch p.mask = p.mask.Assign(b.Live, b.Len); p.node.Kind {
	case plan.Mark:
		return push(p.out.marked(b, p.forTest.mark(m, b.Len, p.node.Mark.Type)))
	case plan.Semi:
		p.mask.And(m.matched)
	default:
		p.mask.AndNot(m.matched)
	}
	return p.pushLeft()
}

func (p *Prober) pushLeft() error {
	if !p.mask.Any() {
		return nil
	}
	return p.push(p.out.leftOnly(p.batch, p.mask))
}

// search adds to found the rows of the mask that have a match in x.
func (p *Prober) search(ctx context.Context, x *index, keys *vector.Batch, found vector.Bitmap) error {
	p.mask.AndNot(found)
	if p.finder.find(x, keys, p.mask); !p.needsPairs() {
		found.Or(p.mask)
		return nil
	}
	rows, entries := p.finder.list(x, p.mask, keys.Len)
	return p.eachPairs(ctx, x, rows, entries, found, func(l, r []int32, _ bool) error {
		if err := p.check(l, r); err != nil {
			return err
		}
		if err := p.forTest.narrow(p.batch, l, r, p.kept, p.marks.unknown); err != nil {
			return err
		}
		for k := range p.kept.Rows() {
			found.Set(int(l[k]))
		}
		return nil
	})
}

// joinRows handles the kinds that need every match.
func (p *Prober) joinRows(ctx context.Context, keys *vector.Batch) error {
	x := p.table.main
	p.finder.find(x, keys, p.mask)
	if p.is(plan.Inner) && x.isUnique() && p.condition == nil && !p.out.hasRight {
		return p.pushLeft()
	}
	rows, entries := p.finder.list(x, p.mask, keys.Len)
	if p.pads && len(rows) < p.batch.Live.Count(keys.Len) {
		p.kept = p.kept.Assign(p.batch.Live, keys.Len)
		live, k := p.kept.List(&p.live, keys.Len), 0
		p.all = vector.Resize(p.all, len(live))
		for i, row := range live {
			if p.all[i] = none; p.mask.Has(int(row)) {
				p.all[i], k = entries[k], k+1
			}
		}
		rows, entries = live, p.all
	}
	return p.eachPairs(ctx, x, rows, entries, nil, p.yield)
}

// check sets kept to the pairs that pass the conditions.
func (p *Prober) check(l, r []int32) error {
	p.kept = p.kept.Assign(nil, len(l))
	for k := 0; p.pads && k < len(r); k++ {
		p.kept[k>>6] &^= uint64(uint32(r[k])>>31) << (k & 63)
	}
	if p.condition == nil || !p.kept.Any() {
		return nil
	}
	return p.condition.Keep(p.checked.pairs(p.batch, l, r, p.pads), p.kept)
}

// yield takes pairs with equal keys. If more is set, the last left row has further ones.
func (p *Prober) yield(l, r []int32, more bool) (err error) {
	// With only one table and nothing to check, a pair that is not padding is final.
	if p.condition != nil || p.marks != &p.own || p.is(plan.Single) && !p.table.main.isUnique() {
		if l, r, err = p.sift(l, r, more); err != nil || len(l) == 0 {
			return err
		}
	}
	if p.tracksRight() {
		p.table.see(r)
	}
	switch {
	case !p.yieldsPairs():
		return nil
	case p.table.main.isUnique():
		return p.push(p.out.beside(p.batch, l, r, p.pads))
	default:
		return p.push(p.out.pairs(p.batch, l, r, p.pads))
	}
}

// sift returns the pairs that match, and padding for the left rows that end without one. It reuses r.
func (p *Prober) sift(l, r []int32, more bool) (_, _ []int32, err error) {
	if err := p.check(l, r); err != nil {
		return nil, nil, err
	}
	p.keptL = vector.Resize(p.keptL, len(l))
	kept, n := p.keptL, 0
	if !p.padsLeft() {
		for k := range p.kept.Rows() {
			kept[n], r[n], n = l[k], r[k], n+1
		}
		return kept[:n], r[:n], nil
	}
	matched, single := p.marks.matched, p.is(plan.Single)
	for k, row := range l {
		switch had := matched.Has(int(row)); {
		case p.kept.Has(k):
			if had && single {
				return nil, nil, sqlerr.New(sqlerr.SubqueryRows, "Subquery returns more than 1 row")
			}
			matched.Set(int(row))
			kept[n], r[n], n = row, r[k], n+1
		case p.pads && !had && (k+1 < len(l) && l[k+1] != row || k+1 == len(l) && !more):
			kept[n], r[n], n = row, none, n+1
		}
	}
	return kept[:n], r[:n], nil
}
