package job

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/cistern-db/cistern/meta"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !done(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until ", what)
		}
	}
}

// fixture has jobs that count their owners in Done, and run until they are sent their result.
type fixture struct {
	t       *testing.T
	conn    *etcd.Conn
	bucket  store.Bucket
	front   *meta.Warehouse
	results chan error

	mu     sync.Mutex
	owners map[*Run]string
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	f := &fixture{t: t, conn: must(etcd.Embed(t.TempDir())), bucket: storetest.NewMemory(), results: make(chan error), owners: map[*Run]string{}}
	t.Cleanup(func() { f.conn.Close() })
	f.front = f.open()
	return f
}

func (f *fixture) open() *meta.Warehouse {
	w := must(meta.Open(f.t.Context(), f.conn, f.bucket))
	f.t.Cleanup(func() { w.Close() })
	return w
}

func (f *fixture) node(group, addr string) *meta.Warehouse {
	w := f.open()
	check(f.t, w.Join(f.t.Context(), member.Node{Group: group, Addr: addr}))
	s := &Scheduler{Warehouse: w, Ready: func(*catalog.State, *catalog.Job) bool { return true }, Work: func(ctx context.Context, r *Run) (err error) {
		r.Report(func(p *catalog.Progress) { p.Done++ })
		f.mu.Lock()
		f.owners[r] = addr
		f.mu.Unlock()
		select {
		case <-ctx.Done():
		case err = <-f.results:
		}
		f.mu.Lock()
		defer f.mu.Unlock()
		delete(f.owners, r)
		return err
	}}
	var serving sync.WaitGroup
	serving.Go(func() { s.Serve(f.t.Context()) })
	f.t.Cleanup(serving.Wait)
	return w
}

func (f *fixture) add() {
	must(f.front.EditJob(f.t.Context(), func(s *catalog.State) (*catalog.Job, error) {
		return &catalog.Job{ID: s.NextJobID(), Group: "a", Status: catalog.JobPending}, nil
	}))
}

// await waits until so many jobs run, on exactly these nodes.
func (f *fixture) await(jobs int, nodes ...string) {
	f.t.Helper()
	eventually(f.t, fmt.Sprint(jobs, " jobs run on ", nodes), func() bool {
		f.mu.Lock()
		defer f.mu.Unlock()
		return len(f.owners) == jobs && slices.Equal(slices.Compact(slices.Sorted(maps.Values(f.owners))), nodes)
	})
}

func (f *fixture) edit(g catalog.Group) {
	check(f.t, f.front.EditGroups(f.t.Context(), "", func(s *catalog.State) (catalog.EditGroups, error) {
		g.Revision = s.Group(g.Name).Revision
		return catalog.EditGroups{Put: []catalog.Group{g}}, nil
	}))
}

func TestJobsSpreadAndMove(t *testing.T) {
	f := newFixture(t)
	a1 := f.node("a", "a1")
	f.node("a", "a2")
	f.node("b", "b1")
	const jobs = 12
	for range jobs {
		f.add()
	}
	f.await(jobs, "a1", "a2")
	check(t, a1.Close()) // as when its lease lapses
	f.await(jobs, "a2")
	f.edit(catalog.Group{Name: "a", Detour: catalog.Detour{To: "b"}})
	f.await(jobs, "b1")
	f.edit(catalog.Group{Name: "a"})
	f.await(jobs, "a2")
	f.edit(catalog.Group{Name: "a", Suspended: true})
	f.await(0)
}

func TestProgressOutlastsItsOwnerWithNoCommit(t *testing.T) {
	f := newFixture(t)
	first := f.node("a", "a1")
	f.add()
	done := func(n int64) func() bool {
		return func() bool { return must(f.front.Progress(t.Context()))[1].Done == n }
	}
	eventually(t, "the progress is known", done(1))
	if seq := must(f.front.Snapshot(t.Context())).Seq; seq != 2 {
		t.Errorf("making and taking a job took %d commits", seq)
	}
	check(t, first.Close())
	f.await(0)
	f.node("a", "a2")
	eventually(t, "the next owner goes on from it", done(2))

	f.results <- errors.New("no luck")
	eventually(t, "the progress is deleted", done(0))
	j := must(f.front.Snapshot(t.Context())).Job(1)
	if j.Status != catalog.JobFailed || j.Progress.Done != 2 || j.Progress.Error != "no luck" || j.Started.IsZero() || j.Ended.Before(j.Started) {
		t.Errorf("got %+v", j)
	}
}

func TestAnOvertakenOwnerStops(t *testing.T) {
	f := newFixture(t)
	f.node("a", "a1")
	f.add()
	f.await(1, "a1")
	must(f.front.EditJob(t.Context(), func(s *catalog.State) (*catalog.Job, error) {
		j := *s.Job(1)
		j.Status = catalog.JobCancelled
		return &j, nil
	}))
	select {
	case f.results <- nil: // it has not noticed yet
	default:
	}
	f.await(0)
	f.add()
	f.await(1, "a1")
	if j := must(f.front.Snapshot(t.Context())).Job(1); j.Status != catalog.JobCancelled {
		t.Errorf("got %+v", j)
	}
}
