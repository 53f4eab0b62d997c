package rowset

import (
	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/vector"
)

// Writer is one goroutine's way into a Set.
type Writer struct {
	set      *Set
	hold     memory.Hold
	position int
	stage    Stage
	pieces   []piece
	bytes    int64 // of all pieces
	live     []int32

	refused bool // once memory is refused, all further rows go to disk
	run     *spill.Writer
	runRows int
}

// Add copies the live rows of b. Positions must not fall from call to call, and
// no two Writers may use the same one.
func (w *Writer) Add(position int, b *vector.Batch) error {
	if b.Live == nil {
		return w.AddRows(position, b, vector.Ascending(b.Len))
	}
	w.live = b.Live.AppendRows(w.live[:0])
	return w.AddRows(position, b, w.live)
}

// AddRows is Add for the given rows, which may be none.
func (w *Writer) AddRows(position int, b *vector.Batch, rows []int32) error {
	if len(rows) == 0 {
		return nil
	}
	if position != w.position {
		if err := w.endPosition(); err != nil {
			return err
		}
		w.position = position
	}
	if !w.stage.Takes(b, len(rows), w.set.batchRows) {
		if err := w.flush(); err != nil {
			return err
		}
	}
	w.stage.Add(b, rows)
	return nil
}

func (w *Writer) endPosition() error {
	if err := w.flush(); err != nil {
		return err
	}
	return w.endRun()
}

func (w *Writer) flush() error {
	if w.stage.rows == 0 {
		return nil
	}
	b, size := w.stage.freeze()
	w.bytes += size
	if w.set.disk == nil {
		w.pieces = append(w.pieces, piece{position: w.position, rows: b.Len, batch: b})
		return w.hold.Need(w.bytes)
	}
	if w.refused = w.refused || !w.hold.Try(w.bytes); !w.refused {
		w.pieces = append(w.pieces, piece{position: w.position, rows: b.Len, batch: b})
		return nil
	}
	if w.run == nil {
		w.run = spill.NewWriter(w.set.disk, w.set.columns)
	}
	if err := w.run.Write(b); err != nil {
		return err
	}
	if w.runRows += b.Len; w.runRows < morselBatches*w.set.batchRows {
		return nil
	}
	return w.endRun()
}

func (w *Writer) endRun() error {
	if w.run == nil {
		return nil
	}
	run, err := w.run.Finish()
	w.pieces = append(w.pieces, piece{position: w.position, rows: w.runRows, run: run})
	w.run, w.runRows = nil, 0
	return err
}
