// Package api is what a front end may ask of a compute node. Package be
// implements it, and package be/rpc carries it between processes.
package api

import (
	"context"
	"errors"
	"io"
	"time"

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
	// ErrOutcomeUnknown means that a write may have been committed, in whole.
	// Only a write with a label is safe to repeat.
	ErrOutcomeUnknown = errors.New("the write may or may not have been committed")
)

// Node is a compute node. It is safe for concurrent use, and its errors keep
// their sqlerr code.
type Node interface {
	// Query calls emit serially, with batches that last until emit returns.
	// An error from emit ends the query and is returned.
	Query(ctx context.Context, req *QueryRequest, emit func(*vector.Batch) error) error
	// Profile runs a query, discards its rows, and tells what each operator did.
	Profile(ctx context.Context, req *QueryRequest) ([]exec.OperatorProfile, error)
	// Insert commits the rows of a plan. The result is valid on error too.
	Insert(ctx context.Context, req *InsertRequest) (LoadResult, error)
	// Load commits the rows of a body, if it ends with io.EOF. The result is
	// valid on error too. It may wait for a Read in progress or leave one
	// behind, so the caller must bound those. It may leave body partly read.
	Load(ctx context.Context, req *LoadRequest, body io.Reader) (LoadResult, error)
	Status(ctx context.Context) (Status, error)
}

// Dialer returns the way to reach a node. It is cheap, and does no I/O.
type Dialer func(member.Node) (Node, error)

// QueryRequest asks for the rows of an optimised plan.
type QueryRequest struct {
	Seq  uint64 // the front end's snapshot; the node reads this one or a later one
	Plan plan.Node
}

// InsertRequest appends the rows of an optimised plan, which yields every
// column of the table, in order and of exactly its type.
type InsertRequest struct {
	Seq, Table uint64
	// Create stands in for Table. That table and its rows are then one commit.
	Create      *NewTable
	Plan        plan.Node
	Label, User string
}

// NewTable defines a table that does not exist yet.
type NewTable struct {
	Name   catalog.Name
	Schema types.Schema
}

// LoadRequest appends the rows of a body.
type LoadRequest struct {
	Seq, Table  uint64
	Label, User string
	Options     ingest.Options
}

// LoadResult is how far a write came.
type LoadResult struct {
	TxnID int64
	ingest.Counts
	WriteTime, CommitTime time.Duration
	// Duplicate means that the label was used before, by TxnID, and that
	// nothing was loaded. The error is then nil.
	Duplicate bool
}

// Status is a node's current use, and its counts since it started.
type Status struct {
	Queries, Loads int64 // running now; an INSERT is a load
	ReservedBytes  int64 // by running queries
	Disk, Memory   CacheStatus
	Store          []StoreOperation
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
