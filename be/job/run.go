package job

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
)

// tellEvery bounds the writes of a job's progress to etcd.
const tellEvery = 250 * time.Millisecond

// Run is a job in the hands of one owner.
type Run struct {
	Job *catalog.Job // with this owner's Revision

	mu       sync.Mutex
	progress catalog.Progress
}

// Progress returns how far the job has come, under this owner or the one before.
func (r *Run) Progress() catalog.Progress {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.progress
}

// Report changes the progress. It does no I/O.
func (r *Run) Report(change func(*catalog.Progress)) {
	r.mu.Lock()
	defer r.mu.Unlock()
	change(&r.progress)
}

// own is one term. After a failure to read or commit, Lead begins another.
func (s *Scheduler) own(ctx context.Context, id uint64) {
	r, err := s.take(ctx, id)
	if r != nil {
		err = s.work(ctx, r)
	}
	if err != nil && ctx.Err() == nil {
		slog.Warn("a job was interrupted, and will go on", "job", id, "error", err)
	}
}

// take returns nil if the job is no longer this node's.
func (s *Scheduler) take(ctx context.Context, id uint64) (*Run, error) {
	progress, err := s.Warehouse.Progress(ctx)
	if err != nil {
		return nil, err
	}
	taken, err := s.Warehouse.EditJob(ctx, func(state *catalog.State) (*catalog.Job, error) {
		if mine, err := s.mine(ctx, state); !mine[id] {
			return nil, err
		}
		j := *state.Job(id)
		j.Status = catalog.JobRunning
		return &j, nil
	})
	if taken == nil {
		return nil, err
	}
	return &Run{Job: taken, progress: progress[id]}, nil
}

func (s *Scheduler) work(ctx context.Context, r *Run) error {
	term, end := context.WithCancel(ctx)
	var watcher sync.WaitGroup
	inherited := r.Progress()
	watcher.Go(func() { s.watch(term, r, inherited); end() })
	failure := s.Work(term, r)
	interrupted := term.Err() != nil
	end()
	if watcher.Wait(); interrupted {
		return nil
	}
	_, err := s.Warehouse.EditJob(ctx, func(state *catalog.State) (*catalog.Job, error) {
		if r.overtaken(state) {
			return nil, nil
		}
		ended := *state.Job(r.Job.ID)
		ended.Status, ended.Progress = catalog.JobFinished, r.Progress()
		if failure != nil {
			ended.Status, ended.Progress.Error = catalog.JobFailed, strings.ToValidUTF8(failure.Error(), "?")
		}
		return &ended, nil
	})
	return err
}

// watch tells of r's progress until ctx ends or the job is edited by another.
func (s *Scheduler) watch(ctx context.Context, r *Run, told catalog.Progress) {
	for tick := time.Tick(tellEvery); !r.overtaken(s.Warehouse.Latest()); {
		if p := r.Progress(); p != told && s.Warehouse.SetProgress(ctx, r.Job.ID, p) == nil {
			told = p
		}
		select {
		case <-ctx.Done():
			return
		case <-tick:
		}
	}
}

func (r *Run) overtaken(state *catalog.State) bool {
	j := state.Job(r.Job.ID)
	return j == nil || j.Revision > r.Job.Revision
}
