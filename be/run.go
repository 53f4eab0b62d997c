package be

import (
	"context"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/vector"
)

// newPool returns the memory of a node's queries. Beside the memory tier's half,
// it leaves an eighth for garbage and for the batches that nothing counts.
func newPool(nodeBytes int64) *memory.Pool { return memory.NewPool(poolBytes(nodeBytes)) }

func poolBytes(nodeBytes int64) int64 { return nodeBytes / 8 * 3 }

// Spill files have no names, so they lie in the cache's folder without the cache seeing or counting them.
func (n *Node) spill() spill.Disk { return spill.Directory(n.config.CacheDir) }

// run runs a plan within the node's memory.
func (n *Node) run(ctx context.Context, options exec.Options, root plan.Node, tables source.Tables, emit func(*vector.Batch) error) error {
	options.Memory, options.Disk = n.pool.Open(), n.spill()
	defer options.Memory.Close()
	ctx, end := n.reading(ctx, root, tables, options.Mesh == nil || options.Mesh.Self() == 0)
	defer end()
	if n.config.Tune != nil {
		n.config.Tune(&options)
	}
	return options.Run(ctx, root, tables, emit)
}
