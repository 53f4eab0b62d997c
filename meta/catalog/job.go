package catalog

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

const (
	// KeptJobs is how many of the jobs that have ended stay listed.
	KeptJobs = 100
	// MaxJobs is how many may be pending or running.
	MaxJobs = 1000
)

// ErrJobChanged says that a job was changed, or its id taken, after the change was worked out.
var ErrJobChanged = errors.New("the job was changed meanwhile")

// JobStatus is how far a job has come. Its values are stored.
type JobStatus string

// The statuses. The last three are final.
const (
	JobPending   JobStatus = "pending"
	JobRunning   JobStatus = "running"
	JobFinished  JobStatus = "finished"
	JobCancelled JobStatus = "cancelled"
	JobFailed    JobStatus = "failed"
)

// Job is background work of a compute group. One of its pointers is set.
type Job struct {
	ID uint64 `json:"id"`
	// Revision counts the edits. Each new owner makes one, which fences the owner before it.
	Revision uint64 `json:"revision"`
	// Group is as the user named it. The job runs on the one that is Serving it.
	Group  string    `json:"group"`
	User   string    `json:"user,omitempty"`
	Status JobStatus `json:"status"`

	Created time.Time `json:"created"`
	Started time.Time `json:"started,omitzero"`
	Ended   time.Time `json:"ended,omitzero"`
	// Progress is set when it ends. Until then it is kept outside the log.
	Progress Progress `json:"progress,omitzero"`

	WarmUp *WarmUp `json:"warm_up,omitempty"`
}

// Progress is what a job's owner tells of it.
type Progress struct {
	Done int64 `json:"done,omitempty"`
	All  int64 `json:"all,omitempty"`
	// Waiting says that a job which repeats is between two runs.
	Waiting bool `json:"waiting,omitempty"`
	// Reached is the time up to which its work is done, for the next owner to go on from.
	Reached time.Time `json:"reached,omitzero"`
	Error   string    `json:"error,omitempty"`
}

// WarmUp fills the caches of its job's group with Tables, or else with what From uses.
type WarmUp struct {
	Tables []WarmTable `json:"tables,omitempty"`
	From   string      `json:"from,omitempty"`
	// Every repeats it. OnCommit has it fetch each segment that is added to Tables, or by From.
	Every    time.Duration `json:"every,omitempty"`
	OnCommit bool          `json:"on_commit,omitempty"`
	// Include and Exclude are patterns of database.table, which choose among the commits of From.
	Include []string `json:"include,omitempty"`
	Exclude []string `json:"exclude,omitempty"`
}

// Once reports whether it ends by itself.
func (w *WarmUp) Once() bool { return w.Every == 0 && !w.OnCommit }

// WarmTable is a table, or one partition of it.
type WarmTable struct {
	ID        uint64 `json:"id"`
	Name      Name   `json:"name"` // when the job was made
	Partition string `json:"partition,omitempty"`
}

// Active reports whether j is pending or running.
func (j *Job) Active() bool { return j.Status == JobPending || j.Status == JobRunning }

// Job returns a job, or nil.
func (s *State) Job(id uint64) *Job { return s.jobs.get(id) }

// Jobs returns the jobs, oldest first.
func (s *State) Jobs() []*Job { return s.jobs.values() }

// NextJobID returns the id that a new job must have.
func (s *State) NextJobID() uint64 { return s.lastJob + 1 }

// HasRunningJob reports whether a group has to stay awake: it serves a job that is pending or running.
func (s *State) HasRunningJob(group string) bool { return s.RunningJob(group) != nil }

// RunningJob returns one of the active jobs that a group's nodes do, or nil.
func (s *State) RunningJob(group string) *Job {
	for _, j := range s.jobs.all {
		if j.Active() && s.Serving(j.Group) == group {
			return j
		}
	}
	return nil
}

// PutJob adds a job, or replaces the active one that has its Revision. The record's time gives the job its times.
type PutJob struct {
	Job Job `json:"job"`
}

func (*PutJob) kind() Kind { return KindUpkeep }

func (a *PutJob) text(visit func(...string)) {
	visit(a.Job.Group, a.Job.User, a.Job.Progress.Error)
	if w := a.Job.WarmUp; w != nil {
		visit(slices.Concat(w.Include, w.Exclude, []string{w.From})...)
		for _, t := range w.Tables {
			visit(t.Name.Database, t.Name.Name, t.Partition)
		}
	}
}

func (a *PutJob) apply(s *State, _ *Commit) error {
	j := a.Job
	switch old := s.Job(j.ID); {
	case j.ID == s.NextJobID() && j.Revision == 0:
		if len(s.jobs.values())-len(s.endedJobs()) >= MaxJobs {
			return fmt.Errorf("%d jobs are pending or running, which is the most: cancel some", MaxJobs)
		}
		s.lastJob, j.Created = j.ID, s.Time
	case old == nil || old.Revision != j.Revision || !old.Active():
		return fmt.Errorf("%w: %d", ErrJobChanged, j.ID)
	}
	s.putJob(j)
	return nil
}

func (s *State) putJob(j Job) {
	j.Revision++
	if j.Status == JobRunning && j.Started.IsZero() {
		j.Started = s.Time
	}
	if !j.Active() {
		j.Ended = s.Time
		if ended := s.endedJobs(); len(ended) >= KeptJobs {
			s.jobs = s.jobs.without(slices.MinFunc(ended, func(a, b *Job) int { return a.Ended.Compare(b.Ended) }).ID)
		}
	}
	s.jobs = s.jobs.with(j.ID, &j)
}

func (s *State) endedJobs() []*Job { return slices.DeleteFunc(s.jobs.values(), (*Job).Active) }

// cancelJobsOf ends the jobs that need a group which is being dropped.
func (s *State) cancelJobsOf(group string) {
	for _, j := range s.Jobs() {
		if j.Active() && (j.Group == group || j.WarmUp != nil && j.WarmUp.From == group) {
			cancelled := *j
			cancelled.Status, cancelled.Progress.Error = JobCancelled, fmt.Sprintf("compute group '%s' was dropped", group)
			s.putJob(cancelled)
		}
	}
}
