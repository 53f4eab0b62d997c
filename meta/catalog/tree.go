package catalog

import (
	"cmp"

	"github.com/google/btree"
)

// A change copies one node on each level, so nodes are kept small.
const treeDegree = 8

// tree is an immutable sorted map. The zero value is empty.
type tree[K cmp.Ordered, V any] struct{ root *btree.BTreeG[pair[K, V]] }

type pair[K cmp.Ordered, V any] struct {
	key   K
	value V
}

func treeOf[K cmp.Ordered, V any](m map[K]V) tree[K, V] {
	t := tree[K, V]{}.fork()
	for k, v := range m {
		t.set(k, v)
	}
	return t
}

// get returns the zero value for a key that is absent.
func (t tree[K, V]) get(key K) (v V) {
	if t.root == nil {
		return v
	}
	p, _ := t.root.Get(pair[K, V]{key: key})
	return p.value
}

func (t tree[K, V]) values() (all []V) {
	if t.root != nil {
		t.root.Ascend(func(p pair[K, V]) bool {
			all = append(all, p.value)
			return true
		})
	}
	return all
}

func (t tree[K, V]) with(key K, value V) tree[K, V] {
	next := t.fork()
	next.set(key, value)
	return next
}

func (t tree[K, V]) without(key K) tree[K, V] {
	next := t.fork()
	next.root.Delete(pair[K, V]{key: key})
	return next
}

func (t tree[K, V]) fork() tree[K, V] {
	if t.root == nil {
		return tree[K, V]{btree.NewG(treeDegree, func(a, b pair[K, V]) bool { return a.key < b.key })}
	}
	// Clone writes to its receiver, and t may be shared between goroutines.
	private := *t.root
	return tree[K, V]{private.Clone()}
}

// set changes a tree that fork has returned, before it is shared.
func (t tree[K, V]) set(key K, value V) { t.root.ReplaceOrInsert(pair[K, V]{key, value}) }

func (t tree[K, V]) all(yield func(K, V) bool) {
	if t.root != nil {
		t.root.Ascend(func(p pair[K, V]) bool { return yield(p.key, p.value) })
	}
}

func (t tree[K, V]) filter(keep func(V) bool) tree[K, V] {
	kept := tree[K, V]{}.fork()
	for k, v := range t.all {
		if keep(v) {
			kept.set(k, v)
		}
	}
	return kept
}
