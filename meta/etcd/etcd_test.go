package etcd

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	clientv3 "go.etcd.io/etcd/client/v3"
)

const childDir = "CISTERN_TEST_ETCD_DIR"

// TestChild is the process that TestKilledMember starts. It prints each write
// once it is acknowledged, and stops when its parent no longer reads.
func TestChild(t *testing.T) {
	dir := os.Getenv(childDir)
	if dir == "" {
		t.Skip("run only by TestKilledMember")
	}
	c, err := Embed(dir)
	if err != nil {
		t.Fatal(err)
	}
	lease, err := c.Grant(t.Context(), 3600)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := c.Put(t.Context(), "leased", "", clientv3.WithLease(lease.ID)); err != nil {
		t.Fatal(err)
	}
	for i := 1; ; i++ {
		if _, err := c.Put(t.Context(), "n", strconv.Itoa(i)); err != nil {
			t.Fatal(err)
		}
		fmt.Println(i)
	}
}

func TestKilledMember(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "etcd")
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^TestChild$")
	child.Env = append(os.Environ(), childDir+"="+dir)
	var logged strings.Builder
	child.Stderr = &logged
	out, err := child.StdoutPipe()
	if err != nil {
		t.Fatal(err)
	}
	if err := child.Start(); err != nil {
		t.Fatal(err)
	}
	acknowledged := 0
	for lines := bufio.NewScanner(out); lines.Scan(); {
		if acknowledged, err = strconv.Atoi(lines.Text()); err != nil {
			t.Fatalf("child: %s", lines.Text())
		}
		if acknowledged != 20 {
			continue
		}
		if _, err := Embed(dir); err == nil || !strings.Contains(err.Error(), "in use by another process") {
			t.Errorf("second Embed: %v", err)
		}
		fds, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", child.Process.Pid))
		for _, fd := range fds {
			if target, _ := os.Readlink(fd); strings.HasPrefix(target, "socket:") {
				t.Error("the member has a socket open")
			}
		}
		if err := child.Process.Kill(); err != nil {
			t.Fatal(err)
		}
	}
	_ = child.Wait() // killed
	if acknowledged < 20 || logged.Len() > 0 {
		t.Fatalf("the member made %d writes and logged %q", acknowledged, logged.String())
	}

	c, err := Embed(dir)
	if err != nil {
		t.Fatal(err)
	}
	resp, err := c.Get(t.Context(), "", clientv3.WithPrefix())
	if err != nil || len(resp.Kvs) != 1 {
		t.Fatalf("want only the key with no lease, got %v, %v", resp, err)
	}
	if n, _ := strconv.Atoi(string(resp.Kvs[0].Value)); n < acknowledged {
		t.Errorf("%d writes were acknowledged and %d survived", acknowledged, n)
	}
	if err := c.Close(); err != nil {
		t.Error(err)
	}
}

func TestPasswordInAnEndpointIsNotQuoted(t *testing.T) {
	_, err := Dial(t.Context(), []string{"http://root:hunter2@127.0.0.1:0"})
	if err == nil || strings.Contains(err.Error(), "hunter2") || !strings.Contains(err.Error(), "password") {
		t.Errorf("got %v", err)
	}
}
