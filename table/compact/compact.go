// Package compact decides which segments are to be merged. It does no I/O.
//
// A row is copied only if its segment then grows by a factor, or if rows that were deleted
// or commits that were made pay for the copy. So it is copied a logarithmic number of times.
package compact

import (
	"cmp"
	"slices"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/table"
)

const (
	smallBytes = 1 << 20
	// fullBytes is half of the most that a segment holds. From there on merging gains nothing.
	fullBytes = 30 << 20

	// Handful is how many commits, or segments, it takes before tidying is worth a version.
	Handful = 16
	// pile is how many segments are merged while their table is busy.
	pile = 32
	// leastWaste is how many bytes of deleted rows are worth a version.
	leastWaste = 64 << 10
	// rowsPerCommit is how many rows a commit pays to have copied. It costs about as much itself.
	rowsPerCommit = 256

	// LightBytes bounds a batch of small segments.
	LightBytes = 16 << 20
	// HeavyBytes bounds any other.
	HeavyBytes  = 256 << 20
	maxSegments = 4096
)

// Class is a range of sizes. A segment never leaves its class, so each can be merged
// apart from the other, and a long merge does not let small segments pile up.
type Class uint8

// The classes.
const (
	Small Class = iota
	Large
)

func (c Class) String() string { return [...]string{"small", "large"}[c] }

// ClassOf returns the class of a segment.
func ClassOf(s *catalog.Segment) Class {
	if s.Size < smallBytes && s.Rows < table.GroupRows {
		return Small
	}
	return Large
}

// Of returns the files that are in c.
func (c Class) Of(files catalog.Contents) catalog.Contents {
	return slices.DeleteFunc(slices.Clone(files), func(f catalog.File) bool { return ClassOf(f.Segment) != c })
}

// Limit returns the most bytes that are merged, and committed, at once.
func (c Class) Limit() int64 { return [...]int64{LightBytes, HeavyBytes}[c] }

// Merge is segments of one partition, all of rows or all of tombstones, in their table's order.
type Merge []catalog.File

// Bytes returns about the size of the live rows of some merges.
func Bytes(merges ...Merge) (bytes int64) {
	for _, m := range merges {
		for _, f := range m {
			bytes += liveBytes(f)
		}
	}
	return bytes
}

func liveBytes(f catalog.File) int64 {
	return int64(float64(f.Size) * float64(f.Live()) / float64(f.Rows))
}

func deleted(f catalog.File) int64 { return f.Rows - f.Live() }

// Goal says how far to go. The zero value only keeps up with writers.
type Goal struct {
	Tidy bool
	// Commits is how many there have been since the table was last quiet and tidy.
	Commits int64
	// Quiet says that they have ended, so that what they have paid for is spent.
	Quiet bool
}

// Plan returns the merges that are due in a class.
func Plan(files catalog.Contents, class Class, goal Goal) []Merge {
	p := planner{least: pile, growth: 3, livePerDeleted: 1.5}
	if goal.Tidy {
		p = planner{least: Handful, growth: 1.5, livePerDeleted: 4}
	}
	if goal.Tidy && goal.Commits >= Handful {
		if p.least, p.eager = 2, true; goal.Quiet {
			p.credit = goal.Commits * rowsPerCommit
		}
	}
	var chosen catalog.Contents
	for _, kin := range byKind(class.Of(files)) {
		chosen = append(chosen, p.choose(kin)...)
	}
	return gainful(Group(chosen, class.Limit()))
}

type planner struct {
	least          int     // segments in a merge
	growth         float64 // of the largest of them
	livePerDeleted float64 // the rows that are copied to be rid of one
	eager          bool    // no waste is too little
	credit         int64   // rows that may be copied beyond those rules
}

func (p *planner) choose(kin Merge) Merge {
	chosen := map[*catalog.Segment]bool{}
	for _, f := range p.tier(kin) {
		chosen[f.Segment] = true
	}
	due, waste := p.eager || len(chosen) > 0, int64(0)
	for _, f := range kin {
		if deleted(f) > 0 && !chosen[f.Segment] && p.afford(f.Live()-int64(p.livePerDeleted*float64(deleted(f)))) {
			chosen[f.Segment], waste = true, waste+f.Size-liveBytes(f)
		}
	}
	if !due && waste < leastWaste {
		return nil
	}
	return slices.DeleteFunc(kin, func(f catalog.File) bool { return !chosen[f.Segment] })
}

// tier returns as many of the smallest segments as make the largest of them grow enough.
func (p *planner) tier(kin Merge) Merge {
	open := slices.DeleteFunc(slices.Clone(kin), isFull)
	slices.SortStableFunc(open, func(a, b catalog.File) int { return cmp.Compare(a.Live(), b.Live()) })
	var n int
	var below, unpaid int64
	for i, f := range open {
		if short := f.Live() - int64(float64(below)/(p.growth-1)); short <= p.credit {
			n, unpaid = i+1, short
		}
		below += f.Live()
	}
	if n < p.least {
		return nil
	}
	p.afford(unpaid)
	return open[:n]
}

func (p *planner) afford(rows int64) bool {
	if rows > p.credit {
		return false
	}
	p.credit -= max(rows, 0)
	return true
}

func isFull(f catalog.File) bool { return liveBytes(f) >= fullBytes }

// All returns the merges that leave no deleted row, and few segments that are not full.
func All(files catalog.Contents) []Merge {
	open := slices.DeleteFunc(slices.Clone(files), func(f catalog.File) bool { return isFull(f) && deleted(f) == 0 })
	return gainful(Group(open, HeavyBytes))
}

func gainful(merges []Merge) []Merge {
	return slices.DeleteFunc(merges, func(m Merge) bool { return len(m) == 1 && deleted(m[0]) == 0 })
}

// Group puts every one of some files into a merge of about limit bytes at most.
func Group(files catalog.Contents, limit int64) (merges []Merge) {
	for _, kin := range byKind(files) {
		merges = append(merges, cut(kin, limit, func(f catalog.File) (int64, int) { return liveBytes(f), 1 })...)
	}
	return merges
}

// Batches divides merges among commits of about limit bytes at most.
func Batches(merges []Merge, limit int64) [][]Merge {
	return cut(merges, limit, func(m Merge) (int64, int) { return Bytes(m), len(m) })
}

func cut[S ~[]T, T any](items S, limit int64, measure func(T) (bytes int64, segments int)) (runs []S) {
	var bytes int64
	var segments int
	for _, item := range items {
		size, n := measure(item)
		if runs == nil || bytes+size > limit || segments+n > maxSegments {
			runs, bytes, segments = append(runs, nil), 0, 0
		}
		runs[len(runs)-1], bytes, segments = append(runs[len(runs)-1], item), bytes+size, segments+n
	}
	return runs
}

// byKind sorts files into those that may share a segment.
func byKind(files catalog.Contents) (kinds []Merge) {
	type kind struct {
		partition  string
		tombstones bool
	}
	place := map[kind]int{}
	for _, f := range files {
		k := kind{f.Partition, f.Tombstones}
		at, known := place[k]
		if !known {
			at, place[k], kinds = len(kinds), len(kinds), append(kinds, nil)
		}
		kinds[at] = append(kinds[at], f)
	}
	return kinds
}
