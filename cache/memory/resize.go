package memory

// Resize changes the cap, and evicts what no longer fits. Ristretto would wait with that until its next admission.
func (c *Cache) Resize(capBytes int64) {
	c.capBytes.Store(capBytes)
	doomed := map[string]bool{}
	c.mu.Lock()
	if c.windowBytes > capBytes/windowShare {
		for _, e := range c.window {
			doomed[e.key.Object] = true
		}
	}
	c.mu.Unlock()

	c.open.RLock()
	c.main.UpdateMaxCost(capBytes - capBytes/windowShare)
	excess := -c.main.RemainingCost()
	c.main.IterValues(func(e *entry) (stop bool) {
		if excess > 0 {
			doomed[e.key.Object], excess = true, excess-e.cost
		}
		return excess <= 0
	})
	c.open.RUnlock()
	if len(doomed) > 0 {
		c.Evict(func(object string) bool { return doomed[object] })
	}
}
