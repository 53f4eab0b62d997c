package memory

import "runtime/debug"

// Empty removes every value, and returns the process's free memory to the system.
func (c *Cache) Empty() {
	c.Evict(func(string) bool { return true })
	debug.FreeOSMemory()
}
