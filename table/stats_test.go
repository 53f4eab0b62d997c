package table

import (
	"encoding/json"
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/table/internal/sample"
)

// counted is a table whose commits go through JSON, as they do in the log.
type counted struct {
	*node
	columns []types.Column
	state   *catalog.State
}

func newCounted(t *testing.T, columns []types.Column) *counted {
	c := &counted{node: newNode(t), columns: columns, state: new(catalog.State)}
	c.commit(catalog.Change{CreateDatabase: &catalog.CreateDatabase{Name: "d"}})
	c.commit(catalog.Change{CreateTable: &catalog.CreateTable{Database: "d", Name: "t"}})
	return c
}

func (c *counted) table() *catalog.Table { return c.state.Database("d").Table("t") }

func (c *counted) commit(change catalog.Change) (bytes int) {
	record, commit := must(json.Marshal(must(catalog.NewCommit(1, change)))), new(catalog.Commit)
	check(json.Unmarshal(record, commit))
	c.state = must(c.state.Next(time.Now()).Apply(commit))
	return len(record)
}

// write commits the statistics of some row groups, and returns the size of the record.
func (c *counted) write(groups ...[]*vector.Vector) int {
	w := c.writer(c.columns)
	for seq, g := range groups {
		check(w.WriteGroup(c.t.Context(), seq, g))
	}
	must(w.Finish(c.t.Context()))
	return c.commit(catalog.Change{Writes: &catalog.Writes{Tables: []*catalog.Write{{Table: c.table().ID, Stats: w.Stats().Beyond(c.table().Stats())}}}})
}

func TestStatsDescribeTheWholeTable(t *testing.T) {
	r, c := rand.New(rand.NewPCG(3, 4)), newCounted(t, sample.Columns())
	written := make([][]types.Value, len(c.columns))
	group := func(rows int) (vectors []*vector.Vector) {
		for i, column := range c.columns {
			values := sample.Values(r, column, rows)
			written[i], vectors = append(written[i], values...), append(vectors, sample.Vector(r, column.Type, values))
		}
		return vectors
	}
	for range 5 {
		c.write(group(1), group(2000), group(10))
		for i, column := range c.columns {
			want, distinct := catalog.ColumnStats{Min: types.NullValue(), Max: types.NullValue()}, map[types.Value]bool{}
			for _, v := range written[i] {
				if v.Null {
					want.Nulls++
				} else if distinct[v] = true; column.Type.Class() != types.Text {
					want.Widen(v, v)
				}
			}
			got, n := c.table().Stats()[column.ID], float64(len(distinct))
			if got.Min != want.Min || got.Max != want.Max || got.Nulls != want.Nulls || math.Abs(float64(got.Distinct)-n) > 1+n/10 {
				t.Fatalf("%s: got %v to %v, %d NULLs, %d distinct; want %v to %v, %d, %v",
					column.Type, got.Min, got.Max, got.Nulls, got.Distinct, want.Min, want.Max, want.Nulls, n)
			}
		}
	}
}

func countingColumns(columns, from, rows int) (vectors []*vector.Vector) {
	for range columns {
		vectors = append(vectors, counting(from, rows))
	}
	return vectors
}

func TestStatsKeepRecordsSmall(t *testing.T) {
	c := newCounted(t, bigints(16))
	if size := c.write(countingColumns(16, 0, 10)); size > 1000 {
		t.Errorf("the first ten rows take %d bytes", size)
	}
	before := c.table()
	c.write(countingColumns(16, 10, 100_000))
	if size := c.write(countingColumns(16, 500, 10)); size > 60 {
		t.Errorf("ten rows with no new value take %d bytes", size)
	}
	if got := before.Stats()[1]; got.Distinct != 10 || got.Sketch.Count() != 10 || got.Max != types.IntValue(9) {
		t.Errorf("later commits changed an earlier version: %d distinct, up to %v", got.Distinct, got.Max)
	}
	if size := newCounted(t, bigints(4000)).write(countingColumns(4000, 1<<60, 300)); size > 400<<10 {
		t.Errorf("4,000 columns take %d bytes", size)
	}
}
