//go:build !linux

package servers

import "os/exec"

// dieWithParent has no counterpart here: only the test's clean-up ends a child.
func dieWithParent(*exec.Cmd) {}
