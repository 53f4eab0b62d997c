// Package place says which node of a group caches and scans what. It is rendezvous
// hashing, so all processes agree with no table to share, and a resize moves little.
package place

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"
)

// SharedBytes is the size up to which a table is not divided: every node of a group
// caches all of it, so that any of them can join it or answer for it alone.
const SharedBytes = 16 << 20

// Share is one node's part of what a group holds. The zero value is all of it.
type Share struct {
	// Nodes are known by their addresses, which, like their disk caches, outlast a restart.
	Nodes []string
	Self  int // a position in Nodes
}

// Owner returns the position in Nodes of the node that has a row group of a segment.
func (s Share) Owner(object string, rowGroup int) int {
	if len(s.Nodes) < 2 {
		return 0
	}
	// The second of a pair of row groups ranks the nodes in reverse, so the two never share
	// a node. That evens the shares, and a scan waits for the largest.
	key, reverse, owner, most := xxh3.HashStringSeed(object, uint64(rowGroup/2)), -uint64(rowGroup%2), 0, uint64(0)
	for i, node := range s.Nodes {
		if w := weight(node, key) ^ reverse; w >= most {
			owner, most = i, w
		}
	}
	return owner
}

// Has reports whether a row group of a segment is this node's.
func (s Share) Has(object string, rowGroup int) bool { return s.Owner(object, rowGroup) == s.Self }

// Rank returns nodes in the order in which they take a key, such as a table's id.
func Rank[N any](nodes []N, addr func(N) string, key uint64) []N {
	return slices.SortedStableFunc(slices.Values(nodes), func(a, b N) int {
		return cmp.Compare(weight(addr(b), key), weight(addr(a), key))
	})
}

func weight(node string, key uint64) uint64 { return xxh3.HashStringSeed(node, key) }
