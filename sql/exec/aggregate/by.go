package aggregate

import (
	"encoding/binary"

	"github.com/cistern-db/cistern/sql/exec/sorter"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// extremeBy is MIN_BY and MAX_BY: the extreme of records that are a sort key, a
// value and the key's size. So ties are broken the same way on every run.
type extremeBy struct {
	textExtreme
	of     types.Type
	record []byte
}

func newExtremeBy(t types.Type, greatest bool) accumulator {
	return &extremeBy{textExtreme: textExtreme{extreme: extreme[span]{typ: blob, greatest: greatest}}, of: t}
}

func (e *extremeBy) add(a *assignment, args []*vector.Vector) {
	rows, groups := a.pairs()
	for k, row := range rows {
		key := sorter.AppendKey(e.record[:0], plan.SortKey{}, args[1], int(row))
		e.record = binary.LittleEndian.AppendUint32(sorter.AppendValue(key, args[0], int(row)), uint32(len(key)))
		e.offer(groups[k], e.record)
	}
}

func (e *extremeBy) result(out *vector.Builder, groups []int32) error {
	values := make([][]byte, len(groups))
	for k, g := range groups {
		if values[k] = sorter.NullValue; e.seen[g] {
			record := e.text(g)
			values[k] = record[binary.LittleEndian.Uint32(record[len(record)-4:]):]
		}
	}
	sorter.ReadColumn(out, e.of, values)
	return nil
}
