// Package window computes window functions over whole partitions in memory.
//
// Rows stay where they were added. An arrangement gives each a position, and
// says where partitions and groups of peers start; all else works on positions.
package window

import (
	"context"

	"github.com/cistern-db/cistern/sql/expr"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

// Buffer holds some partitions of a Window's input. It is not safe for concurrent use.
type Buffer struct {
	node      *plan.Window
	batchRows int
	input     []plan.Column
	partition []int // among columns
	order     []int
	functions []function
	rowBytes  int64 // what a row costs beyond its columns

	exprs   []*plan.Expr  // of each column: the input, then what the functions compute from it
	edges   map[int]*edge // by column
	program *expr.Program // for the other columns
	copied  []int         // columns that a function keeps a copy of
	columns []vector.Builder
	len     int
	live    []int32

	arrangement
	orderer  orderer
	spanRows int
	out      []vector.Builder
}

// A function computes one call.
type function interface {
	// start is called for each new arrangement.
	start(ctx context.Context, b *Buffer) error
	// next resets out to the values at s. Spans come in order.
	next(ctx context.Context, b *Buffer, s *span, out *vector.Builder) error
}

// New returns an empty Buffer that yields batches of up to batchRows rows.
func New(n *plan.Window, batchRows int) *Buffer {
	b := &Buffer{node: n, batchRows: batchRows, input: n.Input.Output(), rowBytes: arrangedRowBytes, edges: map[int]*edge{}}
	for _, c := range b.input {
		b.exprs = append(b.exprs, c.Ref())
	}
	for _, id := range n.Partition {
		b.partition = append(b.partition, plan.Position(b.input, id))
	}
	for _, key := range n.Order {
		b.order, b.rowBytes = append(b.order, plan.Position(b.input, key.Column)), arrangedRowBytes+orderedRowBytes
	}
	b.orderer.buffer = b
	for i, call := range n.Calls {
		b.functions = append(b.functions, b.compile(call, n.Columns[i].Type))
	}
	var exprs []*plan.Expr
	for i, e := range b.exprs {
		if b.edges[i] == nil {
			exprs = append(exprs, e)
		}
	}
	b.program = expr.Compile(exprs, b.input)
	b.columns, b.out = make([]vector.Builder, len(b.exprs)), make([]vector.Builder, len(b.input)+len(n.Calls))
	b.Reset()
	return b
}

func (b *Buffer) compile(call plan.WindowCall, result types.Type) function {
	switch call.Func {
	case plan.OverFrame:
		if b.isWhole(call.Frame) {
			return newWhole(b, call.Call, result)
		}
		return newMoving(b, call, result)
	case plan.Lag, plan.Lead:
		return newShift(b, call)
	case plan.FirstValue, plan.LastValue, plan.NthValue:
		return &nth{call: call, arg: b.keep(call.Call.Arg), framer: newFramer(b, call.Frame)}
	default:
		return ranking(call)
	}
}

// keep returns the column that holds e.
func (b *Buffer) keep(e *plan.Expr) int {
	for at, kept := range b.exprs {
		if b.edges[at] == nil && kept.Equal(e) {
			return at
		}
	}
	b.exprs = append(b.exprs, e)
	return len(b.exprs) - 1
}

func (b *Buffer) column(i int) *vector.Vector { return b.columns[i].Vector() }

// Reset empties b.
func (b *Buffer) Reset() {
	for i, e := range b.exprs {
		b.columns[i].Reset(e.Type)
	}
	b.len = 0
	b.unarrange()
}

// Size returns about how many bytes it takes to hold and compute b's rows.
func (b *Buffer) Size() int64 {
	size := int64(b.len) * b.rowBytes
	for i := range b.columns {
		v := b.column(i)
		size += int64(len(v.Data)+4*len(v.Offsets)) * 5 / 4
	}
	for _, c := range b.copied {
		size += 2 * int64(len(b.column(c).Data))
	}
	return size
}

// Least returns the least Size of so many rows.
func (b *Buffer) Least(rows int) int64 { return int64(rows) * (b.rowBytes + 4*int64(len(b.columns))) }

// Reserve makes room in an empty Buffer, which saves copying as it grows.
func (b *Buffer) Reserve(rows int) {
	for i := range b.columns {
		b.columns[i].Reserve(rows)
	}
}

// ErrTooLarge keeps positions and offsets within 32 bits.
var ErrTooLarge = sqlerr.New(sqlerr.OutOfMemory, "a partition of a window has more than 2 billion rows, or 1.5 GB of text in one column")

// Add copies the live rows of batch.
func (b *Buffer) Add(batch *vector.Batch) error {
	computed, err := b.program.Run(batch)
	if err != nil {
		return err
	}
	rows := vector.Ascending(batch.Len)
	if batch.Live != nil {
		b.live = batch.Live.AppendRows(b.live[:0])
		rows = b.live
	}
	rest := computed.Columns
	for i := range b.columns {
		if e := b.edges[i]; e != nil {
			if err := e.append(&b.columns[i], batch, rows); err != nil {
				return err
			}
			continue
		}
		v := rest[0]
		rest = rest[1:]
		if b.columns[i].Append(v, rows); v.Type.Class() == types.Text && len(b.columns[i].BeginText()) > 1.5e9 {
			return ErrTooLarge
		}
	}
	if b.len += len(rows); b.len > 2e9 {
		return ErrTooLarge
	}
	return nil
}

// spanBytes bounds a column of a batch, in which one long value may be repeated for every row.
const spanBytes = 32 << 20

// expect shortens the spans of this arrangement for values of that many bytes.
func (b *Buffer) expect(bytes int64) {
	b.spanRows = int(max(1, min(int64(b.spanRows), spanBytes/(bytes+1))))
}

func longestText(v *vector.Vector) int64 {
	longest := int32(0)
	for i := 1; i < len(v.Offsets); i++ {
		longest = max(longest, v.Offsets[i]-v.Offsets[i-1])
	}
	return int64(longest)
}

// emit gives push the arranged rows with their results.
func (b *Buffer) emit(ctx context.Context, push func(*vector.Batch) error) error {
	b.spanRows = b.batchRows
	for i := range b.columns {
		b.expect(longestText(b.column(i)))
	}
	for _, f := range b.functions {
		if err := f.start(ctx, b); err != nil {
			return err
		}
	}
	var s span
	batch := vector.Batch{Columns: make([]*vector.Vector, len(b.out))}
	for s.advance(&b.arrangement, b.spanRows) {
		for i := range b.input {
			batch.Columns[i] = b.out[i].Take(b.column(i), s.rows)
		}
		for i, f := range b.functions {
			out := &b.out[len(b.input)+i]
			if err := f.next(ctx, b, &s, out); err != nil {
				return err
			}
			batch.Columns[len(b.input)+i] = out.Vector()
		}
		batch.Len = len(s.rows)
		if err := push(&batch); err != nil {
			return err
		}
	}
	return nil
}
