package groups

import (
	"fmt"
	"strings"
	"testing"

	"github.com/cistern-db/cistern/meta/release"
	"github.com/cistern-db/cistern/tests/harness"
)

// There is one format and one protocol, so later releases are this one, linked with other ranges.
func TestRollingUpgrade(t *testing.T) {
	t.Parallel()
	format, protocol := release.This.Formats.Newest, release.This.Protocols.Newest
	formats := fmt.Sprintf("%d-%d", format, format+1)
	next := must(harness.Release("next", formats, fmt.Sprintf("%d-%d", protocol, protocol+1)))
	far := must(harness.Release("far", formats, fmt.Sprintf("%d-%[1]d", protocol+1)))

	s := newSite(t)
	oldFront, blue := s.Fronts[0], s.addNodes("blue", 1)[0]
	old := s.front()
	old.create("t (k INT)")
	rows := 0
	work := func(c client, runsOn string) {
		t.Helper()
		c.load("blue", "t", "1\n")
		rows++
		c.want("blue", "SELECT count(*), current_compute_group() FROM t", fmt.Sprint(rows, " ", runsOn))
	}
	stored := func(c client, want int) {
		t.Helper()
		if got := c.rows("", "SHOW FRONTENDS")[0]["StoredFormat"]; got != fmt.Sprint(want) {
			t.Errorf("the stored format is %s, want %d", got, want)
		}
	}
	refused := func(p *harness.Process, words string) {
		t.Helper()
		if err := p.Start(); err == nil || !strings.Contains(err.Error(), words) {
			t.Errorf("got %v, want a refusal with %q", err, words)
		}
	}
	work(old, "blue")

	green := s.newNode("green")
	green.Program = far
	if refused(green.Process, fmt.Sprintf("speaks protocol %d, and the front end", protocol+1)); green.store.Traffic().Requests > 2 {
		t.Errorf("the refused node sent the store %+v", green.store.Traffic())
	}
	green.Program = next
	check(t, green.Start())
	newFront := s.AddFront()
	newFront.Program = next
	check(t, newFront.Start())
	fresh := s.through(newFront)
	work(fresh, "blue") // in the older protocol
	old.run("", "ALTER COMPUTE GROUP blue SWITCH TO green")
	work(old, "green")
	work(fresh, "green")

	check(t, blue.Stop())
	for _, c := range []client{old, fresh} {
		c.refuses("ALTER SYSTEM FINALIZE UPGRADE", fmt.Sprintf("(process %d, release 0.1.0-dev)", oldFront.PID()))
	}
	check(t, oldFront.Stop())
	work(fresh, "green")
	stored(fresh, format)

	// The old release can come back, and reads what the new one wrote.
	check(t, blue.Start())
	fresh.run("", "ALTER COMPUTE GROUP blue SWITCH BACK")
	work(fresh, "blue")
	fresh.refuses("ALTER SYSTEM FINALIZE UPGRADE", "the node of group blue")
	fresh.run("", "ALTER COMPUTE GROUP blue SWITCH TO green")

	// One that sleeps through the end of the upgrade stops when it wakes.
	check(t, blue.Freeze())
	db := fresh.pool("")
	eventually(t, "the frozen node's lease lapses", func() bool {
		_, err := db.ExecContext(t.Context(), "ALTER SYSTEM FINALIZE UPGRADE")
		return err == nil
	})
	stored(fresh, format+1)
	check(t, blue.Thaw())
	tooNew := fmt.Sprintf("the warehouse has stored format %d, and this release of Cistern cannot read it", format+1)
	eventually(t, "the old node gives up", func() bool { return strings.Contains(blue.Output(), "cistern: error: "+tooNew) })
	if blue.Stop() == nil {
		t.Error("the old node ended with status 0")
	}
	refused(blue.Process, tooNew)
	refused(oldFront, tooNew)

	blue.Program = far // which now has no peer that it cannot speak to
	check(t, blue.Start())
	fresh.run("", "ALTER COMPUTE GROUP blue SWITCH BACK")
	work(fresh, "blue")
}
