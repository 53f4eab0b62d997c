package rowset

import (
	"github.com/cistern-db/cistern/sql/exec/group"
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Seen remembers rows, to tell new ones from repeats. It cannot spill.
type Seen struct {
	table  *group.Table
	hold   memory.Hold
	groups []int32
	fresh  vector.Batch
}

// NewSeen returns an empty Seen for rows of one or more columns.
func NewSeen(columns []types.Type, account *memory.Account) *Seen {
	return &Seen{table: group.New(columns), hold: account.Hold()}
}

// Add takes b, whose rows are all live, and returns it with only the new ones live, which may be none.
func (s *Seen) Add(b *vector.Batch) (*vector.Batch, error) {
	known := s.table.Len()
	s.groups = vector.Resize(s.groups, b.Len)
	s.table.Find(s.groups, b.Columns, vector.Ascending(b.Len))
	s.fresh = vector.Batch{Columns: b.Columns, Len: b.Len, Live: s.fresh.Live.Assign(nil, b.Len)}
	met := make([]bool, s.table.Len()-known)
	for row, g := range s.groups {
		if at := int(g) - known; at < 0 || met[at] {
			s.fresh.Live.Clear(row)
		} else {
			met[at] = true
		}
	}
	return &s.fresh, s.hold.Need(s.table.Size())
}

// Close gives back the memory.
func (s *Seen) Close() { s.hold.Release() }
