// Package columnar reads Parquet files and Arrow IPC as cells of text, so that
// their values are converted by the same table as those of any other format.
package columnar

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"
)

// Limits.
const (
	// MaxFileBytes bounds a body that must be on disk to be read.
	MaxFileBytes = 10 << 30
	// MaxBatchBytes bounds an Arrow record batch, and any one buffer or Parquet page.
	MaxBatchBytes = 256 << 20
)

const (
	memoryFileBytes = 1 << 20
	// A Parquet file is decoded in batches of about batchBytes, and at most batchRows.
	batchBytes = 4 << 20
	batchRows  = 4096
)

// Reader yields the rows of a body. It must be closed.
type Reader struct {
	// Names are the body's columns. An empty body has none.
	Names []string

	format string
	// open starts reading some columns, and returns the function that gives batches, or io.EOF.
	open func(columns []int) (func() (arrow.RecordBatch, error), error)
	next func() (arrow.RecordBatch, error)
	file *os.File

	fields   []string
	spellers []speller // by field, for the current batch
	at, end  int       // in that batch
	rows     int64
	ended    bool
}

// bounded refuses the buffers that a damaged or unusual body may ask for.
type bounded struct{ memory.Allocator }

var errBuffer = fmt.Errorf("it needs a buffer over the limit of %d MiB; write smaller batches or pages", MaxBatchBytes>>20)

func (b bounded) Allocate(size int) []byte { return b.Reallocate(size, nil) }

func (b bounded) Reallocate(size int, old []byte) []byte {
	if size > MaxBatchBytes {
		panic(errBuffer)
	}
	return b.Allocator.Reallocate(size, old)
}

var allocator = bounded{memory.NewGoAllocator()}

// explain names the format in an error, and makes one of the panics with which the library meets some damage.
func (r *Reader) explain(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%v", cause)
	}
	if *err != nil && *err != io.EOF { //nolint:errorlint // a failure that wraps io.EOF is not the end
		*err = fmt.Errorf("cannot read the body as %s: %w", r.format, *err)
	}
}

// spool returns all of a body, which is held on disk unless it is small.
func (r *Reader) spool(body io.Reader) (*io.SectionReader, error) {
	head, err := io.ReadAll(io.LimitReader(body, memoryFileBytes))
	if err != nil || len(head) < memoryFileBytes {
		return io.NewSectionReader(bytes.NewReader(head), 0, int64(len(head))), err
	}
	if r.file, err = os.CreateTemp("", "cistern-load-"); err != nil {
		return nil, err
	}
	_ = os.Remove(r.file.Name()) // at once, so that a crash leaves nothing
	size, err := io.Copy(r.file, io.LimitReader(io.MultiReader(bytes.NewReader(head), body), MaxFileBytes+1))
	if size > MaxFileBytes {
		err = fmt.Errorf("the file is over the limit of %d GiB", MaxFileBytes>>30)
	}
	return io.NewSectionReader(r.file, 0, size), err
}

// Close frees the Reader's file.
func (r *Reader) Close() {
	if r.file != nil {
		_ = r.file.Close()
	}
}

func (r *Reader) name(schema *arrow.Schema) {
	for _, f := range schema.Fields() {
		r.Names = append(r.Names, f.Name)
	}
}

// OpenParquet reads all of body, because a Parquet file ends with its description.
func (r *Reader) OpenParquet(ctx context.Context, body io.Reader) (err error) {
	r.format = "Parquet"
	defer r.explain(&err)
	whole, err := r.spool(body)
	if err != nil || whole.Size() == 0 {
		return err
	}
	properties := parquet.NewReaderProperties(allocator)
	properties.BufferedStreamEnabled = true
	f, err := file.NewParquetReader(whole, file.WithReadProps(properties))
	if err != nil {
		return fmt.Errorf("it is cut short, or no such file: %w", err)
	}
	if err := verifyStoredSchema(f.MetaData().KeyValueMetadata().FindValue("ARROW:schema")); err != nil {
		return err
	}
	rowBytes := int64(1)
	for i := range f.NumRowGroups() {
		group := f.MetaData().RowGroup(i)
		rowBytes = max(rowBytes, group.TotalByteSize()/max(group.NumRows(), 1))
	}
	columns, err := pqarrow.NewFileReader(f, pqarrow.ArrowReadProperties{BatchSize: min(batchRows, 1+batchBytes/rowBytes)}, allocator)
	if err != nil {
		return err
	}
	for _, field := range columns.Manifest.Fields {
		r.Names = append(r.Names, field.Field.Name)
	}
	r.open = func(wanted []int) (func() (arrow.RecordBatch, error), error) {
		var leaves []int
		for _, i := range wanted {
			leaves = appendLeaves(leaves, &columns.Manifest.Fields[i])
		}
		batches, err := columns.GetRecordReader(ctx, leaves, nil)
		if err != nil {
			return nil, err
		}
		return batches.Read, nil
	}
	return nil
}

func appendLeaves(leaves []int, f *pqarrow.SchemaField) []int {
	if len(f.Children) == 0 {
		if d, ok := f.Field.Type.(*arrow.DurationType); ok { // the library cannot read one, and a time is spelled alike
			f.Field.Type = &arrow.Time64Type{Unit: d.Unit}
		}
		return append(leaves, f.ColIndex)
	}
	for i := range f.Children {
		leaves = appendLeaves(leaves, &f.Children[i])
	}
	return leaves
}

// OpenArrow reads an Arrow file, or any number of streams.
func (r *Reader) OpenArrow(body io.Reader) (err error) {
	r.format = "Arrow IPC"
	defer r.explain(&err)
	in := bufio.NewReader(body)
	options := []ipc.Option{ipc.WithAllocator(allocator), ipc.WithBodySizeLimit(MaxBatchBytes)}
	switch head, err := in.Peek(len(ipc.Magic)); {
	case len(head) == 0 && err == io.EOF:
		return nil
	case bytes.Equal(head, ipc.Magic):
		return r.openArrowFile(in, options)
	case bytes.HasPrefix(head, []byte("PAR1")):
		return errors.New("it is a Parquet file; send format: parquet")
	}
	messages := &strictEnd{in: in}
	stream, err := newStream(messages, options)
	if err != nil {
		return fmt.Errorf("it is cut short, or no such stream: %w", err)
	}
	r.name(stream.Schema())
	r.open = func([]int) (func() (arrow.RecordBatch, error), error) {
		return func() (arrow.RecordBatch, error) {
			for !stream.Next() {
				if err := stream.Err(); err != nil || messages.ended {
					return nil, errors.Join(errors.New("it is damaged, or lacks the mark that ends a stream"), err)
				}
				if _, err := in.Peek(1); err != nil {
					return nil, err
				}
				if stream, err = newStream(messages, options); err != nil {
					return nil, fmt.Errorf("something else follows a stream: %w", err)
				}
			}
			return stream.RecordBatch(), nil
		}, nil
	}
	return nil
}

// strictEnd notices a stream that just stops, which the library takes for whole.
type strictEnd struct {
	in    io.Reader
	ended bool
}

func (s *strictEnd) Read(p []byte) (int, error) {
	n, err := s.in.Read(p)
	s.ended = s.ended || n == 0 && err != nil
	return n, err
}

func (r *Reader) openArrowFile(body io.Reader, options []ipc.Option) error {
	whole, err := r.spool(body)
	if err != nil {
		return err
	}
	if err := verifyFile(whole); err != nil {
		return err
	}
	f, err := ipc.NewFileReader(whole, options...)
	if err != nil {
		return err
	}
	r.name(f.Schema())
	r.open = func([]int) (func() (arrow.RecordBatch, error), error) { return f.Read, nil }
	return nil
}
