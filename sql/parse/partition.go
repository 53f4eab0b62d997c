package parse

import (
	"math"
	"strings"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

var unbuiltPartitioning = constructs("HASH, KEY, LINEAR HASH")

// partitioning parses [AUTO] PARTITION BY.
func (p *parser) partitioning() *ast.Partitioning {
	s := &ast.Partitioning{Auto: p.accept("AUTO")}
	p.expect("PARTITION", "BY")
	p.refuse("PARTITION BY ", unbuiltPartitioning)
	if s.List = p.accept("LIST"); !s.List && !p.accept("RANGE") {
		p.expected("RANGE or LIST")
	}
	p.accept("COLUMNS")
	p.expect("(")
	if !s.List && p.acceptPair("DATE_TRUNC", "(") {
		s.Auto = true
		s.Columns, s.Unit = p.truncation()
	} else {
		s.Columns = list(p, p.name)
	}
	if !p.accept(")") {
		p.unsupported("PARTITION BY an expression other than RANGE (date_trunc(column, 'unit'))")
	}
	if p.is("SUBPARTITION") {
		p.unsupported("SUBPARTITION")
	}
	if !p.atSource() && p.accept("(") && !p.accept(")") {
		s.Partitions = p.partitionDefs()
	}
	return s
}

// truncation parses the arguments of date_trunc, in either order.
func (p *parser) truncation() (columns []string, unit string) {
	if p.tok.kind == text {
		unit = p.string()
		p.expect(",")
		columns = []string{p.name()}
	} else {
		columns = []string{p.name()}
		p.expect(",")
		unit = p.string()
	}
	p.expect(")")
	return columns, strings.ToLower(unit)
}

// partitionDefs parses the rest of a list in parentheses.
func (p *parser) partitionDefs() []ast.PartitionDef {
	defs := list(p, func() ast.PartitionDef {
		if p.is("FROM") {
			return p.partitionRun()
		}
		p.expect("PARTITION")
		return p.partitionDef()
	})
	p.closeList()
	return defs
}

func (p *parser) partitionRun() (d ast.PartitionDef) {
	p.expect("FROM")
	d.From = p.bound()
	p.expect("TO")
	d.To = p.bound()
	p.expect("INTERVAL")
	if d.Step = int64(p.countIn("INTERVAL", 1, math.MaxInt32)); p.tok.kind == word {
		d.Unit = p.unit()
	}
	return d
}

// partitionDef parses a name and its values.
func (p *parser) partitionDef() ast.PartitionDef {
	d := ast.PartitionDef{Name: p.name()}
	p.expect("VALUES")
	switch {
	case p.accept("IN"):
		p.expect("(")
		d.In = list(p, func() []*ast.Literal {
			if p.is("(") {
				return p.bound()
			}
			return []*ast.Literal{p.partitionValue()}
		})
		p.closeList()
	case p.acceptPair("LESS", "THAN"):
		if d.To = []*ast.Literal{nil}; !p.accept("MAXVALUE") {
			d.To = p.bound()
		}
	case p.accept("["):
		d.From = p.bound()
		p.expect(",")
		d.To = p.bound()
		p.expect(")")
	default:
		p.expected("LESS THAN, IN or [")
	}
	for more := true; more; {
		more = p.storageOption()
	}
	return d
}

func (p *parser) bound() []*ast.Literal {
	p.expect("(")
	values := list(p, p.partitionValue)
	p.closeList()
	return values
}

func (p *parser) partitionValue() *ast.Literal {
	if p.accept("MAXVALUE") {
		return nil
	}
	l, ok := p.expr().(*ast.Literal)
	if !ok || l.Kind == ast.Bits {
		p.fail(sqlerr.Unsupported("A partition's value other than a string, a number, NULL or MAXVALUE"))
	}
	return l
}

// showPartitions parses what follows SHOW PARTITIONS.
func (p *parser) showPartitions() ast.Statement {
	if !p.accept("FROM", "IN") {
		p.expected("FROM")
	}
	s := &ast.ShowPartitions{Table: p.tableName()}
	if p.accept("WHERE") {
		s.Where = p.expr()
	}
	if p.acceptPair("ORDER", "BY") {
		s.OrderBy = list(p, p.orderItem)
	}
	if p.is("LIMIT") {
		s.Limit = p.limit()
	}
	return s
}
