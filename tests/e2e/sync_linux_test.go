package e2e

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/tests/harness"
	"github.com/cistern-db/cistern/tests/servers"
)

// TestReplyFollowsSync reads the system calls of `cistern up`. For each load the
// segment and its folder are synced, then the commit is written to etcd's log
// and synced, and only then is the reply sent. Syncs are slowed down, so that a
// reply that did not wait for one would overtake it. The test takes on trust
// that the disk honours a sync, and that etcd recovers from its synced log.
func TestReplyFollowsSync(t *testing.T) {
	t.Parallel()
	const loads = 5
	log := filepath.Join(t.TempDir(), "trace")
	w := harness.Up(harness.Config{Dir: must(filepath.EvalSymlinks(t.TempDir()))})
	w.Fronts[0].Wrapper = []string{
		servers.Program(t, "strace"), "-D", "-f", "-y", "-s", "65536", "-o", log,
		"-e", "trace=write,fsync,fdatasync,/^rename", "-e", "inject=fsync,fdatasync:delay_enter=20000",
	}
	c := start(t, w).front()
	c.create("t (k INT)")
	for i := range loads {
		check(t, must(c.tryLoad("main", "t", "traced"+itoa(i), strings.NewReader("1\n"))).Err())
	}
	check(t, w.Stop())
	exited := regexp.MustCompile(`(?m)^` + itoa(w.Fronts[0].PID()) + ` +\+\+\+ exited`)
	eventually(t, "the trace is complete", func() bool { return exited.Match(must(os.ReadFile(log))) })

	calls, previous := parseTrace(string(must(os.ReadFile(log)))), 0
	// next finds the first such call that began after the previous one ended.
	next := func(what, pattern string) []string {
		t.Helper()
		re := regexp.MustCompile(pattern)
		for _, call := range calls {
			if match := re.FindStringSubmatch(call.text); match != nil && call.began > previous {
				previous = call.ended
				return match
			}
		}
		t.Fatalf("the trace has no %s after its line %d", what, previous)
		return nil
	}
	const synced = `>\) += 0`
	next("ready message", `^write\(1<.* is ready`)
	for i := range loads {
		temp := next("sync of a new object", `^f(?:data)?sync\(\d+<(.*/store/.*tmp/.*)`+synced)[1]
		segment := next("rename of the segment", `^rename.*"`+regexp.QuoteMeta(temp)+`".*"(.*\.parquet)"`)[1]
		next("sync of its folder", `^fsync\(\d+<`+regexp.QuoteMeta(filepath.Dir(segment))+synced)
		next("commit in etcd's log", `^write\(\d+<[^>]*\.wal>.*traced`+itoa(i))
		next("sync of etcd's log", `^f(?:data)?sync\(\d+<.*\.wal`+synced)
		next("reply", `^write\(\d+<(?:socket|TCP).*traced`+itoa(i)+`.*Success`)
	}
}

// systemCall has the lines of the trace on which a call began and ended.
type systemCall struct {
	text         string
	began, ended int
}

// parseTrace joins the halves of calls that another thread's interrupted.
func parseTrace(trace string) []*systemCall {
	var calls []*systemCall
	unfinished := map[string]*systemCall{}
	for i, line := range strings.Split(trace, "\n") {
		thread, text, _ := strings.Cut(line, " ")
		text = strings.TrimSpace(text)
		if _, rest, ok := strings.Cut(text, " resumed>"); ok && unfinished[thread] != nil {
			unfinished[thread].text += rest
			unfinished[thread].ended = i + 1
			delete(unfinished, thread)
			continue
		}
		text, open := strings.CutSuffix(text, " <unfinished ...>")
		call := &systemCall{text, i + 1, i + 1}
		if calls = append(calls, call); open {
			unfinished[thread] = call
		}
	}
	return calls
}
