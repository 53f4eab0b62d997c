package exec

import (
	"time"
)

// OperatorProfile is what one operator did, over all its workers and all times that it ran.
type OperatorProfile struct {
	Rows int64 // that it yielded
	// Time is spent in the operator itself, summed over workers.
	Time                    time.Duration
	PeakBytes, SpilledBytes int64
	// CacheHits and CacheMisses count a scan's column chunks that were in the memory tier, and that were not.
	CacheHits, CacheMisses int64
}

// Profile is filled by one Run. The zero value is ready for use.
type Profile struct {
	operators []OperatorProfile
}

// Operators returns an entry for each node, in the order of plan.Walk. Call it after Run.
func (p *Profile) Operators() []OperatorProfile { return p.operators }
