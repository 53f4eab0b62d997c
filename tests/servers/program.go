// Package servers gives tests real programs and real servers. Servers listen
// on free loopback ports only, and end with the test.
package servers

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

const installTimeout = 5 * time.Minute

// condaPackages has the conda-forge package of each program. Its "mariadb" is
// a Python driver, so that client can only come from PATH.
var condaPackages = map[string]string{
	"curl":   "curl",
	"etcd":   "etcd",
	"mysql":  "mysql-client",
	"mysqld": "mysql-server",
	"weed":   "seaweedfs",
}

// Program returns the path of a program: from PATH, or else installed with
// micromamba into .servers at the top of the repository. With neither it skips
// the test, or fails it under CI=true.
func Program(t Owner, name string) string {
	t.Helper()
	if path, ok := onPath(name); ok {
		return path
	}
	path, err := install(name)
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatalf("%s is not on PATH, and %v", name, err)
		}
		t.Skipf("%s is not on PATH, and %v", name, err)
	}
	return path
}

// onPath passes over the links by which MariaDB's programs stand in for
// MySQL's: a test that asks for both wants two different ones.
func onPath(name string) (string, bool) {
	for _, dir := range filepath.SplitList(os.Getenv("PATH")) {
		if !filepath.IsAbs(dir) {
			continue
		}
		path, err := exec.LookPath(filepath.Join(dir, name))
		if err != nil {
			continue
		}
		target, _ := filepath.EvalSymlinks(path)
		if !strings.HasPrefix(name, "mysql") || !strings.HasPrefix(filepath.Base(target), "mariadb") {
			return path, true
		}
	}
	return "", false
}

func install(name string) (string, error) {
	pkg, ok := condaPackages[name]
	if !ok {
		return "", errors.New("conda-forge does not have it: install it from the system's packages")
	}
	top, err := repository()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(top, ".servers")
	prefix := filepath.Join(dir, pkg)
	path, complete := filepath.Join(prefix, "bin", name), filepath.Join(prefix, ".complete")
	if exists(complete) {
		return path, nil
	}
	micromamba, ok := onPath("micromamba")
	if !ok {
		return "", fmt.Errorf("neither is micromamba, which could install conda-forge's %s", pkg)
	}

	// Packages are tested in parallel, each in its own process.
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := os.Open(dir)
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if err := syscall.Flock(int(lock.Fd()), syscall.LOCK_EX); err != nil {
		return "", err
	}
	if exists(complete) {
		return path, nil
	}
	if err := os.RemoveAll(prefix); err != nil {
		return "", err
	}
	ctx, cancel := context.WithTimeout(context.Background(), installTimeout)
	defer cancel()
	out, err := exec.CommandContext(ctx, micromamba, "create", "--yes", "--quiet", "--prefix", prefix,
		"--override-channels", "--channel", "conda-forge", pkg).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("micromamba could not install %s: %w\n%s", pkg, err, out)
	}
	if !exists(path) {
		return "", fmt.Errorf("conda-forge's %s does not contain it", pkg)
	}
	return path, os.WriteFile(complete, nil, 0o644)
}

// repository finds the top by this package's folder, since tests/bench has a
// go.mod of its own.
func repository() (string, error) {
	dir, err := os.Getwd()
	if err != nil {
		return "", err
	}
	for !exists(filepath.Join(dir, "tests", "servers", "program.go")) {
		if dir == filepath.Dir(dir) {
			return "", errors.New("the working directory is outside the repository")
		}
		dir = filepath.Dir(dir)
	}
	return dir, nil
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
