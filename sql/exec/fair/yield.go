package fair

import (
	"os"
	"runtime"
	"sync"
	"syscall"
	"time"
)

// A yielder lends a worker's core to the rest of the process.
//
// Go polls the network only when a core has nothing to run, and runtime.Gosched
// leaves it the caller to run. So the worker waits for a byte that it has sent
// itself: the poll that finds the byte finds every socket that is ready, too.
type yielder struct {
	mu   sync.Mutex
	next time.Duration
	pipe *os.File // to write to
	poll syscall.RawConn
}

// yield is told whether other goroutines wait for a core. Those that never give
// way, as those of a load, get no more than half of the worker's time from it.
func (y *yielder) yield(contended bool) {
	if !y.mu.TryLock() {
		return
	}
	defer y.mu.Unlock()
	start := clock()
	if contended && start < y.next {
		return
	}
	y.awaitPoll()
	runtime.Gosched() // the poll may have put the worker first
	end := clock()
	y.next = end + min(end-start, turn)
}

// awaitPoll may fail, as for want of file descriptors. That only leaves polling to Go.
func (y *yielder) awaitPoll() {
	if y.poll == nil {
		r, w, err := os.Pipe()
		if err != nil {
			return
		}
		y.pipe = w
		y.poll, _ = r.SyscallConn() // which fails only for nil
	}
	var token [1]byte
	sent := false
	_ = y.poll.Read(func(fd uintptr) (done bool) {
		if sent {
			_, _ = syscall.Read(int(fd), token[:])
			return true
		}
		_, err := y.pipe.Write(token[:])
		sent = true
		return err != nil
	})
}
