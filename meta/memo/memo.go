// Package memo keeps a few values that are costly to load and never change.
package memo

import (
	"context"
	"slices"
	"sync"
)

// Cache is safe for concurrent use. Callers that want one key share one load.
type Cache[K comparable, V any] struct {
	// Limit is how many values it keeps, those that were used last. Zero is no limit.
	Limit int

	mu      sync.Mutex
	entries map[K]*entry[V]
	order   []K // only with a Limit
}

type entry[V any] struct {
	turn   chan struct{} // held to load
	loaded chan struct{} // closed once value is set
	value  V
}

// Get returns the value of key. An error is not kept.
func (c *Cache[K, V]) Get(ctx context.Context, key K, load func() (V, error)) (v V, err error) {
	e := c.entry(key)
	select {
	case <-e.loaded:
		return e.value, nil
	case <-ctx.Done():
		return v, ctx.Err()
	case e.turn <- struct{}{}:
	}
	if v, err = load(); err != nil {
		<-e.turn
		return v, err
	}
	e.value = v
	close(e.loaded) // and the turn is never given up
	return v, nil
}

func (c *Cache[K, V]) entry(key K) *entry[V] {
	c.mu.Lock()
	defer c.mu.Unlock()
	e := c.entries[key]
	if e == nil {
		if c.entries == nil {
			c.entries = map[K]*entry[V]{}
		}
		e = &entry[V]{turn: make(chan struct{}, 1), loaded: make(chan struct{})}
		c.entries[key] = e
	}
	if c.Limit > 0 {
		c.order = append(slices.DeleteFunc(c.order, func(k K) bool { return k == key }), key)
		if len(c.order) > c.Limit {
			delete(c.entries, c.order[0])
			c.order = slices.Delete(c.order, 0, 1)
		}
	}
	return e
}

// Keep drops the values of all other keys.
func (c *Cache[K, V]) Keep(keys map[K]bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for k := range c.entries {
		if !keys[k] {
			delete(c.entries, k)
		}
	}
}
