package session

import (
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/plan"
)

// Variant lets tests plan and run queries in ways that must not change their answers.
type Variant struct {
	Optimize func(plan.Node, estimate.Tables) plan.Node // if set, stands in for optimize.Plan
	Tune     func(*exec.Options)                        // if set, changes the options of what runs in the front end
	// DivideAll has the nodes of a group share the scans of every table, however small.
	DivideAll bool
}
