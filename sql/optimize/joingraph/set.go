package joingraph

import (
	"iter"
	"math/bits"
)

// Set is a set of a graph's leaves, by position.
type Set uint64

// MaxLeaves is the most leaves that a graph has. Further joins stay inside its leaves.
const MaxLeaves = 64

// Only returns the set of one leaf.
func Only(leaf int) Set { return 1 << leaf }

// Has reports whether a leaf is in s.
func (s Set) Has(leaf int) bool { return s&Only(leaf) != 0 }

// Covers reports whether all of t is in s.
func (s Set) Covers(t Set) bool { return t&^s == 0 }

// Len returns the number of leaves in s.
func (s Set) Len() int { return bits.OnesCount64(uint64(s)) }

// First returns the lowest leaf of s, which is not empty.
func (s Set) First() int { return bits.TrailingZeros64(uint64(s)) }

// All yields the leaves in rising order.
func (s Set) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for rest := s; rest != 0 && yield(rest.First()); {
			rest &= rest - 1
		}
	}
}

// Subsets yields each subset but the empty one, after all of its own subsets.
func (s Set) Subsets() iter.Seq[Set] {
	return func(yield func(Set) bool) {
		for sub := s & -s; sub != 0 && yield(sub); {
			sub = (sub - s) & s
		}
	}
}
