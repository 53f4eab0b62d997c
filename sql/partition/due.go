package partition

import (
	"sort"
	"time"

	"github.com/cistern-db/cistern/sql/types"
)

// Due returns the partitions that a table's properties ask for at a time but that it
// lacks, and those that it has but that they no longer keep.
func Due(schema *types.Schema, now time.Time) (add []types.Partition, drop []string) {
	if schema.Partitioning == nil {
		return nil, nil
	}
	r, err := rulesOf(schema)
	if err != nil || !r.dynamic && r.retained == 0 {
		return nil, nil
	}
	have, t := schema.Partitioning.Partitions, schema.Column(schema.Partitioning.Columns[0]).Type
	_, offset := now.In(r.zone).Zone()
	now = now.UTC().Add(time.Duration(offset) * time.Second)
	endedBy := func(at time.Time) int {
		bound := boundAt(t, at)
		return sort.Search(len(have), func(i int) bool { return types.CompareBounds(have[i].End(), bound) > 0 })
	}

	expired := max(0, endedBy(now)-int(r.retained))
	if r.dynamic {
		shift := time.Duration(r.firstDay-1) * day * time.Second
		present := r.unit.floor(now.Add(-shift)).Add(shift)
		expired = endedBy(r.unit.after(present, r.start))
		names := namesOf(have)
		for n := r.first; n <= r.end && len(have)+len(add) < types.MaxPartitions; n++ {
			from := r.unit.after(present, n)
			p, next := between(t, from, r.unit.after(present, n+1)), endedBy(from)
			inCalendar := p.From != nil && !from.Before(firstTime)
			if inCalendar && (next == len(have) || types.CompareBounds(p.End(), have[next].From) <= 0) {
				p.Name = names.take(r.prefix + r.unit.name(from))
				add = append(add, p)
			}
		}
	}
	for _, p := range have[:expired] {
		drop = append(drop, p.Name)
	}
	return add, drop
}
