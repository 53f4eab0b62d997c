package parse

import (
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
)

var (
	units         = setOf("YEAR QUARTER MONTH WEEK DAY HOUR MINUTE SECOND MICROSECOND")
	compoundUnits = setOf(`YEAR_MONTH DAY_HOUR DAY_MINUTE DAY_SECOND DAY_MICROSECOND HOUR_MINUTE HOUR_SECOND
		HOUR_MICROSECOND MINUTE_SECOND MINUTE_MICROSECOND SECOND_MICROSECOND`)
)

// unit parses a simple unit, which ODBC spells with a prefix.
func (p *parser) unit() string {
	unit := strings.TrimPrefix(p.tok.key, "SQL_TSI_")
	if !units[unit] {
		p.expected("a unit of time, such as DAY")
	}
	p.advance()
	return strings.ToLower(unit)
}

func (p *parser) anyUnit() string {
	if compoundUnits[p.tok.key] {
		return strings.ToLower(p.advance().key)
	}
	return p.unit()
}

// interval parses what follows INTERVAL: a count and its unit, or the arguments of a function.
func (p *parser) interval() ast.Expr {
	var count ast.Expr
	if p.is("(") {
		count = p.operand()
		if row, ok := count.(*ast.Row); ok {
			return callOf("interval", row.Items...)
		}
		count = p.operatorsAfter(count, precOr)
	} else {
		count = p.expr()
	}
	return &ast.Interval{Count: count, Unit: p.anyUnit()}
}

// extract parses (unit FROM time).
func (p *parser) extract(c *ast.Call) {
	if unit := p.anyUnit(); strings.Contains(unit, "_") {
		c.Args = []ast.Expr{stringLiteral(unit)}
	} else {
		c.Name = unit
	}
	p.expect("FROM")
	c.Args = append(c.Args, p.expr())
}

// getFormat parses (type, standard).
func (p *parser) getFormat(c *ast.Call) {
	kind, ok := map[string]string{"DATE": "date", "TIME": "time", "DATETIME": "datetime", "TIMESTAMP": "datetime"}[p.tok.key]
	if !ok {
		p.expected("DATE, TIME or DATETIME")
	}
	p.advance()
	p.expect(",")
	c.Args = []ast.Expr{stringLiteral(kind), p.expr()}
}
