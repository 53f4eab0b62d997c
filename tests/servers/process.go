package servers

import (
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"
)

const startTimeout = 90 * time.Second

// Ports come from below the range that kernels hand to outgoing connections,
// one of which could take a port before its server does. Each has a guard port,
// held until the test ends, which keeps other test processes from picking it.
const (
	firstPort = 12000
	portCount = 10000
)

// FreePort returns a loopback port that stays this test's own, even while a
// server on it is restarted.
func FreePort(t Owner) int {
	t.Helper()
	var err error
	for range 100 {
		port := firstPort + rand.IntN(portCount)
		var guard, probe net.Listener
		if guard, err = net.Listen("tcp", loopback(port+portCount)); err != nil {
			continue
		}
		t.Cleanup(func() { _ = guard.Close() })
		if probe, err = net.Listen("tcp", loopback(port)); err == nil {
			_ = probe.Close()
			return port
		}
	}
	t.Fatalf("no free port: %v", err)
	return 0
}

func loopback(port int) string { return fmt.Sprintf("127.0.0.1:%d", port) }

// Process is a running program.
type Process struct {
	cmd    *exec.Cmd
	log    string
	exited chan struct{}
}

// Start runs cmd until the test ends, and collects its output. On Linux it also
// dies with the test process, however that ends.
func Start(t Owner, cmd *exec.Cmd) *Process {
	t.Helper()
	p := &Process{cmd: cmd, log: filepath.Join(t.TempDir(), "output"), exited: make(chan struct{})}
	log, err := os.Create(p.log)
	if err != nil {
		t.Fatal(err)
	}
	defer log.Close()
	cmd.Stdout, cmd.Stderr = log, log
	dieWithParent(cmd)
	started := make(chan error)
	go func() {
		// The kernel watches the thread that forked, not the process.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		defer close(p.exited)
		err := cmd.Start()
		started <- err
		if err == nil {
			_ = cmd.Wait()
		}
	}()
	if err := <-started; err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Kill)
	return p
}

// Kill ends the process as kill -9 does, and waits until it is gone.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have exited
	<-p.exited
}

// Output returns what the process has printed so far.
func (p *Process) Output() string {
	out, err := os.ReadFile(p.log)
	if err != nil {
		return err.Error()
	}
	return string(out)
}

// Await polls until ready returns nil. It fails the test, with the end of the
// output, if the process exits or takes too long.
func (p *Process) Await(t Owner, ready func() error) {
	t.Helper()
	fail := func(what string, err error) {
		t.Helper()
		out := p.Output()
		t.Fatalf("%s %s: %v\n%s", filepath.Base(p.cmd.Path), what, err, out[max(0, len(out)-8<<10):])
	}
	timeout := time.After(startTimeout)
	for err := ready(); err != nil; err = ready() {
		select {
		case <-p.exited:
			fail("exited before it was ready", err)
		case <-timeout:
			fail("did not become ready", err)
		case <-time.After(20 * time.Millisecond):
		}
	}
}
