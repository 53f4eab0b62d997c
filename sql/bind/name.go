package bind

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// clause is the part of a query being bound, which decides what names mean and
// whether aggregates may appear. Its value is MySQL's name for it.
type clause string

const (
	valueList     clause = "value list"
	fieldList     clause = "field list"
	fromClause    clause = "from clause"
	onClause      clause = "on clause"
	qualifyClause clause = "qualify clause"
	whereClause   clause = "where clause"
	groupClause   clause = "group statement"
	havingClause  clause = "having clause"
	orderClause   clause = "order clause"
)

func (c clause) seesAliases() bool {
	return c == groupClause || c == havingClause || c == orderClause || c == qualifyClause
}
func (c clause) takesWindows() bool { return c == fieldList || c == qualifyClause || c == orderClause }

func (c clause) takesAggregates() bool {
	return c == havingClause || c.takesWindows()
}

// column resolves a name inside an expression. As in MySQL, a column hides an
// alias, except in HAVING, where only a column that is grouped by does.
func (q *block) column(c *ast.Column) *plan.Expr {
	if q.clause.seesAliases() && len(q.from.matches(c)) > 1 { // the select list may say which is meant
		if e := q.alias(c); e != nil {
			return e
		}
	}
	column := q.find(q.from, c, q.clause)
	aliasFirst := column == nil || q.clause == havingClause && !q.inAggregate && !slices.ContainsFunc(q.groups.keys, column.Equal)
	if aliasFirst && q.clause.seesAliases() {
		if e := q.alias(c); e != nil {
			return e
		}
	}
	for i := len(q.outer) - 1; i >= 0 && column == nil; i-- {
		column = q.find(q.outer[i], c, q.clause)
		if owner := q.outer[i].owner; column == nil && owner != nil && (owner.clause.seesAliases() || owner.clause == fieldList) {
			column = owner.alias(c)
		}
	}
	if column == nil {
		return q.unknownColumn(qualified(c.Table.Database, c.Table.Name, c.Name))
	}
	return column
}

func qualified(parts ...string) string { return strings.TrimLeft(strings.Join(parts, "."), ".") }

func (q *block) unknownColumn(name string) *plan.Expr {
	return q.failf(sqlerr.UnknownColumn, "Unknown column '%.400s' in '%s'", name, q.clause)
}

// ambiguous marks a name that differing items of the select list share.
const ambiguous = -1

func (q *block) addItem(it item) {
	key := nameKey(it.name)
	if i, ok := q.itemByName[key]; !ok {
		q.itemByName[key] = len(q.items)
	} else if i != ambiguous && !q.items[i].expr.Equal(it.expr) {
		q.itemByName[key] = ambiguous
	}
	q.items = append(q.items, it)
	q.limitCount(len(q.items), "columns in the select list")
}

// alias returns the item of the select list that c names, or nil.
func (q *block) alias(c *ast.Column) *plan.Expr {
	i, ok := q.itemByName[nameKey(c.Name)]
	switch {
	case !ok || c.Table.Name != "":
		return nil
	case i == ambiguous:
		return q.failf(sqlerr.AmbiguousColumn, "Column '%s' in %s is ambiguous", c.Name, q.clause)
	default:
		return q.useItem(q.items[i])
	}
}

func (q *block) useItem(it item) *plan.Expr {
	switch {
	case it.windowed && (q.inAggregate || q.inWindow || !q.clause.takesWindows()):
		return q.badWindow("You cannot use the alias '%s' of a window function in this context", it.name)
	case it.aggregated && q.clause == groupClause:
		return q.failf(sqlerr.BadGroupKey, "Can't group on '%s'", it.name)
	case it.aggregated && q.inAggregate:
		return q.misplacedAggregate()
	}
	if it.aggregated {
		q.aggregateUses++
	}
	if it.windowed {
		q.windowUses++
	}
	return q.repeat(it.expr)
}

// key binds a whole entry of GROUP BY or ORDER BY. There a number is a position
// in the select list, and in ORDER BY an alias hides a column.
func (q *block) key(e ast.Expr) *plan.Expr {
	switch e := e.(type) {
	case *ast.Literal:
		if e.Kind == ast.Integer && e.Text[0] != '-' && !e.Parameter {
			n, _ := strconv.Atoi(e.Text) // too many digits give the greatest int
			if n < 1 || n > len(q.items) {
				return q.unknownColumn(e.Text)
			}
			return q.useItem(q.items[n-1])
		}
	case *ast.Column:
		if q.clause == orderClause {
			if aliased := q.alias(e); aliased != nil {
				return aliased
			}
		}
	}
	for _, it := range q.items {
		repeats := q.clause == groupClause || slices.Contains(q.groups.keys, it.expr)
		if it.source != nil && repeats && reflect.DeepEqual(it.source, e) {
			return q.useItem(it)
		}
	}
	return q.expr(e)
}
