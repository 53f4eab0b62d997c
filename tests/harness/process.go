package harness

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"
)

// patience bounds a start or a stop, on however loaded a machine.
const patience = 2 * time.Minute

// Process is a cistern command, which may be started again after it has ended.
type Process struct {
	Args []string
	Env  []string // added to this process's, less its CISTERN_ variables
	Dir  string
	// Wrapper is a command that runs the binary, such as taskset.
	Wrapper []string
	// Program, if set, is run in place of Binary.
	Program string

	// The addresses in the ready message of the last start.
	MySQL, HTTP, Flight string

	cmd    *exec.Cmd
	output *transcript
	ended  chan struct{}
}

// Start returns once the process is ready. If it ends before that, the error
// has its output.
func (p *Process) Start() error {
	binary, err := Binary()
	if err != nil {
		return err
	}
	argv := slices.Concat(p.Wrapper, []string{cmp.Or(p.Program, binary)}, p.Args)
	cmd, output, ended := exec.Command(argv[0], argv[1:]...), &transcript{ready: make(chan struct{})}, make(chan struct{})
	inherited := slices.DeleteFunc(os.Environ(), func(v string) bool { return strings.HasPrefix(v, "CISTERN_") })
	cmd.Env, cmd.Dir, cmd.SysProcAttr = append(inherited, p.Env...), p.Dir, diesWithParent()
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, output, time.Second
	if err := cmd.Start(); err != nil {
		return err
	}
	p.cmd, p.output, p.ended = cmd, output, ended
	go func() {
		_ = cmd.Wait() // ProcessState has the result
		close(ended)
	}()
	select {
	case <-output.ready:
		p.MySQL, p.HTTP, p.Flight = p.Told("MySQL"), p.Told("HTTP"), p.Told("Flight")
		return nil
	case <-ended:
		return p.failure(cmd.ProcessState.String())
	case <-time.After(patience):
		p.Kill()
		return p.failure("not ready in time")
	}
}

func (p *Process) failure(what string) error {
	return fmt.Errorf("cistern %s: %s\n%s", p.Args[0], what, p.Output())
}

// Output returns what the process has printed since its last start.
func (p *Process) Output() string {
	if p.output == nil {
		return ""
	}
	p.output.mu.Lock()
	defer p.output.mu.Unlock()
	return p.output.text.String()
}

// Told returns the rest of the ready message's line that starts with name.
func (p *Process) Told(name string) string {
	if match := regexp.MustCompile(`(?m)^` + name + ` +(.*)$`).FindStringSubmatch(p.Output()); match != nil {
		return match[1]
	}
	return ""
}

// PID returns the id of the process.
func (p *Process) PID() int { return p.cmd.Process.Pid }

// Kill is kill -9, and waits for the end.
func (p *Process) Kill() {
	if p.cmd != nil {
		_ = p.cmd.Process.Kill() // it may have ended already
		<-p.ended
	}
}

// Freeze halts the process until Thaw. Its sockets stay open, and silent.
func (p *Process) Freeze() error { return p.cmd.Process.Signal(syscall.SIGSTOP) }

// Thaw lets a frozen process go on.
func (p *Process) Thaw() error { return p.cmd.Process.Signal(syscall.SIGCONT) }

// Stop sends SIGTERM, and fails unless the process ends with status 0.
func (p *Process) Stop() error { return p.StopWith(syscall.SIGTERM) }

// StopWith is Stop with another signal.
func (p *Process) StopWith(signal os.Signal) error {
	_ = p.cmd.Process.Signal(signal) // if it has ended, its status tells how
	select {
	case <-p.ended:
	case <-time.After(patience):
		p.Kill()
	}
	if !p.cmd.ProcessState.Success() {
		return p.failure(p.cmd.ProcessState.String())
	}
	return nil
}

// transcript gathers output, and watches it for the ready message.
type transcript struct {
	ready chan struct{}

	mu   sync.Mutex
	text strings.Builder
	seen bool
}

func (t *transcript) Write(p []byte) (int, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.text.Write(p)
	if !t.seen && strings.Contains(t.text.String(), " is ready.\n") {
		t.seen = true
		close(t.ready)
	}
	return len(p), nil
}
