package harness

import "syscall"

// diesWithParent leaves no server behind when a test times out or is killed.
func diesWithParent() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
