package explain

import (
	"fmt"
	"math"
	"strings"

	"github.com/cistern-db/cistern/sql/plan"
)

// description is what is said of one operator.
type description struct {
	title   string
	details []string
}

func (d *description) add(label, text string) {
	if text != "" {
		d.details = append(d.details, label+": "+text)
	}
}

var joinKinds = [...]string{
	plan.Inner: "Inner", plan.LeftOuter: "Left outer", plan.RightOuter: "Right outer", plan.FullOuter: "Full outer",
	plan.Single: "Single", plan.Semi: "Semi", plan.Anti: "Anti", plan.RightSemi: "Right semi", plan.RightAnti: "Right anti",
	plan.Mark: "Mark",
}

func (s names) describe(n plan.Node) (d description) {
	switch n := n.(type) {
	case *plan.Scan:
		d.title = "Scan " + shorten(n.Name, maxText) + slice(n.Slice)
		if n.Divided {
			d.title += ", divided"
		}
		d.add("columns", list(n.Output(), s.column))
		d.add("filter", s.all(n.Filters))
		d.add("dynamic filters", list(n.Dynamic, s.dynamicUse))
	case *plan.Read:
		d.title = strings.TrimSpace("Read " + shorten(n.Name, maxText))
		d.add("columns", list(n.Columns, s.column))
		d.add("dynamic filters", list(n.Dynamic, s.dynamicUse))
	case *plan.Values:
		d.title = "Values"
	case *plan.Filter:
		d.title = "Filter " + s.all(n.Conditions)
	case *plan.Project:
		d.title = strings.TrimSpace("Project " + s.defined(n.Columns, func(i int) string { return s.expr(n.Exprs[i]) }))
	case *plan.Aggregate:
		return s.aggregate(n)
	case *plan.Exchange:
		return s.exchange(n)
	case *plan.Expand:
		d.title = "Expand to " + list(n.Columns, s.column)
		d.add("sets", list(n.Sets, func(set []*plan.Expr) string { return "(" + list(set, s.expr) + ")" }))
	case *plan.Draw:
		arg := ""
		if n.Arg != nil {
			arg = s.expr(n.Arg)
		}
		if d.title = fmt.Sprintf("Draw %s(%s) as %s", n.Func, arg, s.column(n.Column)); n.When != nil {
			d.add("when", s.expr(n.When))
		}
	case *plan.Window:
		d.title = "Window"
		d.add("partition by", list(n.Partition, s.id))
		d.add("order by", list(n.Order, s.sortKey))
		d.add("compute", s.defined(n.Columns, func(i int) string { return s.windowCall(n.Calls[i]) }))
	case *plan.Sort:
		d.title = "Sort by " + list(n.Keys, s.sortKey)
		if n.Top > 0 {
			d.title = fmt.Sprintf("Top %d by %s", n.Top, list(n.Keys, s.sortKey))
		}
		d.title += publishes(n.Dynamic)
	case *plan.Limit:
		d.title = "Limit"
		if n.Count < math.MaxInt64 {
			d.title += fmt.Sprintf(" %d", n.Count)
		}
		if n.Offset > 0 {
			d.title += fmt.Sprintf(" offset %d", n.Offset)
		}
	case *plan.Join:
		return s.join(n)
	case *plan.Union:
		d.title = "Union all"
		d.add("columns", list(n.Columns, s.column))
	case *plan.With:
		d.title = strings.TrimSpace("With " + shorten(n.Name, maxText))
	case *plan.Recursive:
		d.title = "Recursive " + shorten(n.Name, maxText)
		if n.Distinct {
			d.title += ", distinct"
		}
		d.add("columns", list(n.Columns, s.column))
	}
	return d
}

func (s names) aggregate(n *plan.Aggregate) (d description) {
	d.title = [...]string{plan.Whole: "Aggregate", plan.Partial: "Partial aggregate", plan.Final: "Final aggregate"}[n.Phase]
	d.add("group by", s.defined(n.Columns[:len(n.Keys)], func(i int) string { return s.expr(n.Keys[i]) }))
	if n.Phase == plan.Partial {
		d.add("compute", list(n.Calls, s.call))
	} else {
		d.add("compute", s.defined(n.Columns[len(n.Keys):], func(i int) string { return s.call(n.Calls[i]) }))
	}
	return d
}

func (s names) exchange(n *plan.Exchange) (d description) {
	if d.title = n.Kind.String(); n.Kind == plan.Shuffle {
		d.title += " by " + list(n.Keys, s.expr)
	}
	if n.FromFirst {
		d.title += " from the first node"
	}
	if n.Ordered {
		d.title += ", in order"
	}
	if n.Limit > 0 {
		d.title += fmt.Sprintf(", %s of each node", rows(float64(n.Limit)))
	}
	d.add("merges", list(n.Filters, func(f plan.PartialFilter) string { return fmt.Sprintf("F%d", f.ID) }))
	return d
}

func (s names) join(n *plan.Join) (d description) {
	d.title = joinKinds[n.Kind] + " join"
	switch {
	case len(n.Keys) > 0:
		d.title += " on " + list(n.Keys, s.joinKey)
	case n.Kind == plan.Inner && len(n.Conditions) == 0:
		d.title = "Cross join"
	}
	d.add("condition", s.all(n.Conditions))
	if n.Kind == plan.Mark {
		d.add("mark", s.column(n.Mark))
	}
	if n.Test != nil {
		d.add("test", s.expr(n.Test))
	}
	return d
}

func (s names) joinKey(key plan.JoinKey) string {
	op := plan.OpEq
	if key.NullsEqual {
		op = plan.OpSame
	}
	return s.expr(plan.Predicate(op, key.Left, key.Right)) + publishes(key.Dynamic)
}

func publishes(id plan.DynamicID) string {
	if id == 0 {
		return ""
	}
	return fmt.Sprintf(" [makes F%d]", id)
}

func (s names) dynamicUse(use plan.DynamicUse) string {
	return fmt.Sprintf("F%d on %s", use.ID, s[use.Column])
}

func (s names) id(id plan.ColumnID) string  { return s[id] }
func (s names) column(c plan.Column) string { return s[c.ID] }

func (s names) all(conditions []*plan.Expr) string {
	if len(conditions) == 1 {
		return s.expr(conditions[0])
	}
	return s.expr(plan.Predicate(plan.OpAnd, conditions...))
}

// defined lists how columns are computed, and names those that the text does not.
func (s names) defined(columns []plan.Column, spell func(int) string) string {
	return numbered(len(columns), func(i int) string {
		text, name := spell(i), s[columns[i].ID]
		if strings.EqualFold(text, name) {
			return text
		}
		return text + " AS " + name
	})
}

func (s names) sortKey(key plan.SortKey) string { return s[key.Column] + direction(key) }

func direction(key plan.SortKey) string {
	switch {
	case key.Descending && key.NullsFirst:
		return " DESC NULLS FIRST"
	case key.Descending:
		return " DESC"
	case key.NullsFirst:
		return ""
	default:
		return " NULLS LAST"
	}
}
