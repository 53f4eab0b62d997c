package function

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/cistern-db/cistern/sql/jsondoc"
	"github.com/cistern-db/cistern/sql/like"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

var plainName = regexp.MustCompile(`^[\pL_$][\pL\pN_$]*$`)

// jsonSearch takes a document, 'one' or 'all', a pattern, its escape, and the paths to look under.
func jsonSearch(c *Call) error {
	p := c.paths()
	return c.docs(func(dst []byte, row int) jsondoc.Doc {
		one := bytes.EqualFold(c.Args[1].Text(row), []byte("one"))
		if !one && !bytes.EqualFold(c.Args[1].Text(row), []byte("all")) {
			c.fail(sqlerr.New(sqlerr.NotOneOrAll, "The second argument of %s must be 'one' or 'all'", c.what))
		}
		escape := c.textOr(3, row, `\`)
		if characters(escape) > 1 {
			c.fail(sqlerr.New(sqlerr.WrongArguments, "The escape of %s is one character", c.what))
			return dst
		}
		doc, s := c.doc(0, row), search{pattern: like.Compile(c.Args[2].Text(row), escape), roots: map[int]bool{}}
		for arg := 4; arg < max(len(c.Args), 5); arg++ {
			path := p.at(arg, row)
			for _, root := range path.Find(nil, doc) {
				s.roots[cap(root)] = s.roots[cap(root)] || !path.EndsInCell()
			}
		}
		switch s.visit(doc, []byte("$"), false); {
		case len(s.found) == 0:
			c.Rows.Clear(row)
			return dst
		case one || len(s.found) == 1:
			return append(dst, s.found[0]...)
		default:
			return jsondoc.Array(dst, s.found)
		}
	})
}

type search struct {
	pattern *like.Pattern
	// roots is by capacity, in which the parts of one document differ. One that is false
	// counts only in an array: here [0] does not match what stands for an array of itself.
	roots map[int]bool
	found []jsondoc.Doc
}

func (s *search) visit(d jsondoc.Doc, path []byte, within bool) {
	anywhere, isRoot := s.roots[cap(d)]
	if within = within || anywhere || isRoot && path[len(path)-1] == ']'; within && d.IsString() && s.pattern.Match(d.Unquoted()) {
		s.found = append(s.found, jsondoc.Quote(nil, path))
	}
	index := 0
	for name, child := range d.Children() {
		switch {
		case d.IsArray():
			s.visit(child, fmt.Appendf(path, "[%d]", index), within)
		case plainName.Match(name.Unquoted()):
			s.visit(child, fmt.Appendf(path, ".%s", name.Unquoted()), within)
		default:
			s.visit(child, fmt.Appendf(path, ".%s", name), within)
		}
		index++
	}
}
