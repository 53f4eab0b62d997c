package ast

import "time"

// WarmUp is WARM UP COMPUTE GROUP, with Tables or else with the group From.
type WarmUp struct {
	Group, From string
	Tables      []WarmTable
	Force       bool
	// With neither of these it runs once.
	Every    time.Duration
	OnCommit bool
	// Include and Exclude are the patterns of ON TABLES.
	Include, Exclude []string
}

// WarmTable is a table, or one partition of it.
type WarmTable struct {
	Table     TableName
	Partition string
}

// CancelWarmUp is CANCEL WARM UP JOB.
type CancelWarmUp struct{ ID int64 }

func (*WarmUp) statement()       {}
func (*CancelWarmUp) statement() {}
