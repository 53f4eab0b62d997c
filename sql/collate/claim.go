package collate

import (
	"strings"

	"github.com/cistern-db/cistern/sql/types"
)

// A Claim is an operand's collation, and how firmly it holds it.
type Claim struct {
	Collation    types.Collation // not zero
	Coercibility types.Coercibility
}

// String spells c as MySQL's errors do.
func (c Claim) String() string { return "(" + Name(c.Collation) + "," + c.Coercibility.String() + ")" }

// Meet returns what two operands are compared or joined under, by MySQL's rules, or false if they do not mix.
func (c Claim) Meet(d Claim) (_ Claim, ok bool) {
	if d.Coercibility < c.Coercibility {
		c, d = d, c
	}
	if Charset(c.Collation) != Charset(d.Collation) {
		return c.meetCharset(d)
	}
	switch {
	case c.Coercibility < d.Coercibility || c.Collation == d.Collation:
		return c, true
	case c.Coercibility == types.Explicit:
		return c, false
	case d.Collation == Bytes || isBin(d.Collation) && !isBin(c.Collation):
		// MySQL refuses two _bin collations. Here text with no collation meets any.
		return d, true
	case isBin(c.Collation):
		return c, true
	default:
		return Claim{Bin(c.Collation), types.Unsettled}, true
	}
}

// meetCharset is Meet across character sets, where c is at least as firm as d.
func (c Claim) meetCharset(d Claim) (_ Claim, ok bool) {
	from, to := breadth[Charset(d.Collation)], breadth[Charset(c.Collation)]
	if c.Coercibility == d.Coercibility && from > to {
		return d, true
	}
	return c, to > from || to >= breadth["utf8mb3"] || d.Collation == Binary || d.Coercibility >= types.SystemConstant
}

// breadth is greater for a set that holds another's characters.
var breadth = map[string]int{"ascii": 1, "latin1": 2, "utf8mb3": 3, "utf8mb4": 4, "binary": 5}

func isBin(c types.Collation) bool { return strings.HasSuffix(Name(c), "_bin") }
