package randomsql

import (
	"maps"
	"math/rand/v2"
	"regexp"
	"strings"
)

// A grammar has the expansions of each rule, in which {x} is any expansion of x.
// The first is the one that recursion ends with. Grammars leave out what Cistern
// does differently on purpose, such as 7/2.
type grammar map[string][]string

// with returns a grammar of the rules of both.
func (g grammar) with(more grammar) grammar {
	maps.Copy(more, g)
	return more
}

var symbol = regexp.MustCompile(`\{\w+\}`)

func (g grammar) expand(r *rand.Rand, rule string, depth int) string {
	choices := g[rule]
	if depth <= 0 {
		choices = choices[:1]
	}
	return symbol.ReplaceAllStringFunc(choices[r.IntN(len(choices))], func(name string) string {
		return g.expand(r, strings.Trim(name, "{}"), depth-1)
	})
}

type generator struct{ *rand.Rand }

func (g generator) pick(choices ...string) string { return choices[g.IntN(len(choices))] }
