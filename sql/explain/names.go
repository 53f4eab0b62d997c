package explain

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/cistern-db/cistern/sql/plan"
)

// maxName is the longest name of a column. One without an alias is named by its whole text.
const maxName = 48

// names tells a plan's columns apart.
type names map[plan.ColumnID]string

// namesIn gives a copy of a column the name of its original. Others that share a
// name take their table's as well or, failing that, a number.
func namesIn(root plan.Node) names {
	type origin struct {
		column plan.Column
		table  string
	}
	var origins []origin
	copies := map[plan.ColumnID]plan.ColumnID{}
	plan.Walk(root, func(n plan.Node) {
		table, exprs := "", []*plan.Expr(nil)
		switch n := n.(type) {
		case *plan.Scan:
			table = n.Name[strings.IndexByte(n.Name, '.')+1:] // without its database
		case *plan.Read:
			table = n.Name
		case *plan.Project:
			exprs = n.Exprs
		case *plan.Aggregate:
			exprs = n.Keys
		}
		for i, c := range plan.Defined(n) {
			if i >= len(exprs) || exprs[i].Op != plan.OpColumn {
				c.Name = shorten(cmp.Or(c.Name, "column"), maxName)
				origins = append(origins, origin{c, table})
			} else if exprs[i].Column != c.ID {
				copies[c.ID] = exprs[i].Column
			}
		}
	})
	shared, taken, all := map[string]int{}, map[string]int{}, names{}
	for _, o := range origins {
		shared[o.column.Name]++
	}
	for _, o := range origins {
		name := o.column.Name
		if shared[name] > 1 && o.table != "" {
			name = shorten(o.table, maxName) + "." + name
		}
		if taken[name]++; taken[name] > 1 {
			name = fmt.Sprintf("%s#%d", name, taken[name])
		}
		all[o.column.ID] = name
	}
	var resolve func(plan.ColumnID) string
	resolve = func(id plan.ColumnID) string {
		if original, ok := copies[id]; ok {
			delete(copies, id)
			all[id] = resolve(original)
		}
		return all[id]
	}
	for id := range copies {
		resolve(id)
	}
	return all
}

// shorten puts text on one line of at most limit characters.
func shorten(text string, limit int) string {
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		return string(runes[:limit-3]) + "..."
	}
	return string(runes)
}
