package disk

import (
	"slices"

	"github.com/zeebo/xxh3"
)

// Evict removes the objects that lie directly in some folders, but for those to keep.
func (c *Cache) Evict(folders []string, keep []Object) {
	if !c.enter() {
		return
	}
	defer c.running.Done()
	kept := make(map[xxh3.Uint128]bool, len(keep))
	for _, o := range keep {
		kept[identify(o).hash] = true
	}
	for _, e := range c.files.index.all() {
		if slices.ContainsFunc(folders, e.key.isIn) && !kept[e.key.object] {
			c.files.drop(e)
		}
	}
}
