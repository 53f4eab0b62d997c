package e2e

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"
	"testing"
)

const (
	writers = 8
	// Load number n of the table events has the rows (n, 1) to (n, rowsPerLoad).
	eventsTable = "events (load_id BIGINT NOT NULL, n INT NOT NULL)"
	rowsPerLoad = 2000
	sumOfLoad   = rowsPerLoad * (rowsPerLoad + 1) / 2
)

func events(id int) string {
	var csv strings.Builder
	for n := 1; n <= rowsPerLoad; n++ {
		fmt.Fprintf(&csv, "%d,%d\n", id, n)
	}
	return csv.String()
}

// loadsPresent fails if any load is there in part, or twice.
func (c client) loadsPresent() map[int]bool {
	c.t.Helper()
	rows, err := c.pool("d@cluster_3").Query("SELECT load_id, COUNT(*), SUM(n) FROM events GROUP BY load_id")
	check(c.t, err)
	defer rows.Close()
	present := map[int]bool{}
	for rows.Next() {
		var id, count, sum int
		check(c.t, rows.Scan(&id, &count, &sum))
		if count != rowsPerLoad || sum != sumOfLoad {
			c.t.Errorf("load %d has %d rows that sum to %d", id, count, sum)
		}
		present[id] = true
	}
	check(c.t, rows.Err())
	return present
}

func acknowledgedIsVisible(t *testing.T, deploy deployment) {
	const loadsEach = 12
	s := deploy(t)
	c, reader := s.front(), s.other().pool("d@cluster_3")
	c.create(eventsTable)
	var all sync.WaitGroup
	for writer := range writers {
		all.Go(func() {
			for id := writer; id < writers*loadsEach; id += writers {
				if reply, err := c.tryLoad(groups[writer%2], "events", "", strings.NewReader(events(id))); err != nil || reply.Err() != nil {
					t.Errorf("load %d: %+v, %v", id, reply, err)
					return
				}
				var seen int
				if err := reader.QueryRow("SELECT COUNT(*) FROM events WHERE load_id = " + itoa(id)).Scan(&seen); err != nil || seen != rowsPerLoad {
					t.Errorf("load %d was acknowledged, and the reader sees %d rows; %v", id, seen, err)
				}
			}
		})
	}
	all.Wait()
	if n := len(s.other().loadsPresent()); n != writers*loadsEach {
		t.Errorf("%d loads are there", n)
	}
}

// pause is an empty part of a body, which holds up the rest until it is closed.
type pause chan struct{}

func (p pause) Read([]byte) (int, error) {
	<-p
	return 0, io.EOF
}

func (s *site) runningLoads() int {
	return int(s.metric("cluster_1", "running_tasks", `kind="load"`) + s.metric("cluster_2", "running_tasks", `kind="load"`))
}

func labelSentTwice(t *testing.T, deploy deployment) {
	const labels = 10
	s := deploy(t)
	s.front().create(eventsTable)
	for id := range labels {
		// Both loads are running before either body ends: on one group, or on two.
		end := make(pause)
		release := sync.OnceFunc(func() { close(end) })
		defer release()
		var both sync.WaitGroup
		statuses, txns := make([]string, 2), make([]int64, 2)
		for i, c := range []client{s.front(), s.other()} {
			both.Go(func() {
				reply, err := c.tryLoad(groups[i*id%2], "events", "twice"+itoa(id), io.MultiReader(strings.NewReader(events(id)), end))
				if statuses[i], txns[i] = reply.Status, reply.TxnID; err != nil {
					statuses[i] = err.Error()
				}
			})
		}
		eventually(t, "both loads run", func() bool { return s.runningLoads() == 2 })
		release()
		both.Wait()
		if slices.Sort(statuses); statuses[0] != "Label Already Exists" || statuses[1] != "Success" || txns[0] != txns[1] {
			t.Errorf("label %d: %q, transactions %v", id, statuses, txns)
		}
	}
	if n := len(s.front().loadsPresent()); n != labels {
		t.Errorf("%d loads are there", n)
	}
}
