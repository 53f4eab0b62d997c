package catalog

import (
	"errors"
	"reflect"
	"testing"
)

func putJob(j Job) Change { return Change{PutJob: &PutJob{Job: j}} }

func newJob(s *State, group string, status JobStatus) Change {
	return putJob(Job{ID: s.NextJobID(), Group: group, Status: status, WarmUp: &WarmUp{From: "from"}})
}

func TestAJobIsEditedOnlyAtItsRevision(t *testing.T) {
	empty := new(State)
	s := must(t, empty, newJob(empty, "g", JobPending))
	first := *s.Job(1)
	first.Status = JobRunning
	s = must(t, s, putJob(first))
	ended := *s.Job(1)
	ended.Status = JobCancelled
	for name, stale := range map[string]Change{"a taken id": newJob(empty, "h", JobPending), "an old revision": putJob(first), "a later id": putJob(Job{ID: 3})} {
		if _, err := apply(s, stale); !errors.Is(err, ErrJobChanged) {
			t.Errorf("%s: %v", name, err)
		}
	}
	s = must(t, s, putJob(ended))
	again := *s.Job(1)
	again.Status = JobRunning
	if _, err := apply(s, putJob(again)); !errors.Is(err, ErrJobChanged) {
		t.Errorf("a job that has ended was started: %v", err)
	}
}

func TestJobsAreBoundedAndCheckpointed(t *testing.T) {
	s := new(State)
	s = must(t, s, newJob(s, "g", JobRunning))
	for range KeptJobs + 5 {
		s = must(t, s, newJob(s, "g", JobFinished))
	}
	if jobs := s.Jobs(); len(jobs) != KeptJobs+1 || jobs[0].ID != 1 || jobs[1].ID != 7 {
		t.Errorf("%d jobs are kept, from %d and %d on", len(jobs), jobs[0].ID, jobs[1].ID)
	}
	data, err := s.Encode()
	if err != nil {
		t.Fatal(err)
	}
	back, err := DecodeState(data)
	if err != nil || back.NextJobID() != KeptJobs+7 || len(back.Jobs()) != KeptJobs+1 || !reflect.DeepEqual(back.Job(1).WarmUp, s.Job(1).WarmUp) {
		t.Errorf("the checkpoint has other jobs; %v", err)
	}
	for range MaxJobs - 1 {
		s = must(t, s, newJob(s, "g", JobPending))
	}
	if _, err := apply(s, newJob(s, "g", JobPending)); err == nil {
		t.Error("a job past the limit was made")
	}
}

func TestJobsFollowTheirGroups(t *testing.T) {
	s := new(State)
	s = must(t, s, newJob(s, "g", JobPending))
	if !s.HasRunningJob("g") || s.HasRunningJob("h") {
		t.Error("the job is not its group's")
	}
	s = must(t, s, Change{EditGroups: &EditGroups{Put: []Group{{Name: "g", Detour: Detour{To: "h"}}}}})
	if s.HasRunningJob("g") || !s.HasRunningJob("h") {
		t.Error("the job has not moved with the work")
	}
	s = must(t, s, Change{EditGroups: &EditGroups{Drop: []Group{{Name: "from"}}}})
	if j := s.Job(1); s.HasRunningJob("h") || j.Status != JobCancelled || j.Progress.Error != "compute group 'from' was dropped" {
		t.Errorf("after its source was dropped: %+v", j)
	}
}
