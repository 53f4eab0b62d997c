package disk

import (
	"context"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/cistern-db/cistern/store"
)

// Evict removes the objects that lie directly in some folders, but for those to keep.
// What is on its way reaches its readers, but is not cached.
func (c *Cache) Evict(folders []string, keep []Object) {
	if !c.enter() {
		return
	}
	defer c.running.Done()
	kept := make(map[xxh3.Uint128]bool, len(keep))
	for _, o := range keep {
		kept[identify(o).hash] = true
	}
	doomed := func(k key) bool { return slices.ContainsFunc(folders, k.isIn) && !kept[k.object] }
	c.doomFetches(doomed)
	for _, e := range c.files.index.all() {
		if doomed(e.key) {
			c.files.drop(e)
		}
	}
}

// doomFetches also ends the refills that are queued, since no reader stands for them.
func (c *Cache) doomFetches(doomed func(key) bool) {
	c.landing.Lock()
	defer c.landing.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.endRefills()
	c.refills, c.endRefills = context.WithCancel(store.Background(c.ctx))
	for f := range c.flying {
		f.doomed = f.doomed || doomed(f.object.key(f.first))
	}
}
