package meter

import (
	"sync"
	"syscall"
	"time"
)

// waitingWeight is what a node's time counts for while it waits under an IO limit: one part in so many.
const waitingWeight = 20

// process is the one that all meters run in.
var process = cpu{used: processTime, shares: map[*share]bool{}}

func processTime() time.Duration {
	var u syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &u) // it fails only for bad arguments
	return time.Duration(u.Utime.Nano() + u.Stime.Nano())
}

// cpu divides a process's CPU time among its nodes. Go cannot tell what a goroutine has
// used, so with several nodes it goes by how long each has had work.
type cpu struct {
	used func() time.Duration

	mu      sync.Mutex
	shares  map[*share]bool
	divided time.Duration
}

// share is a node's part.
type share struct {
	// look returns for how long in all the node has had work and has waited for the store.
	look func() (busy, blocked time.Duration, awake bool)

	// These are under cpu.mu.
	busy, blocked time.Duration // at the last division
	total, shared time.Duration
}

func (c *cpu) join(s *share) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.divide()
	c.shares[s] = true
}

func (c *cpu) leave(s *share) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.shares, s)
}

// read returns the CPU time of s so far, and how much of that is an estimate.
func (c *cpu) read(s *share) (total, shared time.Duration) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.divide()
	return s.total, s.shared
}

func (c *cpu) divide() {
	used := c.used() - c.divided
	c.divided += used
	weights, sum := map[*share]float64{}, 0.0
	for s := range c.shares {
		busy, blocked, awake := s.look()
		worked := busy - s.busy
		weight := max(worked-(blocked-s.blocked), worked/waitingWeight)
		if awake {
			weight++ // a nanosecond, which decides only if none had work
		}
		s.busy, s.blocked = busy, blocked
		weights[s], sum = float64(weight), sum+float64(weight)
	}
	for s, weight := range weights {
		if weight == 0 {
			continue
		}
		part := time.Duration(float64(used) * weight / sum)
		if s.total += part; len(weights) > 1 {
			s.shared += part
		}
	}
}
