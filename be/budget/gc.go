package budget

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// garbageBytes is how much the heap may grow between two collections. Go's
	// default lets it double, which would double the memory tier. Collecting a
	// large heap often is cheap here, as cached columns hold no pointers.
	garbageBytes = 256 << 20
	// maxPercent keeps an idle process small.
	maxPercent = 400
)

// Enforce sets Go's soft memory limit and, unless GOGC is set, keeps garbage to
// a fixed amount for the rest of the process's life.
func Enforce(limit int64) {
	debug.SetMemoryLimit(limit)
	if os.Getenv("GOGC") == "" {
		pace(0)
	}
}

// pace runs again after each collection, which frees its sentinel.
func pace(last int) {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	percent := int(min(max(garbageBytes*100/max(live[0].Value.Uint64(), 1), 1), maxPercent))
	if percent != last {
		debug.SetGCPercent(percent)
	}
	runtime.AddCleanup(new([64]byte), pace, percent)
}
