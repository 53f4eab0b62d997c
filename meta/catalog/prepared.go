package catalog

import (
	"errors"
	"fmt"
	"time"

	"github.com/cistern-db/cistern/sql/types"
)

// ErrNotPrepared says that a two-phase load has been committed or aborted, or never was prepared.
var ErrNotPrepared = errors.New("the load is not prepared")

// Prepared is the first phase of a load: its label is taken and its rows are
// durable, but they are not merged into its table. It is under no lease.
type Prepared struct {
	ID       int64     `json:"id"`
	Table    uint64    `json:"table"`
	Label    string    `json:"label"`
	User     string    `json:"user,omitempty"`
	Deadline time.Time `json:"deadline"` // from then on it may be aborted by anyone
	// Database has its label, even if the table moves to another. The catalog sets it.
	Database uint64 `json:"database,omitempty"`
	// Schema is what the rows were read under. Rows.Add has their segments.
	Schema  types.Schema `json:"schema"`
	Rows    *Write       `json:"rows"`
	Partial bool         `json:"partial,omitempty"` // its rows may omit columns
	// MustExist says that a partial update makes no new key.
	MustExist bool `json:"must_exist,omitempty"`
}

// AbortPrepared ends a prepared load without its rows, and frees its label.
type AbortPrepared struct {
	ID     int64  `json:"id"`
	Reason string `json:"reason"`
}

// Prepared returns a load that is prepared, or nil.
func (s *State) Prepared(id int64) *Prepared { return s.prepared.get(id) }

// AllPrepared returns the loads that are prepared, by id.
func (s *State) AllPrepared() []*Prepared { return s.prepared.values() }

func (*Prepared) kind() Kind      { return KindUpkeep }
func (*AbortPrepared) kind() Kind { return KindUpkeep }

func (a *AbortPrepared) text(visit func(...string)) { visit(a.Reason) }

func (a *Prepared) text(visit func(...string)) {
	visit(a.Label, a.User)
	schemaText(&a.Schema, visit)
}

func (a *Prepared) apply(s *State, c *Commit) error {
	t := s.TableByID(a.Table)
	switch {
	case t == nil:
		return fmt.Errorf("%w: the table has been dropped", ErrNoTable)
	case t.View != nil:
		return fmt.Errorf("%w: %s", ErrIsView, t.Name)
	}
	db := s.DatabaseByID(t.DatabaseID)
	if a.Label != "" {
		if err := s.checkFree(c, db.ID, a.Label, db.labels.get(a.Label)); err != nil {
			return err
		}
	}
	if db.RecentLoad(a.ID).State != LoadUnknown || s.Prepared(a.ID) != nil {
		return fmt.Errorf("load %d has been prepared before", a.ID)
	}
	if a.Rows != nil && a.Rows.Schema != t.Schema.Version {
		return fmt.Errorf("%w: %s", ErrStale, t.Name)
	}
	p := *a
	p.Database = db.ID
	s.prepared = s.prepared.with(a.ID, &p)
	s.note(&p, LoadStatus{State: LoadPrepared, ID: a.ID})
	return nil
}

func (a *AbortPrepared) apply(s *State, _ *Commit) error {
	return s.endPrepared(LoadStatus{State: LoadAborted, ID: a.ID, Reason: a.Reason})
}

func (s *State) endPrepared(status LoadStatus) error {
	p := s.Prepared(status.ID)
	if p == nil {
		return fmt.Errorf("%w: transaction %d", ErrNotPrepared, status.ID)
	}
	s.end(p, status)
	return nil
}

func (s *State) end(p *Prepared, status LoadStatus) {
	s.prepared = s.prepared.without(p.ID)
	s.note(p, status)
}

// note sets the status of p's id and label.
func (s *State) note(p *Prepared, status LoadStatus) {
	old := s.DatabaseByID(p.Database)
	if old == nil {
		return
	}
	db := *old
	db.loads = db.loads.with(p.ID, noted{status, s.Seq})
	if p.Label != "" {
		db.labels = db.labels.with(p.Label, noted{status, s.Seq})
	}
	s.databases = s.databases.with(db.ID, &db)
}
