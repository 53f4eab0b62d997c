package parse

import "github.com/cistern-db/cistern/sql/ast"

func (p *parser) over(c *ast.Call) ast.Expr {
	if p.is("(") {
		return &ast.Over{Call: c, Window: p.window()}
	}
	return &ast.Over{Call: c, Window: ast.Window{Base: p.name()}}
}

func (p *parser) namedWindow() ast.NamedWindow {
	name := p.name()
	p.expect("AS")
	return ast.NamedWindow{Name: name, Window: p.window()}
}

func (p *parser) window() (w ast.Window) {
	p.expect("(")
	if p.atName() && !p.is("ROWS", "RANGE", "GROUPS") {
		w.Base = p.name()
	}
	if p.acceptPair("PARTITION", "BY") {
		w.Partition = list(p, p.expr)
	}
	if p.acceptPair("ORDER", "BY") {
		w.Order = list(p, p.orderItem)
	}
	if p.is("ROWS", "RANGE", "GROUPS") {
		w.Frame = &ast.Frame{Unit: p.advance().key}
		between := p.accept("BETWEEN")
		if w.Frame.Start = p.frameBound(); between {
			p.expect("AND")
			w.Frame.End = p.frameBound()
		}
		if p.is("EXCLUDE") {
			p.unsupported("EXCLUDE in a frame")
		}
	}
	p.expect(")")
	return w
}

func (p *parser) frameBound() (b ast.FrameBound) {
	if p.acceptPair("CURRENT", "ROW") {
		return b
	}
	if !p.accept("UNBOUNDED") {
		b.Offset = p.operators(precAdd)
	}
	if b.Direction = 1; p.accept("PRECEDING") {
		b.Direction = -1
	} else if !p.accept("FOLLOWING") {
		p.expected("PRECEDING or FOLLOWING")
	}
	return b
}
