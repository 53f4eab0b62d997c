// Package api is what a front end may ask of a compute node. Package be
// implements it, and package be/rpc carries it between processes.
package api

import (
	"context"
	"errors"
	"io"
	"time"

	"github.com/cistern-db/cistern/cache/usage"
	"github.com/cistern-db/cistern/ingest"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/member"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Errors that decide the caller's next move; test for them with errors.Is.
// A write that fails with any other error has certainly not been committed.
var (
	// ErrUnreachable means that nothing was done: no batch was emitted and no
	// byte of the body was read, so the call may be repeated on another node.
	ErrUnreachable = errors.New("the compute node could not be reached")
	// ErrNodeLost means that a node which had a part in a query has died or left. If no
	// batch was emitted, the query may be planned again for the others.
	ErrNodeLost = errors.New("a compute node was lost while the query ran")
	// ErrOutcomeUnknown means that a write may have been committed, in whole.
	// Only a write with a label is safe to repeat.
	ErrOutcomeUnknown = errors.New("the write may or may not have been committed")
	// ErrReplan means that a table was altered under a statement, which has had no
	// effect. It may be planned again on a new snapshot.
	ErrReplan = errors.New("a table was altered while the statement ran")
	// ErrNotPrepared means that a two-phase load has ended already, or never began.
	ErrNotPrepared = errors.New("the load is not prepared")
)

// Node is a compute node. It is safe for concurrent use, and its errors keep
// their sqlerr code.
type Node interface {
	// Query calls emit serially, with batches that last until emit returns.
	// An error from emit ends the query and is returned.
	Query(ctx context.Context, req *QueryRequest, emit func(*vector.Batch) error) error
	// Profile runs a query, discards its rows, and tells what each operator did.
	Profile(ctx context.Context, req *QueryRequest) ([]exec.OperatorProfile, error)
	// Part runs a part of another node's query, or takes a third node's frames for it. It returns
	// once the query is over on all of them, which the caller says by ending ctx.
	Part(ctx context.Context, req *PartRequest, link Link) error
	// Write runs a statement that changes rows. Outside a transaction it commits, and
	// runs again by itself if it loses a race. The result is valid on error too.
	Write(ctx context.Context, req *WriteRequest) (LoadResult, error)
	// Load commits the rows of a body, if it ends with io.EOF. The result is
	// valid on error too. It may wait for a Read in progress or leave one
	// behind, so the caller must bound those. It may leave body partly read.
	Load(ctx context.Context, req *LoadRequest, body io.Reader) (LoadResult, error)
	// End ends a transaction that has written on this node, or keeps it alive. A commit that
	// conflicts is error 1213. After any error of a commit the transaction is over.
	End(ctx context.Context, req *EndRequest) error
	// CommitPrepared is the second phase of a load, on any node. If that is no
	// longer prepared, the error is ErrNotPrepared.
	CommitPrepared(ctx context.Context, req *PreparedRequest) error
	// Maintain does work on a table that needs its segments.
	Maintain(ctx context.Context, req *MaintainRequest) error
	// Warm returns once the node's disk cache has its share of some data, or as much as fits.
	Warm(ctx context.Context, req *WarmRequest) error
	// Hot returns what queries have lately read of the segments on this node, hottest first.
	Hot(ctx context.Context) ([]Extent, error)
	// Cache describes what the node has cached, and what its queries have read.
	Cache(ctx context.Context, req *CacheRequest) (CacheReport, error)
	Status(ctx context.Context) (Status, error)
}

// Dialer returns the way to reach a node. It is cheap, and does no I/O.
type Dialer func(member.Node) (Node, error)

// QueryRequest asks for the rows of an optimised plan.
type QueryRequest struct {
	Seq  uint64 // the snapshot, which the front end has pinned
	Txn  Txn    // if set, the query sees its writes
	Plan plan.Node
	// Nodes are the addresses of those that run the plan together, the receiver first.
	// Without them it runs alone.
	Nodes []string
}

// Txn is a transaction of several statements. It lives on the node of its first write,
// which rolls it back after TxnIdle without a call. The zero value is none.
type Txn struct {
	ID int64 // from meta.Warehouse.NewID
	// Opens is set until a write has reached the node. Without it, a node that does not
	// know the transaction answers with error 1213.
	Opens bool
}

// TxnIdle is how long a transaction outlives its front end.
const TxnIdle = time.Minute

// WriteRequest is a statement whose Rows are optimised. If it fails within a
// transaction, only its own changes are undone.
type WriteRequest struct {
	Seq, Table uint64 // in a transaction, Seq is the same for every statement
	Txn        Txn
	// Create stands in for Table. That table and its rows are then one commit.
	Create      *NewTable
	Write       plan.Write
	Label, User string // no label within a transaction
	Attempt     Attempt
	// Nodes read the rows together, as those of a QueryRequest do. The receiver writes them.
	Nodes []string
}

// Attempt is one sending of a write with a label. If an earlier one proves to hold the label, the
// write is no Duplicate: it succeeds with that TxnID, and with the counts of this attempt.
type Attempt struct {
	ID      int64 // from meta.Warehouse.NewID; with 0 the node takes one
	Earlier []int64
}

// Ending is what an EndRequest does.
type Ending uint8

// The endings.
const (
	KeepAlive Ending = iota
	Commit
	RollBack
)

// EndRequest is for Node.End.
type EndRequest struct {
	Txn    int64
	Ending Ending
}

// PreparedRequest is for Node.CommitPrepared.
type PreparedRequest struct {
	Seq uint64
	ID  int64
}

// Task is what a MaintainRequest does. Each but Compact and Purge is one commit of the table.
type Task uint8

// The tasks.
const (
	Truncate       Task = iota // removes the rows of Partitions or, with none, all
	DropPartitions             // removes Partitions with their rows
	Rewrite                    // converts every row to Schema, which becomes the table's
	Flashback                  // brings back the rows and the schema of Version
	Compact                    // merges segments and leaves out deleted rows
	Purge                      // erases old versions and deleted rows from the store and the caches
)

// MaintainRequest is for Node.Maintain.
type MaintainRequest struct {
	Seq, Table uint64
	Task       Task
	User       string
	Partitions []string
	// Schema is the table's at Seq, altered. A column that is to be converted or checked has a
	// new id, with its old one last in Former. A table altered since gives ErrReplan.
	Schema  *types.Schema
	Zone    string // the session's, for conversions
	Version uint64
}

// NewTable defines a table that does not exist yet.
type NewTable struct {
	Name   catalog.Name
	Schema types.Schema
}

// LoadRequest writes the rows of a body.
type LoadRequest struct {
	Seq, Table  uint64
	Label, User string
	Attempt     Attempt
	Txn         Txn // only for LOAD DATA, which then has no label
	Options     ingest.Options
	// Prepare, if positive, stops the load before its commit, and is how long it then waits for one.
	Prepare time.Duration
}

// LoadResult is how far a write came.
type LoadResult struct {
	TxnID int64
	ingest.Counts
	WriteTime, CommitTime time.Duration
	// Duplicate means that the label was used before, by TxnID, and that
	// nothing was loaded. The error is then nil.
	Duplicate bool
	Prepared  bool // that other load is yet to be committed
	// Affected is MySQL's count for a statement, and FirstNumber the first value that AUTO_INCREMENT gave.
	Affected, FirstNumber int64
	// Unchanged counts the rows that an update found and left as they were.
	Unchanged int64
}

// Status is a node's current use, and its counts since it started.
type Status struct {
	Queries, Loads int64 // running now; an INSERT is a load
	ReservedBytes  int64 // by running queries
	Disk, Memory   CacheStatus
	Reads          usage.Reads // by queries
	Store          []StoreOperation
	Pressure       Pressure

	MemoryBytes  int64 // its share of its process's
	Transactions int64 // open ones that have written on it
	// Idle is for how long it has had neither work nor a transaction, or 0.
	Idle time.Duration
	// Resting says that it is suspended, and has freed its memory.
	Resting bool
}

// CacheStatus describes one tier of the cache.
type CacheStatus struct {
	UsedBytes, CapBytes   int64
	Hits, Misses, Damaged int64
}

// StoreOperation counts one kind of request to the object store.
type StoreOperation struct {
	Name            string
	Requests, Bytes int64
}

// StoreRequests returns the number of requests of all kinds.
func (s Status) StoreRequests() int64 {
	var n int64
	for _, op := range s.Store {
		n += op.Requests
	}
	return n
}
