package order

import (
	"github.com/cistern-db/cistern/sql/optimize/estimate"
	"github.com/cistern-db/cistern/sql/plan"
)

// Dynamic returns root with the dynamic filters that are worth their cost: so far, none.
func Dynamic(root plan.Node, _ estimate.Tables) plan.Node { return root }
