package bind

import (
	"cmp"
	"slices"
	"time"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// A table holds a TIMESTAMP in UTC, and a query sees it on the session's clock.

func (b *binder) inUTC() bool { return b.zoneName() == "" || b.zoneName() == "UTC" }

// localised returns a table's rows as the session sees them.
func (b *binder) localised(scan plan.Node) plan.Node {
	columns := scan.Output()
	if !slices.ContainsFunc(columns, func(c plan.Column) bool { return c.Type.Zoned }) || b.inUTC() {
		return scan
	}
	project := &plan.Project{Input: scan}
	for _, c := range columns {
		b.addOutput(project, c.Name, b.local(c.Ref()))
	}
	return project
}

// local returns a stored value as the session sees it.
func (b *binder) local(e *plan.Expr) *plan.Expr {
	if !e.Type.Zoned || b.inUTC() {
		return e
	}
	return apply("convert_tz", e.Type, e, textOf("UTC"), textOf(b.zoneName()))
}

// store returns what a column holds when it is given e.
func (b *binder) store(e *plan.Expr, c *types.Column) *plan.Expr {
	if !c.Type.Zoned || e.Type.Class() == types.Text || b.inUTC() {
		return b.inZone(assign(e, c))
	}
	local := *c
	local.Type.Zoned = false
	return apply("convert_tz", c.Type, b.inZone(assign(e, &local)), textOf(b.zoneName()), textOf("UTC"))
}

// Conversion returns what a column holds once a session in its Zone has changed its type from that of stored.
func Conversion(stored plan.Column, to *types.Column) (*plan.Expr, error) {
	zone, err := convert.Zone(cmp.Or(to.Zone, "UTC"))
	if err != nil {
		return nil, err
	}
	b := &binder{scope: noSession{time.Unix(0, 0).In(zone)}}
	if stored.Type.Zoned && to.Type.Zoned { // the way through a clock would lose the hour that it repeats
		return assign(stored.Ref(), to), nil
	}
	return b.store(b.local(stored.Ref()), to), b.err
}
