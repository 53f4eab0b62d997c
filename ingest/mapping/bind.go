package mapping

import (
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/parse"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// A step computes a slot from others.
type step struct {
	slot  int
	expr  *plan.Expr
	input []plan.Column // by slot
	reads []int         // slots
}

// binder keeps the first error.
type binder struct {
	*Mapping
	row bind.LoadRow // by slot; a name belongs to the slot that took it last
	err error
}

// bind makes the steps, in the order in which they run. A plain load has none, and pays nothing.
func (m *Mapping) bind(fields []string, scratch []int) error {
	spec := m.spec
	generates := slices.ContainsFunc(m.columns(), func(s slot) bool { return s.Generated != "" })
	if !generates && len(spec.Derived) == 0 && spec.Where == "" && spec.Delete == "" && spec.Sequence == "" {
		return nil
	}
	m.target(DeleteSign)
	b := &binder{Mapping: m, row: bind.LoadRow{Time: m.now, Variables: spec.Variables}}
	for i := range m.slots {
		b.name(i)
	}
	firstScratch := len(m.slots)
	for _, field := range scratch {
		b.name(m.add(&types.Column{Name: fields[field], Type: types.Of(types.String), Nullable: true}, field))
	}
	for _, d := range spec.Derived {
		b.derive("columns", d.Name, b.parse("columns", d.Expr))
	}
	b.sequence()
	if generates {
		b.generate()
	}
	m.deletes, m.selects = b.condition("delete", spec.Delete), b.condition("where", spec.Where)
	if m.sign != none && !m.slots[m.sign].given() {
		m.sign = none
	}
	read := make([]bool, len(m.slots))
	for _, s := range slices.Backward(m.steps) {
		for _, i := range s.reads {
			read[i], m.slots[i].vital = true, m.slots[i].vital || m.slots[s.slot].vital
		}
	}
	for i := firstScratch; i < len(m.slots); i++ {
		if !read[i] {
			m.slots[i].field = none
		}
	}
	return b.err
}

// name lets expressions see a slot.
func (b *binder) name(i int) {
	s := b.slots[i]
	for k, c := range b.row.Columns {
		if i >= len(b.schema.Columns) || s.computed {
			if strings.EqualFold(c.Name, s.Name) {
				b.row.Columns[k].Name = ""
			}
		}
	}
	if i == len(b.row.Columns) {
		b.row.Columns = append(b.row.Columns, plan.Column{ID: plan.ColumnID(i + 1), Type: s.Type})
	}
	b.row.Columns[i].Name = s.Name
}

func (b *binder) failed(header string, err error) bool {
	if err != nil && b.err == nil {
		b.err = sqlerr.New(sqlerr.CodeOf(err), "in %s: %v", header, err)
	}
	return b.err != nil
}

func (b *binder) parse(header, text string) ast.Expr {
	e, rest, err := parse.LoadExpression(text)
	if err == nil && rest != "" {
		err = invalid("a comma follows the expression")
	}
	b.failed(header, err)
	return e
}

func (b *binder) step(slot int, e *plan.Expr, input []plan.Column) {
	s := step{slot: slot, expr: e, input: input}
	e.EachColumn(func(id plan.ColumnID) { s.reads = append(s.reads, plan.Position(input, id)) })
	slices.Sort(s.reads)
	s.reads = slices.Compact(s.reads)
	b.steps, b.slots[slot].computed = append(b.steps, s), true
}

// evaluate adds the step of a user's expression. It never sees the stored row, so
// a column that a partial update leaves alone would be read as its default.
func (b *binder) evaluate(header string, slot int, e *plan.Expr) {
	e.EachColumn(func(id plan.ColumnID) {
		i := plan.Position(b.row.Columns, id)
		if s := b.slots[i]; b.spec.Update == Fixed && i < len(b.schema.Columns) && s.field == none && !s.computed {
			b.failed(header, invalid("`%s` is not in the load, and a partial update cannot read its stored value; use UPDATE", s.Name))
		}
	})
	b.step(slot, e, b.row.Columns)
}

func (b *binder) derive(header, name string, e ast.Expr) {
	i := b.target(name)
	var into *types.Column
	switch {
	case b.err != nil:
		return
	case i == none:
	case b.slots[i].Generated != "":
		b.failed(header, invalid("`%s` is a generated column, and takes no value", name))
	case b.slots[i].given():
		b.err = namedTwice(name)
	default:
		into = b.slots[i].Column
	}
	value, err := b.row.Value(e, into)
	if b.failed(header, err) {
		return
	}
	if i == none {
		i = b.add(&types.Column{Name: name, Type: value.Type, Nullable: true}, none)
	}
	b.evaluate(header, i, value)
	b.name(i)
}

func (b *binder) sequence() {
	const header = "function_column.sequence_col"
	if b.spec.Sequence == "" {
		return
	}
	switch s := b.slots[b.schema.Position(b.schema.Sequence)]; {
	case strings.EqualFold(s.Name, b.spec.Sequence):
	case !s.Hidden:
		b.failed(header, invalid("the table's sequence column is `%s`", s.Name))
	default:
		b.derive(header, s.Name, &ast.Column{Name: b.spec.Sequence})
	}
}

func (b *binder) generate() {
	row, values, err := bind.Generated(b.schema)
	if b.failed("a generated column", err) {
		return
	}
	for i, s := range b.columns() {
		if s.Generated != "" {
			b.step(i, values[i], row)
			b.name(i)
		}
	}
}

// condition returns the slot of a condition, or none.
func (b *binder) condition(header, text string) int {
	if text == "" {
		return none
	}
	parsed := b.parse(header, text)
	if b.err != nil {
		return none
	}
	e, err := b.row.Condition(parsed)
	if b.failed(header, err) {
		return none
	}
	i := b.add(&types.Column{Type: e.Type, Nullable: true, Comment: header}, none)
	b.slots[i].vital = true
	b.evaluate(header, i, e)
	b.name(i)
	return i
}
