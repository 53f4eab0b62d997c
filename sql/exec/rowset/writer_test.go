package rowset

import (
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

func TestManyWritersHoldLittleThatIsNotCounted(t *testing.T) {
	const writers, rows, rowBytes = 64, 200, 4000
	text, pool := types.Of(types.String), memory.NewPool(1<<40)
	b := &vector.Batch{Len: 1, Columns: []*vector.Vector{vector.Constant(text, types.Value{Text: strings.Repeat("x", rowBytes)}, 1)}}
	set := New([]types.Type{text}, vector.BatchRows, pool.Open(), nil)
	defer set.Close()
	for range writers {
		w := set.WriterAmong(writers)
		for range rows {
			if err := w.Add(0, b); err != nil {
				t.Fatal(err)
			}
		}
	}
	if hidden := writers*rows*rowBytes - pool.Used(); hidden > maxStagedText+writers*rowBytes {
		t.Errorf("%d bytes are not counted", hidden)
	}
}
