package servers

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"
)

func TestEtcdEndsWithItsTest(t *testing.T) {
	Program(t, "etcd")
	var endpoint string
	t.Run("running", func(t *testing.T) {
		endpoint = Etcd(t)
		if err := httpOK(endpoint + "/version"); err != nil {
			t.Fatal(err)
		}
	})
	if httpOK(endpoint+"/version") == nil {
		t.Error("etcd outlived its test")
	}
}

func TestFreePortsAreFreeAndDistinct(t *testing.T) {
	seen := map[int]bool{}
	for range 200 {
		port := FreePort(t)
		l, err := net.Listen("tcp", loopback(port))
		if err != nil || seen[port] {
			t.Fatalf("port %d: seen %v, error %v", port, seen[port], err)
		}
		seen[port] = true
		l.Close()
	}
}

func TestMariaDBDoesNotPassForMySQL(t *testing.T) {
	first, second := t.TempDir(), t.TempDir()
	if err := errors.Join(
		os.WriteFile(filepath.Join(first, "mariadb"), nil, 0o700),
		os.Symlink("mariadb", filepath.Join(first, "mysql")),
		os.WriteFile(filepath.Join(second, "mysql"), nil, 0o700),
	); err != nil {
		t.Fatal(err)
	}
	t.Setenv("PATH", first+":"+second)
	if mysql, mariadb := Program(t, "mysql"), Program(t, "mariadb"); filepath.Dir(mysql) != second || filepath.Dir(mariadb) != first {
		t.Errorf("got %s and %s", mysql, mariadb)
	}
}

// self runs this test binary again for the calling test, which sees inChild.
func self(t *testing.T, env ...string) *exec.Cmd {
	cmd := exec.Command(os.Args[0], "-test.v", "-test.run=^"+t.Name()+"$")
	cmd.Env = append(env, "SERVERS_TEST_CHILD=1", "TMPDIR="+t.TempDir())
	return cmd
}

func inChild() bool { return os.Getenv("SERVERS_TEST_CHILD") != "" }

func TestMissingProgram(t *testing.T) {
	if inChild() {
		Program(t, "mariadb")
		return
	}
	for ci, want := range map[string]string{"": "--- SKIP", "true": "--- FAIL"} {
		out, _ := self(t, "CI="+ci).CombinedOutput()
		if !strings.Contains(string(out), want) || !strings.Contains(string(out), "mariadb is not on PATH") {
			t.Errorf("CI=%s: want %s, got\n%s", ci, want, out)
		}
	}
}

func TestChildrenDieWithTheTestProcess(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("needs Linux")
	}
	if inChild() {
		sleep := exec.Command("/bin/sleep", "600")
		sleep.ExtraFiles = []*os.File{os.NewFile(3, "pipe")}
		p := Start(t, sleep)
		fmt.Println("started")
		<-p.exited
		return
	}
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	defer r.Close()
	cmd := self(t)
	cmd.ExtraFiles = []*os.File{w}
	p := Start(t, cmd)
	w.Close()
	p.Await(t, func() error {
		if !strings.Contains(p.Output(), "started") {
			return errors.New("not started")
		}
		return nil
	})
	p.Kill()
	// The pipe ends when its last holder, the grandchild, has gone.
	_ = r.SetDeadline(time.Now().Add(30 * time.Second))
	if _, err := io.ReadAll(r); err != nil {
		t.Errorf("the grandchild lives on: %v", err)
	}
}
