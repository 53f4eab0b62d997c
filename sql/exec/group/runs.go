package group

import "github.com/cistern-db/cistern/sql/vector"

// runs finds neighbours whose keys are plainly equal, as a join leaves the rows
// of one order or one customer. Only one of them needs a search.
type runs struct {
	starts       []uint8 // 1 for each row that starts a run
	rows, groups []int32 // of each run
	ints         []int64
	rest         int // batches until the next try
}

const (
	// runColumns is the fewest columns in a key for which a search costs much more than looking for runs.
	runColumns = 3
	runRest    = 16
)

// find reports whether a third of the rows or more repeat the row before them.
func (r *runs) find(keys []*vector.Vector, rows []int32) bool {
	if r.rest--; len(keys) < runColumns || r.rest > 0 {
		return false
	}
	r.rest = runRest
	r.starts, r.ints = vector.Resize(r.starts, len(rows)), vector.Resize(r.ints, len(rows))
	clear(r.starts)
	r.starts[0] = 1
	for _, v := range keys {
		if v.Const {
			continue
		}
		if !v.Layout.IsNarrow() || 3*r.mark(v, rows) > 2*len(rows) {
			return false
		}
	}
	r.rest, r.rows = 0, vector.Resize(r.rows, len(rows))
	run := -1
	for k, row := range rows {
		run += int(r.starts[k])
		r.rows[run] = row // the last of a run serves as well as the first
	}
	r.rows, r.groups = r.rows[:run+1], vector.Resize(r.groups, run+1)
	return true
}

// mark starts a run wherever v changes, and returns how many there are.
func (r *runs) mark(v *vector.Vector, rows []int32) int {
	ints, starts, count := r.ints, r.starts[:len(r.ints)], 1
	readInts(ints, v, rows)
	for k := 1; k < len(rows) && v.Valid != nil; k++ {
		a, b := rows[k-1], rows[k]
		starts[k] |= uint8((v.Valid[a>>6]>>(a&63) ^ v.Valid[b>>6]>>(b&63)) & 1)
	}
	for k := 1; k < len(ints); k++ {
		differ := uint64(ints[k] ^ ints[k-1])
		starts[k] |= uint8((differ | -differ) >> 63)
		count += int(starts[k])
	}
	return count
}

// spread gives each row the group of its run.
func (r *runs) spread(groups []int32) {
	run := -1
	for k, start := range r.starts {
		run += int(start)
		groups[k] = r.groups[run]
	}
}
