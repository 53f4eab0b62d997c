package catalog

import (
	"errors"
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
	// Schema is what the rows were read under. Rows.Add has their segments.
	Schema types.Schema `json:"schema"`
	Rows   *Write       `json:"rows"`
}

// AbortPrepared ends a prepared load without its rows, and frees its label.
type AbortPrepared struct {
	ID     int64  `json:"id"`
	Reason string `json:"reason"`
}

// Prepared returns a load that is prepared, or nil.
func (s *State) Prepared(id int64) *Prepared { return nil }

// AllPrepared returns the loads that are prepared, by id.
func (s *State) AllPrepared() []*Prepared { return nil }
