// Package catalog is the warehouse's state, a pure function of its commits.
//
// A State and all that it points to are immutable. Applying a commit makes a
// new State that shares nearly everything with the old one, at a cost
// logarithmic in the number of tables and labels.
package catalog

import (
	"time"

	"github.com/cistern-db/cistern/sql/types"
)

// State is a snapshot of the warehouse. The zero value is an empty warehouse.
type State struct {
	Seq  uint64    // the number of the last log record that it includes
	Time time.Time // that record's time
	// Format is the stored format, as package release numbers them.
	Format int

	lastID       uint64 // databases and tables share one sequence, never reused
	databaseIDs  tree[string, uint64]
	databases    tree[uint64, *Database]
	tables       tree[uint64, *Table]
	accounts     tree[string, *Account]
	roles        tree[string, *Role]
	accountEdits uint64
	groups       tree[string, *Group]
	failedZones  tree[string, string]
	jobs         tree[uint64, *Job]
	lastJob      uint64
	prepared     tree[int64, *Prepared]
	dropped      tree[uint64, *Dropped]
	labels       Labels
	folds        uint64
}

// Databases returns the databases, sorted by name.
func (s *State) Databases() []*Database {
	var all []*Database
	for _, id := range s.databaseIDs.values() {
		all = append(all, s.databases.get(id))
	}
	return all
}

// Database returns the named database, or nil. Names are case-sensitive.
func (s *State) Database(name string) *Database { return s.databases.get(s.databaseIDs.get(name)) }

// DatabaseByID returns a database, or nil.
func (s *State) DatabaseByID(id uint64) *Database { return s.databases.get(id) }

// Table returns the named table or view, or nil.
func (s *State) Table(n Name) *Table {
	if db := s.Database(n.Database); db != nil {
		return db.Table(n.Name)
	}
	return nil
}

// TableByID returns a table, or nil.
func (s *State) TableByID(id uint64) *Table { return s.tables.get(id) }

// Account returns the named account, or nil.
func (s *State) Account(name string) *Account { return s.accounts.get(name) }

// Database is a set of tables and of the labels of the loads into them.
type Database struct {
	ID         uint64
	Name       string
	Properties map[string]string

	tables tree[string, *Table]
	labels tree[string, noted]
	loads  tree[int64, noted] // two-phase ones
}

// Tables returns the tables, sorted by name.
func (d *Database) Tables() []*Table { return d.tables.values() }

// Table returns the named table, or nil. Names are case-sensitive.
func (d *Database) Table(name string) *Table { return d.tables.get(name) }

// Table is one version of a table or, with View and neither Schema nor rows, of a view.
type Table struct {
	ID, DatabaseID   uint64
	Name             string
	Schema           types.Schema
	View             *View
	Version          uint64 // how many commits have touched it; 1 when created
	Created, Updated time.Time
	Rows, Bytes      int64
	// Of an AUTO_INCREMENT column's values, those up to Reserved belong to some
	// node, and Numbered is the largest that a row has brought with it.
	Reserved, Numbered int64
	// Writers are the compute groups that have written its rows, as many as maxWriters.
	Writers []string `json:",omitempty"`

	edited  uint64 // the last version that was more than an append
	history history
	stats   Stats
}
