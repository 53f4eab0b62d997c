package compact

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cistern-db/cistern/meta/catalog"
)

// model is a table whose rows take 20 bytes, and whose segments 1,000 more.
type model struct {
	t              *testing.T
	files          catalog.Contents
	names          int
	loaded, copied int64
}

func (m *model) segment(rows int64, partition string) catalog.Segment {
	m.names++
	return catalog.Segment{Name: strconv.Itoa(m.names), Rows: rows, Size: 1000 + 20*rows, Partition: partition}
}

func (m *model) load(rows int64, partition string) {
	m.files, m.loaded = append(m.files, catalog.File{Segment: new(m.segment(rows, partition))}), m.loaded+rows
}

func (m *model) delete(file int, rows int64) {
	m.files[file].Deleted = roaring.Flip(roaring.New(), 0, uint64(rows))
}

func (m *model) compact(goal Goal) (merges int) {
	for _, class := range []Class{Small, Large} {
		merges += m.apply(Plan(m.files, class, goal))
	}
	return merges
}

func (m *model) apply(merges []Merge) int {
	var d catalog.Delta
	for _, merge := range merges {
		var move catalog.Move
		var rows int64
		for _, f := range merge {
			if move.From, rows = append(move.From, catalog.Source{Name: f.Name}), rows+f.Live(); f.Partition != merge[0].Partition || f.Tombstones != merge[0].Tombstones {
				m.t.Fatalf("%+v is merged with %+v", f.Segment, merge[0].Segment)
			}
		}
		for m.copied += rows; rows > 0; rows -= 3e6 {
			move.To = append(move.To, m.segment(min(rows, 3e6), merge[0].Partition))
			move.To[len(move.To)-1].Tombstones = merge[0].Tombstones
		}
		d.Moves = append(d.Moves, move)
	}
	m.files = m.files.With(&d)
	return len(merges)
}

func TestBusyTableStaysSmallAtLogarithmicCost(t *testing.T) {
	for _, c := range []struct{ commits, perRound, rows int }{{8000, 1, 10}, {60_000, 400, 10}, {5000, 3, 30_000}} {
		m, r, most := &model{t: t}, rand.New(rand.NewPCG(1, 2)), 0
		for i := range c.commits {
			if m.load(1+r.Int64N(2*int64(c.rows)), ""); i%c.perRound == 0 {
				m.compact(Goal{})
				most = max(most, len(slices.DeleteFunc(slices.Clone(m.files), isFull)))
			}
		}
		copies := float64(m.copied) / float64(m.loaded)
		if t.Logf("%+v: at most %d segments, %.1f copies of a row", c, most, copies); most > 100 || copies > math.Log(float64(c.commits))/math.Log(3) {
			t.Error("that is too many")
		}
	}
}

func TestQuietTableIsTidied(t *testing.T) {
	m := &model{t: t}
	for i := range 10_000 {
		if m.load(10, ""); i%7 == 0 {
			m.compact(Goal{})
		}
	}
	m.delete(0, 1)
	if m.compact(Goal{Tidy: true, Quiet: true, Commits: 10_000}); len(m.files) != 1 || m.files[0].Rows != 99_999 {
		t.Errorf("%d segments are left", len(m.files))
	}
}

func TestTrickleIsNotCopiedAgainAndAgain(t *testing.T) {
	m := &model{t: t}
	const commits = 20_000
	for i := 1; i <= commits; i++ {
		m.load(10, "")
		m.compact(Goal{Tidy: true, Quiet: true, Commits: int64(1 + (i-1)%Handful)})
	}
	if m.copied > commits*rowsPerCommit+20*m.loaded || len(m.files) > 30 {
		t.Errorf("%d rows were copied for %d, leaving %d segments", m.copied, m.loaded, len(m.files))
	}
}

func TestHandfulIsLeftAlone(t *testing.T) {
	m := &model{t: t}
	for i := range Handful - 1 {
		m.load(10, "")
		m.delete(i, 9)
	}
	if m.compact(Goal{Tidy: true, Quiet: true, Commits: Handful - 1}) != 0 {
		t.Error("it was compacted")
	}
}

func TestDeletedRowsGo(t *testing.T) {
	for _, c := range []struct {
		deleted int64
		goal    Goal
		merges  int
	}{{390_000, Goal{}, 0}, {400_000, Goal{}, 1}, {190_000, Goal{Tidy: true}, 0}, {200_000, Goal{Tidy: true}, 1}, {1e6, Goal{}, 1}} {
		m := &model{t: t}
		m.load(1e6, "")
		if m.delete(0, c.deleted); m.compact(c.goal) != c.merges {
			t.Errorf("%+v", c)
		}
	}
}

func TestAllKeepsKindsApartAndFullSegments(t *testing.T) {
	m := &model{t: t}
	m.load(2e6, "0")
	for i := range 10_000 {
		m.load(10, strconv.Itoa(i%100))
		m.files[i+1].Tombstones = i%200 >= 100
	}
	if m.apply(All(m.files)); len(m.files) != 201 || m.copied != 100_000 || len(All(m.files)) != 0 {
		t.Errorf("%d segments are left, and %d rows were copied", len(m.files), m.copied)
	}
}

func TestBatchesAreBounded(t *testing.T) {
	m := &model{t: t}
	for i := range 10_000 {
		m.load(1000, strconv.Itoa(i%3))
	}
	segments := 0
	for _, batch := range Batches(Plan(m.files, Small, Goal{}), Small.Limit()) {
		if segments += len(slices.Concat(batch...)); Bytes(batch...) > LightBytes {
			t.Errorf("a batch has %d bytes", Bytes(batch...))
		}
	}
	if segments != 10_000 {
		t.Errorf("%d segments are merged", segments)
	}
}
