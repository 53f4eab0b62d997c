// Package sweep decides which objects of the store nothing can reach.
//
// Its facts must be gathered in this order: the listing, the survey of the nodes, the head.
// Then a listed object whose transaction has ended is named by no commit after the head,
// unless it can be reached from the head. And the horizon is a checkpoint that no node reads
// before, so whatever a node can reach is reached from the horizon, or named by a record since.
package sweep

import (
	"fmt"
	"strings"
	"time"

	"github.com/cistern-db/cistern/meta/archive"
	"github.com/cistern-db/cistern/meta/hold"
	"github.com/cistern-db/cistern/store"
)

// errorLogLife is how long the report of a load's rejected rows is kept.
const errorLogLife = 3 * 24 * time.Hour

// Horizon returns the last record up to limit that has a checkpoint among the objects, or 0.
// It refuses a store that is ahead of the log: etcd then knows too few of the live objects.
func Horizon(objects []store.Object, limit, head uint64) (horizon uint64, _ error) {
	for _, o := range objects {
		seq, checkpoint, ok := lastRecord(o.Name)
		if ok && seq > head {
			return 0, fmt.Errorf("the store has record %d, and the commit log in etcd ends at %d: etcd has lost data or was restored", seq, head)
		}
		if ok && checkpoint && seq <= limit {
			horizon = max(horizon, seq)
		}
	}
	return horizon, nil
}

func lastRecord(name string) (seq uint64, checkpoint, ok bool) {
	if strings.HasPrefix(name, Tables) { // nearly all are
		return 0, false, false
	}
	if span, ok := archive.ParseSpan(name); ok {
		return span.Last, false, true
	}
	seq, ok = archive.ParseCheckpoint(name)
	return seq, true, ok
}

// Facts is all that the decision rests on.
type Facts struct {
	Now     time.Time
	Survey  hold.Survey
	Horizon uint64
	Live    map[string]bool
}

// Garbage reports whether a listed object may be deleted. One whose name it does not know may not.
func (f Facts) Garbage(name string) bool {
	if f.Live[name] {
		return false
	}
	if writer, txn, ok := parseWritten(name); ok {
		return f.Survey.Ended(writer, txn)
	}
	if seq, checkpoint, ok := lastRecord(name); ok {
		return seq < f.Horizon || seq == f.Horizon && !checkpoint
	}
	seconds, ok := parseErrorLog(name)
	return ok && seconds < f.Now.Add(-errorLogLife).Unix()
}
