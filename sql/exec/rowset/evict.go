package rowset

import (
	"context"

	"github.com/cistern-db/cistern/sql/exec/fair"
	"github.com/cistern-db/cistern/sql/spill"
)

// Evict moves a finished Set to its disk, if it has one. Nobody may be reading it.
func (s *Set) Evict(ctx context.Context) error {
	if s.disk == nil {
		return nil
	}
	for _, pieces := range s.morsels {
		if err := fair.Pause(ctx); err != nil {
			return err
		}
		for i, p := range pieces {
			if p.run != nil {
				continue
			}
			w := spill.NewWriter(s.disk, s.columns)
			if err := w.Write(p.batch); err != nil {
				return err
			}
			run, err := w.Finish()
			if err != nil {
				return err
			}
			pieces[i].batch, pieces[i].run = nil, run
		}
	}
	for _, w := range s.writers {
		w.hold.Release()
	}
	return nil
}
