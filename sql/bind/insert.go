package bind

import (
	"errors"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// target matches the values that an INSERT gives with the columns of its table.
type target struct {
	*binder
	columns  []types.Column
	width    int          // values in a row
	source   []int        // for each column, its place in a row, or omitted
	defaults []*plan.Expr // for each column; nil until needed
}

const omitted = -1

func (b *binder) targetOf(schema *types.Schema, names []string) *target {
	w := &target{binder: b, columns: leftToFill(schema.Columns), width: len(names)}
	for i, c := range w.columns {
		w.defaults, w.source = append(w.defaults, nil), append(w.source, omitted)
		if names == nil && !c.Hidden { // those come last
			w.source[i], w.width = i, i+1
		}
	}
	for at, name := range names {
		switch i := schema.Find(name); {
		case i < 0:
			b.failf(sqlerr.UnknownColumn, "Unknown column '%.400s' in '%s'", name, fieldList)
			return w
		case w.source[i] != omitted:
			b.failf(sqlerr.ColumnTwice, "Column '%s' specified twice", name)
			return w
		default:
			w.source[i] = at
		}
	}
	return w
}

func (w *target) defaultOf(column int) *plan.Expr {
	if w.defaults[column] == nil {
		w.defaults[column] = w.defaultFor(w.columns[column])
	}
	return w.defaults[column]
}

func (w *target) checkWidth(width, row int) bool {
	if width != w.width {
		w.failf(sqlerr.ValueCount, "Column count doesn't match value count at row %d: %d columns, %d values", row, w.width, width)
	}
	return w.err == nil
}

func (w *target) selected(input plan.Node) plan.Node {
	return w.completed(input, func(e *plan.Expr, c *types.Column) *plan.Expr { return w.given(w.store(e, c), c) })
}

// completed converts the columns that input gives, and adds the others.
func (w *target) completed(input plan.Node, convert func(*plan.Expr, *types.Column) *plan.Expr) plan.Node {
	given := input.Output()
	if !w.checkWidth(len(given), 1) {
		return nil
	}
	project := &plan.Project{Input: input}
	for i, at := range w.source {
		if c := &w.columns[i]; at == omitted {
			w.addOutput(project, c.Name, w.defaultOf(i))
		} else {
			w.addOutput(project, c.Name, convert(given[at].Ref(), c))
		}
	}
	return project
}

// values binds VALUES. Without a list of columns, () is a row of defaults.
// Columns that the list omits are added afterwards, so that a plan grows with
// its statement and not with the width of its table.
func (w *target) values(rows [][]ast.Expr, mayBeEmpty bool) plan.Node {
	q := w.blockOver(noTable())
	values := &plan.Values{Rows: make([][]*plan.Expr, len(rows))}
	var given []int // the columns that the rows have
	computed := map[int]plan.Node{}
	for i, c := range w.columns {
		if w.source[i] != omitted {
			given, values.Columns = append(given, i), append(values.Columns, w.newColumn(c.Name, c.Type))
		}
	}
	for n, exprs := range rows {
		empty := mayBeEmpty && len(exprs) == 0
		if w.err != nil || !empty && !w.checkWidth(len(exprs), n+1) {
			return nil
		}
		row := make([]*plan.Expr, len(given))
		for k, i := range given {
			if at := w.source[i]; empty || exprs[at] == nil {
				row[k] = w.defaultOf(i)
			} else {
				row[k] = w.given(q.stored(exprs[at], &w.columns[i]), &w.columns[i])
			}
			if w.err != nil {
				w.err = sqlerr.New(sqlerr.CodeOf(w.err), "%v (row %d)", w.err, n+1)
				return nil
			}
		}
		if values.Rows[n] = row; len(q.subqueries) > 0 {
			computed[n], q = q.computedRow(row), w.blockOver(noTable())
		}
	}
	if len(given) == len(w.columns) {
		return w.withComputed(values, computed)
	}
	for k, i := range given {
		w.source[i] = k
	}
	return w.completed(w.withComputed(values, computed), assign) // they are as stored already
}

// stored returns the constant that a column holds when it is given e.
func (q *block) stored(e ast.Expr, c *types.Column) *plan.Expr {
	if l, ok := e.(*ast.Literal); ok && spellsValue(l.Kind, c.Type) {
		return q.storedText(l.Text, c)
	}
	q.storing = c
	given := q.expr(e)
	if q.storing = nil; readsColumn(given) {
		return q.store(given, c)
	}
	switch given = q.fold(given); {
	case given.Value.Null && !c.Nullable:
		return q.failf(sqlerr.NullInNotNull, "Column '%s' cannot be null", c.Name)
	case isBits(given) || c.Type.Bits > 0 || given.Type.Bits > 0 || given.Type.Class() == types.Text && !given.Type.IsString() || c.Type.Class() == types.Text && !c.Type.IsString():
		// The value is not simply its text.
	case !given.Value.Null && (given.Type.Class() == types.Text || c.Type.Class() == types.Text):
		return q.storedText(convert.Format(given.Type, given.Value), c)
	}
	return q.fold(q.store(given, c))
}

// spellsValue reports whether a literal means the same when its text is read as t.
func spellsValue(kind ast.LiteralKind, t types.Type) bool {
	if t.Year || t.Bits > 0 {
		return false
	}
	switch kind {
	case ast.String:
		return true
	case ast.Integer:
		return t.IsNumeric() && t.Kind != types.Boolean
	case ast.Decimal, ast.Float:
		return t.IsNumeric() && !t.IsInteger()
	default:
		return false
	}
}

func (b *binder) storedText(text string, c *types.Column) *plan.Expr {
	v, err := b.parseValue(c.Type, text)
	switch {
	case err == nil:
		return plan.Const(c.Type, v)
	case errors.Is(err, convert.ErrTooLong):
		return b.failf(sqlerr.DataTooLong, "Data too long for column '%s': %s is %v", c.Name, excerpt(text), err)
	case errors.Is(err, convert.ErrRange):
		return b.failf(sqlerr.ColumnOutOfRange, "Out of range value for column '%s': %s does not fit %s", c.Name, excerpt(text), c.Type)
	}
	code := sqlerr.BadValue
	switch {
	case c.Type.IsTemporal() || c.Type.Kind == types.Time:
		code = sqlerr.BadTime
	case c.Type.Kind == types.JSON:
		code = sqlerr.BadJSON
	case c.Type.IsList():
		code = sqlerr.NotMember
	}
	return b.failf(code, "Incorrect %s value %s for column '%s': %v", c.Type, excerpt(text), c.Name, err)
}
