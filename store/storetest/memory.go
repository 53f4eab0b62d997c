// Package storetest has what tests need of a store: a bucket in memory, a
// wrapper that injects faults, a file system that crashes, and the contract
// that every bucket must meet.
package storetest

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/cistern-db/cistern/store"
)

type memory struct {
	mu      sync.RWMutex
	objects map[string][]byte
}

// NewMemory returns an empty bucket in memory.
func NewMemory() store.Bucket { return &memory{objects: map[string][]byte{}} }

func (m *memory) Put(ctx context.Context, name string, data []byte) error {
	if err := cmp.Or(ctx.Err(), store.CheckName(name)); err != nil {
		return err
	}
	data = bytes.Clone(data)
	m.mu.Lock()
	defer m.mu.Unlock()
	m.objects[name] = data
	return nil
}

func (m *memory) find(ctx context.Context, name string) ([]byte, error) {
	if err := cmp.Or(ctx.Err(), store.CheckName(name)); err != nil {
		return nil, err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	data, ok := m.objects[name]
	if !ok {
		return nil, fmt.Errorf("%q: %w", name, store.ErrNotFound)
	}
	return data, nil
}

func (m *memory) Get(ctx context.Context, name string) ([]byte, error) {
	data, err := m.find(ctx, name)
	return bytes.Clone(data), err
}

func (m *memory) ReadAt(ctx context.Context, name string, p []byte, off int64) error {
	if len(p) == 0 {
		return cmp.Or(ctx.Err(), store.CheckName(name))
	}
	data, err := m.find(ctx, name)
	if err != nil {
		return err
	}
	if off < 0 || off > int64(len(data)-len(p)) {
		return fmt.Errorf("%q: %w", name, store.ErrRange)
	}
	copy(p, data[off:])
	return nil
}

func (m *memory) Delete(ctx context.Context, name string) error {
	if err := cmp.Or(ctx.Err(), store.CheckName(name)); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	delete(m.objects, name)
	return nil
}

func (m *memory) List(ctx context.Context, prefix string) iter.Seq2[store.Object, error] {
	return func(yield func(store.Object, error) bool) {
		var found []store.Object
		m.mu.RLock()
		for name, data := range m.objects {
			if strings.HasPrefix(name, prefix) {
				found = append(found, store.Object{Name: name, Size: int64(len(data))})
			}
		}
		m.mu.RUnlock()
		slices.SortFunc(found, func(a, b store.Object) int { return strings.Compare(a.Name, b.Name) })
		for i := 0; ; i++ {
			if err := cmp.Or(ctx.Err(), store.CheckPrefix(prefix)); err != nil {
				yield(store.Object{}, err)
				return
			}
			if i == len(found) || !yield(found[i], nil) {
				return
			}
		}
	}
}
