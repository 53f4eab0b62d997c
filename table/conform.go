package table

import (
	"fmt"
	"slices"
	"sort"

	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/define"
	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Compute returns the values of some expressions for any number of rows.
func Compute(values []*plan.Expr, input []plan.Column, columns []*vector.Vector) ([]*vector.Vector, error) {
	program, builders := expr.Compile(values, input), make([]vector.Builder, len(values))
	for i, e := range values {
		builders[i].Reset(e.Type)
	}
	windows, batch := make([]vector.Window, len(columns)), vector.Batch{Columns: make([]*vector.Vector, len(columns))}
	for from, rows := 0, columns[0].Len; from < rows; from += vector.BatchRows {
		batch.Len = min(rows-from, vector.BatchRows)
		for i, v := range columns {
			batch.Columns[i] = windows[i].Of(v, from, from+batch.Len)
		}
		out, err := program.Run(&batch)
		if err != nil {
			return nil, err
		}
		for i, v := range out.Columns {
			builders[i].AppendAll(v)
		}
	}
	return Vectors(builders), nil
}

// Origin returns where a column, under any of its ids, is in another version of its table's schema, or -1.
func Origin(c *types.Column, from *types.Schema) int {
	return slices.IndexFunc(from.Columns, func(old types.Column) bool { return firstID(&old) == firstID(c) })
}

// firstID is all that two versions of a column share if a flashback lies between their rewrites.
func firstID(c *types.Column) int32 {
	if len(c.Former) > 0 {
		return c.Former[0]
	}
	return c.ID
}

// Readable reports whether segments that were written under one version of a schema are valid under another.
func Readable(from, to *types.Schema) bool {
	return !slices.ContainsFunc(to.Columns, func(c types.Column) bool {
		at := Origin(&c, from)
		if at < 0 {
			return !c.Nullable && c.Initial == nil
		}
		old := &from.Columns[at]
		return old.ID != c.ID || old.Nullable && !c.Nullable || !define.Widens(old.Type, c.Type)
	})
}

// Serves reports whether rows that were worked out under one schema are good under a later one.
// They lack a column that was dropped then, and that a flashback has brought back.
func Serves(then, now *types.Schema) bool {
	return then.Version == now.Version || Readable(then, now) &&
		!slices.ContainsFunc(now.Columns, func(c types.Column) bool { return c.ID <= then.LastID && then.Position(c.ID) < 0 })
}

// Conform carries rows over from one version of a schema to another. A value that
// its column no longer holds is an error. The result may share r's memory.
func Conform(r *Rows, from, to *types.Schema) (*Rows, error) {
	if from.Version == to.Version || r.Len() == 0 {
		return r, nil
	}
	out := &Rows{Deletes: r.Deletes}
	for i := range to.Columns {
		c := &to.Columns[i]
		var v *vector.Vector
		var omitted vector.Bitmap
		switch at := Origin(c, from); {
		case at < 0:
			if v, omitted = initial(c, r.Len()), omitted.Assign(nil, r.Len()); c.Initial == nil && c.ID <= from.LastID && c.Default != nil && !c.Default.Now {
				v = vector.Constant(c.Type, c.Default.Value, r.Len()) // it is as old as the table, and a flashback has brought it back
			}
		case r.Omitted != nil:
			omitted = r.Omitted[at]
			fallthrough
		default:
			var err error
			if v, err = Converted(r.Columns[at], from.Columns[at].Type, c); err != nil {
				return nil, err
			}
		}
		if out.Columns = append(out.Columns, v); r.Omitted != nil {
			out.Omitted = append(out.Omitted, omitted)
		}
	}
	return out, nil
}

// Converted returns the values of a column in its present type. An error names the first that does not convert.
func Converted(v *vector.Vector, from types.Type, to *types.Column) (*vector.Vector, error) {
	if define.Widens(from, to.Type) {
		return retyped(v, to.Type), nil
	}
	input := plan.Column{ID: 1, Name: to.Name, Type: from}
	conversion, err := bind.Conversion(input, to)
	if err != nil {
		return nil, err
	}
	first := func(rows int) ([]*vector.Vector, error) {
		return Compute([]*plan.Expr{conversion}, []plan.Column{input}, []*vector.Vector{new(vector.Window).Of(v, 0, rows)})
	}
	out, err := first(v.Len)
	if err == nil {
		return out[0], nil
	}
	row := sort.Search(v.Len-1, func(row int) bool { _, err := first(row + 1); return err != nil })
	_, err = first(row + 1)
	return nil, fmt.Errorf("%w (converting the value '%.64s' of column '%s' to %s)", err, convert.AppendText(nil, v, row), to.Name, to.Type)
}
