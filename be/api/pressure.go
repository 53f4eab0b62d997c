package api

import "time"

// Pressure is how far a node's work exceeds its means.
type Pressure struct {
	// Over the last minute: the mean number of cores in use, and the share of the time
	// in which a load waited for memory.
	Cores, Queued float64
	// The queues of the group's IO limits.
	Requests, Bytes Queue
}

// Queue is those who wait under a limit.
type Queue struct {
	Length int64
	Waited time.Duration // by all together, since the node started
}
