package catalog

import (
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/types"
)

// Reasons why a change does not apply to a state.
var (
	ErrDatabaseExists = errors.New("database already exists")
	ErrNoDatabase     = errors.New("unknown database")
	ErrTableExists    = errors.New("table already exists")
	ErrNoTable        = errors.New("unknown table")
	ErrIsView         = errors.New("a view holds no rows")
	ErrNotView        = errors.New("the table is not a view")
	ErrAccountExists  = errors.New("account already exists")
)

// LabelUsedError says that an earlier commit in the database has the label.
type LabelUsedError struct {
	Label    string
	TxnID    int64 // the earlier load
	Prepared bool  // it is yet to be committed
}

func (e *LabelUsedError) Error() string {
	return fmt.Sprintf("label %q has already been used by transaction %d", e.Label, e.TxnID)
}

// Change is what one commit does. Exactly one of its pointers is set.
type Change struct {
	CreateDatabase *CreateDatabase `json:"create_database,omitempty"`
	DropDatabase   *DropDatabase   `json:"drop_database,omitempty"`
	CreateTable    *CreateTable    `json:"create_table,omitempty"`
	CreateView     *CreateView     `json:"create_view,omitempty"`
	DropTables     *DropTables     `json:"drop_tables,omitempty"`
	AlterTable     *AlterTable     `json:"alter_table,omitempty"`
	AlterDatabase  *AlterDatabase  `json:"alter_database,omitempty"`
	RenameTables   *RenameTables   `json:"rename_tables,omitempty"`
	ReplaceTable   *ReplaceTable   `json:"replace_table,omitempty"`
	CreateAccount  *CreateAccount  `json:"create_account,omitempty"`
	EditAccounts   *EditAccounts   `json:"edit_accounts,omitempty"`
	EditGroups     *EditGroups     `json:"edit_groups,omitempty"`
	RaiseFormat    *RaiseFormat    `json:"raise_format,omitempty"`
	PutJob         *PutJob         `json:"put_job,omitempty"`
	Writes         *Writes         `json:"writes,omitempty"`
	ReserveNumbers *ReserveNumbers `json:"reserve_numbers,omitempty"`
	Prepare        *Prepared       `json:"prepare,omitempty"`
	AbortPrepared  *AbortPrepared  `json:"abort_prepared,omitempty"`
	Undrop         *Undrop         `json:"undrop,omitempty"`
	Fold           *Fold           `json:"fold,omitempty"`
	Forget         *Forget         `json:"forget,omitempty"`
	AddStats       *AddStats       `json:"add_stats,omitempty"`

	// User and Group are the change's origin.
	User  string `json:"user,omitempty"`
	Group string `json:"group,omitempty"`
}

// CreateDatabase adds an empty database.
type CreateDatabase struct {
	Name       string            `json:"name"`
	Properties map[string]string `json:"properties,omitempty"`
}

// DropDatabase removes a database with its tables and labels.
type DropDatabase struct {
	Name  string `json:"name"`
	Force bool   `json:"force,omitempty"` // as in DropTables
}

// CreateTable adds a table.
type CreateTable struct {
	Database string       `json:"database"`
	Name     string       `json:"name"`
	Schema   types.Schema `json:"schema"`
	// Rows, if set, are there from the start. Its Table is not used.
	Rows *Write `json:"rows,omitempty"`
}

// CreateAccount adds a login.
type CreateAccount struct {
	Account Account `json:"account"`
}

// Kind says what sort of commit it is, so that readers of history can tell
// changes of rows from the rest. Its values are stored.
type Kind string

// The kinds.
const (
	KindSchema     Kind = "schema"
	KindAccount    Kind = "account"
	KindData       Kind = "data"
	KindCompaction Kind = "compaction"
	KindUpkeep     Kind = "upkeep" // makes no version of any table
)

// action is one of a Change's pointers.
type action interface {
	kind() Kind
	// text passes each string that it holds to visit.
	text(visit func(...string))
	// apply changes s, a private copy.
	apply(s *State, c *Commit) error
}

func (c *Change) action() (action, error) {
	all := make([]action, 0, 1)
	add := func(set bool, a action) {
		if set {
			all = append(all, a)
		}
	}
	add(c.CreateDatabase != nil, c.CreateDatabase)
	add(c.DropDatabase != nil, c.DropDatabase)
	add(c.CreateTable != nil, c.CreateTable)
	add(c.CreateView != nil, c.CreateView)
	add(c.DropTables != nil, c.DropTables)
	add(c.AlterTable != nil, c.AlterTable)
	add(c.AlterDatabase != nil, c.AlterDatabase)
	add(c.RenameTables != nil, c.RenameTables)
	add(c.ReplaceTable != nil, c.ReplaceTable)
	add(c.CreateAccount != nil, c.CreateAccount)
	add(c.EditAccounts != nil, c.EditAccounts)
	add(c.EditGroups != nil, c.EditGroups)
	add(c.RaiseFormat != nil, c.RaiseFormat)
	add(c.PutJob != nil, c.PutJob)
	add(c.Writes != nil, c.Writes)
	add(c.ReserveNumbers != nil, c.ReserveNumbers)
	add(c.Prepare != nil, c.Prepare)
	add(c.AbortPrepared != nil, c.AbortPrepared)
	add(c.Undrop != nil, c.Undrop)
	add(c.Fold != nil, c.Fold)
	add(c.Forget != nil, c.Forget)
	add(c.AddStats != nil, c.AddStats)
	if len(all) != 1 {
		return nil, fmt.Errorf("a change must have one action, not %d", len(all))
	}
	return all[0], nil
}

// AllWrites returns the writes that c holds: nothing else brings segments into the warehouse.
func (c *Change) AllWrites() []*Write {
	switch {
	case c.Writes != nil:
		return c.Writes.Tables
	case c.CreateTable != nil && c.CreateTable.Rows != nil:
		return []*Write{c.CreateTable.Rows}
	case c.Prepare != nil && c.Prepare.Rows != nil:
		return []*Write{c.Prepare.Rows}
	}
	return nil
}

// Commit is a Change as the log holds it.
type Commit struct {
	ID      int64   `json:"id"` // positive and unique in the warehouse
	Kind    Kind    `json:"kind"`
	Checked Checked `json:"checked,omitzero"`
	Change
}

// NewCommit checks that a change is well formed, whatever the state.
func NewCommit(id int64, c Change) (*Commit, error) {
	a, err := c.action()
	if err != nil {
		return nil, err
	}
	// JSON would replace the bad bytes, and two names could become one.
	check := func(texts ...string) {
		for _, s := range texts {
			if !utf8.ValidString(s) {
				err = fmt.Errorf("%.64q is not valid UTF-8", s)
			}
		}
	}
	check(c.User, c.Group)
	a.text(check)
	if err != nil {
		return nil, err
	}
	return &Commit{ID: id, Kind: a.kind(), Change: c}, nil
}

func (*CreateDatabase) kind() Kind { return KindSchema }
func (*DropDatabase) kind() Kind   { return KindSchema }
func (*CreateTable) kind() Kind    { return KindSchema }
func (*CreateAccount) kind() Kind  { return KindAccount }

func (a *DropDatabase) text(visit func(...string))  { visit(a.Name) }
func (a *CreateAccount) text(visit func(...string)) { visit(a.Account.Name) }

func (a *CreateDatabase) text(visit func(...string)) {
	visit(a.Name)
	for k, v := range a.Properties {
		visit(k, v)
	}
}

func (a *CreateTable) text(visit func(...string)) {
	visit(a.Database, a.Name)
	schemaText(&a.Schema, visit)
}

func schemaText(s *types.Schema, visit func(...string)) {
	visit(s.Comment)
	visit(s.HashColumns...)
	if s.Partitioning != nil {
		partitionText(s.Partitioning.Partitions, visit)
	}
	for k, v := range s.Properties {
		visit(k, v)
	}
	for _, c := range s.Columns {
		visit(c.Name, c.Comment, c.Generated)
		if c.Default != nil {
			visit(c.Default.Value.Text)
		}
	}
}
