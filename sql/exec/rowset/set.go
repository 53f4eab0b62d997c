// Package rowset keeps rows that are written once and then read any number of
// times: in memory while it is granted, and on disk after that.
package rowset

import (
	"cmp"
	"slices"

	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// morselBatches is how many full batches make a morsel.
const morselBatches = 8

// Set is rows in the order of the positions that they were added with.
type Set struct {
	columns   []types.Type
	batchRows int
	account   *memory.Account
	disk      *spill.Bundle // nil if nothing may spill
	writers   []*Writer
	morsels   [][]piece
	rows      int
	bytes     int64
}

// A piece is consecutive rows of one position: a batch, or a run of them.
type piece struct {
	position, rows int
	batch          *vector.Batch
	run            *spill.Run
}

// New returns an empty Set whose batches have up to batchRows rows. Without a
// disk, running out of memory is an error.
func New(columns []types.Type, batchRows int, account *memory.Account, disk spill.Disk) *Set {
	s := &Set{columns: columns, batchRows: batchRows, account: account}
	if disk != nil {
		s.disk = spill.NewBundle(disk)
	}
	return s
}

// Writer returns a Writer for one more goroutine. Calls must not overlap.
func (s *Set) Writer() *Writer { return s.WriterAmong(1) }

// WriterAmong is Writer for a goroutine that has so many. Together they gather no more text than one.
func (s *Set) WriterAmong(writers int) *Writer {
	w := &Writer{set: s, hold: s.account.Hold(), stage: NewStage(s.columns, maxStagedText/writers)}
	s.writers = append(s.writers, w)
	return w
}

// Finish ends all writing.
func (s *Set) Finish() error {
	var pieces []piece
	for _, w := range s.writers {
		if err := w.endPosition(); err != nil {
			return err
		}
		s.bytes += w.bytes
		pieces, w.pieces, w.stage = append(pieces, w.pieces...), nil, Stage{}
	}
	slices.SortStableFunc(pieces, func(a, b piece) int { return cmp.Compare(a.position, b.position) })
	from, rows := 0, 0
	for i, p := range pieces {
		s.rows += p.rows
		if rows += p.rows; rows >= morselBatches*s.batchRows || i == len(pieces)-1 {
			s.morsels, from, rows = append(s.morsels, pieces[from:i+1]), i+1, 0
		}
	}
	return nil
}

// Rows returns the size of a finished Set.
func (s *Set) Rows() int { return s.rows }

// Bytes returns the memory that a finished Set takes, or would if none of it were on disk.
func (s *Set) Bytes() int64 { return s.bytes }

// Morsels returns how many parts a finished Set is read in. None is empty.
func (s *Set) Morsels() int { return len(s.morsels) }

// Read gives push the batches of a morsel, with all rows live. Calls may be concurrent.
func (s *Set) Read(morsel int, push func(*vector.Batch) error) error {
	for _, p := range s.morsels[morsel] {
		if err := p.read(push); err != nil {
			return err
		}
	}
	return nil
}

func (p piece) read(push func(*vector.Batch) error) error {
	if p.run == nil {
		return push(p.batch)
	}
	for b, err := range p.run.Batches() {
		if err != nil {
			return err
		}
		if err := push(b); err != nil {
			return err
		}
	}
	return nil
}

// Close drops the rows.
func (s *Set) Close() {
	for _, w := range s.writers {
		w.hold.Release()
	}
	if s.writers, s.morsels = nil, nil; s.disk != nil {
		s.disk.Close()
	}
}
