package e2e

import (
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/servers"
)

func up(t *testing.T, dir string, flags ...string) *harness.Process {
	p := &harness.Process{Dir: dir, Args: append([]string{"up", "--mysql-port=0", "--http-port=0"}, flags...)}
	t.Cleanup(p.Kill)
	return p
}

func TestFirstStartMakesAPassword(t *testing.T) {
	t.Parallel()
	p := up(t, t.TempDir())
	check(t, p.Start())
	file := filepath.Join(p.Dir, "cistern-data", "admin-password")
	password := strings.TrimSpace(string(must(os.ReadFile(file))))
	if mode := must(os.Stat(file)).Mode(); len(password) < 20 || mode != 0o600 || strings.Count(p.Output(), password) != 1 {
		t.Errorf("the password %q is in a file of mode %v, and the start said:\n%s", password, mode, p.Output())
	}
	for _, folder := range []string{"store", "etcd", "cache/main"} {
		must(os.Stat(filepath.Join(p.Dir, "cistern-data", folder)))
	}
	must(p.Client().Get(t.Context(), "/api/health"))
	check(t, p.StopWith(os.Interrupt))

	p.Env = []string{"CISTERN_ADMIN_PASSWORD=" + harness.Password}
	check(t, p.Start())
	if out := p.Output(); strings.Contains(out, password) || strings.Contains(out, harness.Password) || !strings.Contains(out, "--admin-password is not in effect") {
		t.Errorf("a later start with another password said:\n%s", out)
	}
	if (client{p.Client(), t}).pool("").Ping() == nil {
		t.Error("the later password was accepted")
	}
	check(t, p.Stop())
}

func TestDemoLinesWorkWhenPasted(t *testing.T) {
	t.Parallel()
	mysql, curl := servers.Program(t, "mysql"), servers.Program(t, "curl")
	p := up(t, t.TempDir(), "--demo", "--groups=etl,bi", "--data=it's $here 100%")
	for start := range 2 {
		check(t, p.Start())
		var results []string
		for line := range strings.Lines(p.Output()) {
			if strings.HasPrefix(line, "  ") {
				shell := command(t, "sh", "-c", line)
				shell.Env = append(shell.Env, "PATH="+strings.Join([]string{filepath.Dir(mysql), filepath.Dir(curl), os.Getenv("PATH")}, ":"))
				results = append(results, output(t, shell))
			}
		}
		if len(results) != 2 || !strings.Contains(results[1], `"NumberLoadedRows": 2`) {
			t.Fatalf("the lines of\n%s\ngave %q", p.Output(), results)
		}
		sales := 0
		for _, row := range strings.Split(strings.TrimSpace(results[0]), "\n")[1:] {
			sales += must(strconv.Atoi(strings.Split(row, "\t")[1]))
		}
		if want := 500_000 + 2*start; sales != want {
			t.Errorf("start %d shows %d sales, want %d", start, sales, want)
		}
		check(t, p.Stop())
	}
}

func TestBadStartsNameTheirCause(t *testing.T) {
	t.Parallel()
	running := up(t, t.TempDir())
	check(t, running.Start())
	_, taken, _ := net.SplitHostPort(running.MySQL)
	be := []string{"be", "--etcd=http://" + running.HTTP, "--store=file://" + t.TempDir(), "--cache-dir=cache", "--group=g"}
	for _, bad := range []struct {
		args  []string
		names string
	}{
		{up(t, "", "--mysql-port="+taken).Args, "--mysql-port"},
		{up(t, "", "--http-port="+taken).Args, "address already in use"},
		{up(t, "", "--data="+filepath.Join(running.Dir, "cistern-data")).Args, "in use by another process"},
		{up(t, "", "--groups=a,../b").Args, `"../b"`},
		{up(t, "", "--groups=a,b,A").Args, "twice"},
		{up(t, "", "--cache-size=plenty").Args, "--cache-size"},
		{up(t, "", "--memory-limit=80").Args, "--memory-limit"},
		{up(t, "", "--store=ftp://x").Args, "--store"},
		{[]string{"fe"}, "--etcd"},
		{slices.Concat(be, []string{"--port=" + taken}), "--port"},
		{slices.Concat(be, []string{"--group=a@b"}), `"a@b"`},
		{slices.Concat(be, []string{"--advertise=host"}), "--advertise"},
	} {
		p := &harness.Process{Args: bad.args, Dir: t.TempDir()}
		if err := p.Start(); err == nil || strings.Contains(err.Error(), "exit status 0") || !strings.Contains(p.Output(), bad.names) {
			t.Errorf("%v: want an error that names %s, got %v", bad.args, bad.names, err)
		}
		p.Kill()
	}
}

func TestResetOfALostPassword(t *testing.T) {
	t.Parallel()
	p := up(t, t.TempDir())
	check(t, p.Start())
	check(t, p.Stop())
	reset := command(t, must(harness.Binary()), "reset-admin-password", "--data="+filepath.Join(p.Dir, "cistern-data"))
	reset.Env = append(reset.Env, "CISTERN_ADMIN_PASSWORD="+harness.Password)
	if out := output(t, reset); strings.Contains(out, harness.Password) {
		t.Errorf("the reset said: %s", out)
	}
	check(t, p.Start())
	check(t, client{p.Client(), t}.pool("").Ping())
}
