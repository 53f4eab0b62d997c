package parse

import (
	"slices"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

func (p *parser) groupBy() []ast.Expr {
	items := list(p, p.groupItem)
	if p.acceptPair("WITH", "ROLLUP") {
		return []ast.Expr{p.rollup(items)}
	}
	return items
}

func (p *parser) groupItem() ast.Expr {
	switch {
	case p.acceptPair("ROLLUP", "("):
		defer p.closeList()
		return p.rollup(list(p, p.expr))
	case p.acceptPair("CUBE", "("):
		defer p.closeList()
		return p.cube(list(p, p.expr))
	case p.acceptPair("GROUPING", "SETS"):
		g := &ast.GroupingSets{}
		p.expect("(")
		g.Sets = list(p, func() []int {
			if p.acceptPair("(", ")") {
				return nil
			}
			return addKeys(g, p.expr())
		})
		p.closeList()
		return g
	case p.is("ALL"):
		p.unsupported("GROUP BY ALL")
	}
	return p.expr()
}

// addKeys adds a key, or a row of keys that count as one, and returns their positions.
func addKeys(g *ast.GroupingSets, e ast.Expr) (positions []int) {
	keys := []ast.Expr{e}
	if row, ok := e.(*ast.Row); ok {
		keys = row.Items
	}
	for _, key := range keys {
		positions, g.Keys = append(positions, len(g.Keys)), append(g.Keys, key)
	}
	return positions
}

// extend adds, for each item, the sets that next derives from those so far.
func (p *parser) extend(items []ast.Expr, bases func(sets [][]int) [][]int) ast.Expr {
	g := &ast.GroupingSets{Sets: [][]int{nil}}
	for _, item := range items {
		keys := addKeys(g, item)
		for _, base := range bases(g.Sets) {
			g.Sets = append(g.Sets, slices.Concat(base, keys))
		}
		if len(g.Sets) > ast.MaxGroupingSets {
			p.fail(sqlerr.New(sqlerr.TooManyColumns, "Too many grouping sets: the limit is %d", ast.MaxGroupingSets))
			break
		}
	}
	slices.Reverse(g.Sets)
	return g
}

func (p *parser) rollup(items []ast.Expr) ast.Expr {
	return p.extend(items, func(sets [][]int) [][]int { return sets[len(sets)-1:] })
}

func (p *parser) cube(items []ast.Expr) ast.Expr {
	return p.extend(items, func(sets [][]int) [][]int { return sets })
}
