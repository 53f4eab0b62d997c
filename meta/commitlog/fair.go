package commitlog

import (
	"context"
	"math/rand/v2"
	"time"

	"github.com/cistern-db/cistern/meta/turn"
)

const (
	logTurn = "log"
	// hungryAfter is how long a node may keep losing before it asks the others to wait.
	hungryAfter = 500 * time.Millisecond
	// turnPatience is as long as a lease, which ends the turn of a node that has stalled.
	turnPatience = 5 * time.Second
	// Of a crowd that tries at once all but one lose, and each costs etcd a write. So from its second loss
	// in a row a node pauses for a random time, up to a limit that doubles from leastPause to mostPause.
	leastPause = 2 * time.Millisecond
	mostPause  = 64 * time.Millisecond
)

// fairness keeps a busy node from starving the others. The winner of one record has a head
// start on the next, because it need not decode it. It is for the goroutine that writes.
type fairness struct {
	turns       *turn.Queues
	losingSince time.Time
	pause       time.Duration // the limit
	release     func()        // set while it has the turn
}

// wait comes before an attempt. It does no I/O unless this node is hungry, and a failure only ends the wait.
func (f *fairness) wait(ctx context.Context) {
	hungry := !f.losingSince.IsZero() && time.Since(f.losingSince) >= hungryAfter
	if f.release == nil && !hungry && f.pause > 0 {
		time.Sleep(rand.N(f.pause))
	}
	if f.release != nil || !hungry && !f.turns.Taken(logTurn) {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, turnPatience)
	defer cancel()
	if hungry {
		f.release, _ = f.turns.Take(ctx, logTurn)
	} else {
		_ = f.turns.Await(ctx, logTurn)
	}
}

// note comes after an attempt.
func (f *fairness) note(overtaken bool) {
	if overtaken {
		if f.losingSince.IsZero() {
			f.losingSince = time.Now()
		} else {
			f.pause = min(max(2*f.pause, leastPause), mostPause)
		}
		return
	}
	if f.release != nil {
		f.release()
	}
	f.losingSince, f.release, f.pause = time.Time{}, nil, 0
}
