package define

import (
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// Widens reports whether what is stored for one type can be read as another, and compares as before.
func Widens(from, to types.Type) bool {
	switch {
	case from.Zoned != to.Zoned || from.Binary != to.Binary || from.Collation != to.Collation ||
		from.Year != to.Year || (from.Bits > 0) != (to.Bits > 0):
		return false
	case to.IsList():
		return from.Kind == to.Kind && strings.HasPrefix(to.List+"\x00", from.List+"\x00")
	}
	return from == to || function.KeepsValues(from, to)
}

// settleColumns says how the rows that exist come by each column's values.
func (a *alterer) settleColumns() {
	for i := range a.Columns {
		c := &a.Columns[i]
		at := a.old.Schema.Position(c.ID)
		if at < 0 {
			a.setInitial(c)
		} else if was := &a.old.Schema.Columns[at]; !Widens(was.Type, c.Type) || was.Nullable && !c.Nullable {
			a.rewrite(c, was)
		}
	}
}

// setInitial gives a NOT NULL column with no default the zero of its type, as MySQL does.
func (a *alterer) setInitial(c *types.Column) {
	v, ok := convert.DefaultOf(*c, a.old.Now)
	switch t := c.Type; {
	case ok:
	case t.IsTemporal():
		if v.Int, _ = t.Range(); !a.old.Empty {
			a.failf(sqlerr.BadTime, "Column '%s' is NOT NULL, so it needs a DEFAULT for the rows that the table has", c.Name)
		}
		v.Null = false
	case t.Kind == types.JSON:
		v = types.Value{Text: "null"}
	case t.Class() == types.Text:
		v, _ = convert.Parse(t, nil)
	default:
		v = types.Value{}
	}
	if !v.Null {
		c.Initial = &v
	}
}

func (a *alterer) rewrite(c, was *types.Column) {
	if role, code := a.role(c.ID); role != "" {
		a.failf(code, "Column '%s' is %s, so it can only be widened, and cannot become NOT NULL", c.Name, role)
	}
	if c.Generated != "" && !Widens(was.Type, c.Type) {
		a.failf(sqlerr.GeneratedChange, "'Changing the type of column %s, other than widening it,' is not supported for generated columns.", c.Name)
	}
	// Only a load that began before the column was added can still lack it.
	if c.Initial != nil {
		v, err := convert.Parse(c.Type, []byte(convert.Format(was.Type, *c.Initial)))
		if c.Initial = &v; err != nil {
			c.Initial = nil
		}
	}
	a.LastID++
	a.out.Rewrite, c.Former, c.ID = true, append(slices.Clip(c.Former), was.ID), a.LastID
	a.Key = replaced(a.Key, was.ID, c.ID)
	for i, x := range a.Indexes {
		a.Indexes[i].Columns = replaced(x.Columns, was.ID, c.ID)
	}
}

func replaced(ids []int32, from, to int32) []int32 {
	ids = slices.Clone(ids)
	if i := slices.Index(ids, from); i >= 0 {
		ids[i] = to
	}
	return ids
}
