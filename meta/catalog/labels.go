package catalog

import "errors"

// ErrLabelsMoved says that labels have left memory since a commit's were looked up in the runs.
var ErrLabelsMoved = errors.New("the labels must be looked up again")

// LoadState is how far a load has come. Its numbers are stored.
type LoadState uint8

// The states. A load that failed before it was prepared left no trace.
const (
	LoadUnknown LoadState = iota
	LoadPrepared
	LoadVisible
	LoadAborted
)

// LoadStatus describes a load. Reason is why it was aborted.
type LoadStatus struct {
	State  LoadState `json:"state"`
	ID     int64     `json:"id"`
	Reason string    `json:"reason,omitempty"`
}

// Refuse returns a *LabelUsedError if the load holds its label.
func (l LoadStatus) Refuse(label string) error {
	if l.State != LoadPrepared && l.State != LoadVisible {
		return nil
	}
	return &LabelUsedError{Label: label, TxnID: l.ID, Prepared: l.State == LoadPrepared}
}

// Checked says as of which record a commit's labels were found free in a database, in memory and in the runs.
type Checked struct {
	Seq      uint64 `json:"seq"`
	Database uint64 `json:"db"`
}

// noted is a status and the record that set it.
type noted struct {
	LoadStatus
	Seq uint64 `json:"seq"`
}

// Labels says where the statuses are that have left memory.
//
// Invariant: the status that a record set is in memory if the record is after Through or
// the load is prepared, and otherwise in Runs. Memory hides the runs, and a run those before it.
type Labels struct {
	Through uint64 `json:"through"`
	Runs    []Run  `json:"runs"`
}

// Run is a sorted set of statuses, cut into objects.
type Run struct {
	Count     int64     `json:"count"`
	Parts     []RunPart `json:"parts"`
	Databases []uint64  `json:"databases"`
}

// Objects yields the name of each part of each run.
func (l Labels) Objects(yield func(string) bool) {
	for _, run := range l.Runs {
		for _, p := range run.Parts {
			if !yield(p.Name) {
				return
			}
		}
	}
}

// RunPart is an object of a run. It ends with a filter and an index, of Footer bytes together.
type RunPart struct {
	Name   string `json:"name"`
	First  []byte `json:"first"` // its least key
	Size   int64  `json:"size"`
	Footer int64  `json:"footer"`
}

// Labels returns where the older statuses are.
func (s *State) Labels() Labels { return s.labels }

// RecentLabel returns the status of a label, if that is in memory.
func (d *Database) RecentLabel(label string) LoadStatus { return d.labels.get(label).LoadStatus }

// RecentLoad returns the status of a two-phase load, if that is in memory.
func (d *Database) RecentLoad(id int64) LoadStatus { return d.loads.get(id).LoadStatus }

// EndedLoads passes on each status in memory that can move to a run. The label is
// empty for one that goes by its id.
func (d *Database) EndedLoads(visit func(label string, status LoadStatus)) {
	for label, n := range d.labels.all {
		if n.State != LoadPrepared {
			visit(label, n.LoadStatus)
		}
	}
	for _, n := range d.loads.all {
		if n.State != LoadPrepared {
			visit("", n.LoadStatus)
		}
	}
}

// NewLabels returns the labels that c takes, and a table of their database.
func (c *Change) NewLabels() (table uint64, labels []string) {
	switch {
	case c.Prepare != nil && c.Prepare.Label != "":
		return c.Prepare.Table, []string{c.Prepare.Label}
	case c.Writes != nil && len(c.Writes.Tables) > 0:
		for _, l := range c.Writes.Loads {
			if l.Label != "" && !l.Prepared {
				labels = append(labels, l.Label)
			}
		}
		return c.Writes.Tables[0].Table, labels
	}
	return 0, nil
}

// useLabels marks loads as visible.
func (s *State) useLabels(database uint64, c *Commit, loads []Load) error {
	if len(loads) == 0 {
		return nil
	}
	db := *s.DatabaseByID(database)
	labels := db.labels.fork()
	for _, l := range loads {
		if l.Label == "" || l.Prepared {
			continue
		}
		if err := s.checkFree(c, db.ID, l.Label, labels.get(l.Label)); err != nil {
			return err
		}
		labels.set(l.Label, noted{LoadStatus{State: LoadVisible, ID: l.ID}, s.Seq})
	}
	db.labels = labels
	s.databases = s.databases.with(db.ID, &db)
	for _, l := range loads {
		if l.Prepared {
			if err := s.endPrepared(LoadStatus{State: LoadVisible, ID: l.ID}); err != nil {
				return err
			}
		}
	}
	return nil
}

// checkFree leaves no gap: the writer has seen every status up to c.Checked, and
// every later one is in memory.
func (s *State) checkFree(c *Commit, database uint64, label string, recent noted) error {
	if err := recent.Refuse(label); err != nil {
		return err
	}
	if s.labels.Through > 0 && (c.Checked.Seq < s.labels.Through || c.Checked.Database != database) {
		return ErrLabelsMoved
	}
	return nil
}

// moveLabels drops from memory what next has in its runs.
func (s *State) moveLabels(next Labels) {
	s.labels = next
	stays := func(n noted) bool { return n.Seq > next.Through || n.State == LoadPrepared }
	for _, old := range s.databases.all {
		db := *old
		db.labels, db.loads = db.labels.filter(stays), db.loads.filter(stays)
		s.databases = s.databases.with(db.ID, &db)
	}
}
