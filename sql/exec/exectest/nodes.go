package exectest

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/exec/mesh"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/vector"
)

// Shares gives each of some nodes its view of the same tables.
type Shares = func(self, nodes int) source.Tables

// Share is a Shares that deals out the morsels in turn.
func (t *Tables) Share(self, nodes int) source.Tables { return dealt{t, self, nodes} }

type dealt struct {
	*Tables
	self, nodes int
}

func (d dealt) Scan(_ context.Context, req source.Request) (source.Scan, error) {
	return dealtScan{scan{d.Tables, req}, d.self, d.nodes}, nil
}

type dealtScan struct {
	scan
	self, nodes int
}

func (s dealtScan) Mine(morsel int) bool { return morsel%s.nodes == s.self }
func (dealtScan) Place(morsel int) int64 { return int64(morsel) }

// RunOn runs a distributed plan on nodes that may each be one message ahead of another, until all
// have ended. It returns their summed profile. It is an error if one keeps memory past its end.
func (m Mode) RunOn(ctx context.Context, nodes int, root plan.Node, tables Shares, emit func(*vector.Batch) error) (sum []exec.OperatorProfile, err error) {
	pool, profiles := memory.NewPool(1<<40), make([]exec.Profile, nodes)
	g, ctx := errgroup.WithContext(ctx)
	for i, end := range mesh.InMemory(nodes, 1) {
		o := exec.Options{Workers: m.Workers, BatchRows: m.BatchRows, Memory: pool.Open(), Disk: spill.Memory(), Mesh: end, Profile: &profiles[i]}
		o.Memory.Stingy = m.Stingy
		g.Go(func() error { return o.Run(ctx, root, tables(i, nodes), emit) })
	}
	if err = g.Wait(); pool.Used() != 0 {
		return nil, fmt.Errorf("%d bytes are still held", pool.Used())
	}
	for _, p := range profiles {
		sum = exec.SumProfiles(sum, p.Operators())
	}
	return sum, err
}
