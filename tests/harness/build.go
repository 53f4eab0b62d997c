// Package harness builds the cistern binary, runs warehouses of real processes
// on loopback and talks to their ports. It does not use package testing, so the
// benchmarks can import it.
package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
)

// Binary builds cistern, once for each process, and returns its path. With
// $HARNESS_BINARY it returns that instead, to test a binary that exists.
var Binary = sync.OnceValues(func() (string, error) {
	if given := os.Getenv("HARNESS_BINARY"); given != "" {
		return given, nil
	}
	return build("cistern", "")
})

// Release builds cistern as if it were another release, with ranges such as "1-2".
func Release(version, formats, protocols string) (string, error) {
	const release = "github.com/cistern-db/cistern/meta/release"
	return build("cistern-"+version, fmt.Sprintf("-s -w -X main.version=%s -X %s.formats=%s -X %[2]s.protocols=%[4]s", version, release, formats, protocols))
}

func build(name, ldflags string) (string, error) {
	out, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "github.com/cistern-db/cistern").Output()
	if err != nil {
		return "", fmt.Errorf("finding the module: %w", err)
	}
	root := strings.TrimSpace(string(out))
	dir := filepath.Join(root, "bin", "harness")
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	// Test packages run side by side: the first builds, the rest find it fresh.
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	binary := filepath.Join(dir, name)
	build := exec.Command("go", "build", "-buildvcs=false", "-tags=gms_pure_go", "-ldflags="+ldflags, "-o", binary, "./cmd/cistern")
	build.Dir, build.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building cistern: %w\n%s", err, out)
	}
	return binary, nil
}
