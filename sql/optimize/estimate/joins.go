package estimate

import (
	"cmp"
	"slices"

	"github.com/cistern-db/cistern/sql/optimize/joingraph"
	"github.com/cistern-db/cistern/sql/plan"
)

// leastUnmatched is the least share of rows that an anti join is expected to
// keep: nobody asks for what cannot be there.
const leastUnmatched = 0.1

// Joins estimates the join of any set of a graph's leaves. The estimate depends
// on the set alone, not on the order in which it is joined.
type Joins struct {
	graph   *joingraph.Graph
	leaves  []*Relation
	factors []float64 // by how much each leaf multiplies the rows, before any condition
	missing []float64 // the share of rows in which an outer join finds nothing in each leaf
	bySize  []int     // leaves, the largest table first
	keys    [][]key   // by leaf
	tests   []test

	// Scratch for Rows, which a search calls thousands of times.
	seen    []seenClass // by class
	commons []Values    // likewise
	pairs   []pair
}

// key is a leaf's member of a class.
type key struct {
	class  int
	values Values
	// reduced is what is left of values once the leaves of reducers are attached.
	reduced  Values
	reducers joingraph.Set
}

// test is the predicates that need the same leaves.
type test struct {
	needs joingraph.Set
	share float64
}

type seenClass struct {
	leaves joingraph.Set
	values *Values // that all those leaves have
}

// Joins returns the estimates for a graph.
func (e *Estimator) Joins(g *joingraph.Graph) *Joins {
	n := len(g.Leaves)
	j := &Joins{graph: g, keys: make([][]key, n), missing: make([]float64, n)}
	j.seen, j.commons = make([]seenClass, len(g.Classes)), make([]Values, len(g.Classes))
	for i, leaf := range g.Leaves {
		r := e.Of(leaf.Node)
		j.leaves, j.factors, j.bySize = append(j.leaves, r), append(j.factors, r.Rows), append(j.bySize, i)
	}
	sizes := slices.Clone(j.factors)
	for class, c := range g.Classes {
		for _, m := range c.Members {
			v := j.leaves[m.Leaf].Expr(m.Expr)
			if keys := j.keys[m.Leaf]; len(keys) == 0 || keys[len(keys)-1].class != class {
				j.keys[m.Leaf] = append(keys, key{class: class, values: v})
			}
			if v.source != nil {
				sizes[m.Leaf] = max(sizes[m.Leaf], v.source.rows)
			}
		}
	}
	slices.SortStableFunc(j.bySize, func(a, b int) int { return cmp.Compare(sizes[b], sizes[a]) })
	for i, leaf := range g.Leaves {
		if leaf.Attach != nil {
			j.attach(i, leaf.Attach)
		}
	}
	j.addTests()
	for leaf := range g.Leaves {
		j.reduce(leaf)
	}
	return j
}

// reduce notes the subqueries that filter one leaf alone. They thin its keys as its own filters do.
func (j *Joins) reduce(leaf int) {
	own, share := joingraph.Only(leaf), 1.0
	var reducers, scalars joingraph.Set
	for i, l := range j.graph.Leaves {
		switch {
		case l.Attach != nil && l.Attach.Kind == plan.Semi && l.Needs == own:
			reducers, share = reducers|joingraph.Only(i), share*j.factors[i]
		case i != leaf && (j.leaves[i].Rows == 1 && len(j.keys[i]) == 0 || l.Attach != nil && l.Attach.Kind == plan.Single):
			scalars |= joingraph.Only(i)
		}
	}
	for _, t := range j.tests {
		if t.needs.Has(leaf) && (own | scalars).Covers(t.needs) {
			reducers, share = reducers|t.needs, share*t.share
		}
	}
	rows := j.leaves[leaf].Rows
	for i := range j.keys[leaf] {
		k := &j.keys[leaf][i]
		k.reduced, k.reducers = k.values.thinned(rows, rows*share).within(rows), reducers
	}
}

func (j *Joins) attach(leaf int, join *plan.Join) {
	m := j.matching(leaf, join.Conditions)
	switch join.Kind {
	case plan.Semi:
		j.factors[leaf] = m.found
	case plan.Anti:
		j.factors[leaf] = max(1-m.found, leastUnmatched)
	case plan.LeftOuter:
		j.factors[leaf] = max(m.share*j.leaves[leaf].Rows+1-m.found, 1)
		j.missing[leaf] = max(1-m.found, leastUnmatched) / j.factors[leaf]
	default:
		j.factors[leaf] = 1
	}
}

func (j *Joins) addTests() {
	groups := map[joingraph.Set][]*plan.Expr{}
	for _, p := range j.graph.Predicates {
		if groups[p.Needs] == nil {
			j.tests = append(j.tests, test{needs: p.Needs})
		}
		groups[p.Needs] = append(groups[p.Needs], p.Expr)
	}
	for i, t := range j.tests {
		j.tests[i].share = j.matching(t.needs.First(), groups[t.needs]).share
	}
}

// matching estimates conditions between one leaf and the rest.
func (j *Joins) matching(leaf int, conditions []*plan.Expr) match {
	return matching(newRelation(maxRows, j.column), j.leaves[leaf], func(id plan.ColumnID) bool {
		owner, ok := j.graph.Owner(id)
		return ok && owner == leaf
	}, conditions)
}

// column returns a column as its leaf yields it.
func (j *Joins) column(id plan.ColumnID) Values {
	leaf, ok := j.graph.Owner(id)
	if !ok {
		return unknown(unknownRows)
	}
	v := j.leaves[leaf].Column(id)
	v.Nulls += (1 - v.Nulls) * j.missing[leaf]
	return v
}

// Leaf returns the estimate of one leaf by itself.
func (j *Joins) Leaf(leaf int) *Relation { return j.leaves[leaf] }

// Rows estimates the join of a set, under every condition that it covers.
func (j *Joins) Rows(s joingraph.Set) float64 {
	clear(j.seen)
	rows := 1.0
	for _, leaf := range j.bySize {
		if s.Has(leaf) {
			rows = min(rows*j.factors[leaf]*j.add(leaf, s), maxRows)
		}
	}
	for _, t := range j.tests {
		if s.Covers(t.needs) {
			rows *= t.share
		}
	}
	return max(rows, 1)
}

// add returns the share of pairs that are left by the equalities between a leaf
// and those seen before. The ones that it has with a single other leaf are a composite key.
func (j *Joins) add(leaf int, s joingraph.Set) float64 {
	var once, twice joingraph.Set
	for i := range j.keys[leaf] {
		others := j.seen[j.keys[leaf][i].class].leaves
		once, twice = once|others, twice|once&others
	}
	partner := j.closest(leaf, twice)
	share := 1.0
	j.pairs = j.pairs[:0]
	for i := range j.keys[leaf] {
		k := &j.keys[leaf][i]
		seen, values := &j.seen[k.class], &k.values
		if s.Covers(k.reducers) {
			values = &k.reduced
		}
		switch {
		case seen.leaves == 0:
			seen.values = values
		case seen.leaves&partner != 0:
			j.pairs = append(j.pairs, pair{*seen.values, *values})
		default:
			share *= present(seen.values, values) / domain(seen.values, values)
		}
		if seen.leaves |= joingraph.Only(leaf); seen.leaves != j.graph.Classes[k.class].Leaves && seen.values != values {
			j.commons[k.class] = common(*seen.values, *values)
			seen.values = &j.commons[k.class]
		}
	}
	if partner != 0 {
		share *= keyShare(j.pairs)
	}
	return share
}

// closest returns the candidate that shares the most classes with a leaf, if there is any.
func (j *Joins) closest(leaf int, candidates joingraph.Set) (best joingraph.Set) {
	most := 0
	for other := range candidates.All() {
		shared := 0
		for _, k := range j.keys[leaf] {
			if j.seen[k.class].leaves.Has(other) {
				shared++
			}
		}
		if shared > most {
			best, most = joingraph.Only(other), shared
		}
	}
	return best
}

// common returns the values of v that are equal to one of w.
func common(v, w Values) Values {
	v.Distinct = max(v.Distinct*w.Distinct/domain(&v, &w), 1)
	v.domain, v.Nulls = min(v.domain, w.domain), 0
	return v
}

// relation is Rows with the columns too.
func (j *Joins) relation(s joingraph.Set) *Relation {
	rows := j.Rows(s)
	return newRelation(rows, func(id plan.ColumnID) Values {
		leaf, ok := j.graph.Owner(id)
		v := j.column(id)
		if !ok {
			return v
		}
		thinned := v.thinned(j.leaves[leaf].Rows, min(rows, j.matched(leaf, s))).Distinct
		for _, equal := range j.equals(id, leaf, s) {
			v = common(v, equal)
		}
		v.Distinct = min(v.Distinct, thinned)
		return v
	})
}

// matched returns how many of a leaf's rows find their keys in the rest of s.
func (j *Joins) matched(leaf int, s joingraph.Set) float64 {
	share := 1.0
	for _, k := range j.keys[leaf] {
		for _, m := range j.graph.Classes[k.class].Members {
			if m.Leaf != leaf && s.Has(m.Leaf) {
				share = min(share, Found(k.values, j.leaves[m.Leaf].Expr(m.Expr)))
			}
		}
	}
	return j.leaves[leaf].Rows * share
}

// equals returns the values in s that a column of a leaf must be among.
func (j *Joins) equals(id plan.ColumnID, leaf int, s joingraph.Set) (all []Values) {
	is := func(e *plan.Expr) bool { return e.Op == plan.OpColumn && e.Column == id }
	for _, k := range j.keys[leaf] {
		members := j.graph.Classes[k.class].Members
		if slices.ContainsFunc(members, func(m joingraph.Member) bool { return is(m.Expr) }) {
			for _, m := range members {
				if m.Leaf != leaf && s.Has(m.Leaf) {
					all = append(all, j.leaves[m.Leaf].Expr(m.Expr))
				}
			}
		}
	}
	for other := range s.All() {
		if join := j.graph.Leaves[other].Attach; join != nil && join.Kind == plan.Semi {
			for _, e := range join.Conditions {
				l, r, ok := joingraph.Equality(e)
				if ok && is(r) {
					l, r = r, l
				}
				if ok && is(l) && j.graph.Reads(r) == joingraph.Only(other) {
					all = append(all, j.leaves[other].Expr(r))
				}
			}
		}
	}
	return all
}
