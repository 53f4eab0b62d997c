package memory

import (
	"runtime"
	"runtime/debug"
)

// Empty removes every value, and returns the process's free memory to the system.
func (c *Cache) Empty() {
	c.Evict(func(string) bool { return true })
	runtime.GC() // the buffers in a sync.Pool outlive one collection
	debug.FreeOSMemory()
}
