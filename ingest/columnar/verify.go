package columnar

import (
	"bytes"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"io"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/cistern-db/cistern/sql/jsondoc"
)

// The library allocates by the counts in Arrow's metadata, and recurses into its fields, without
// checking either. That cannot be recovered from, so one damaged byte would end the process.

const maxMetadataBytes = 64 << 20

var errMetadata = errors.New("its metadata is damaged, or too large")

// Places in the tables of Arrow's Message.fbs, Schema.fbs and File.fbs.
const (
	messageKind, messageHeader, messagePairs        = 6, 8, 12
	schemaFields, schemaPairs                       = 6, 8
	fieldChildren, fieldPairs                       = 14, 16
	batchBuffers, batchVariadicCounts               = 8, 12
	dictionaryData                                  = 6
	footerSchema, footerDictionaries, footerBatches = 6, 8, 10
)

// The kinds of message.
const schemaMessage, dictionaryMessage, batchMessage = 1, 2, 3

// flat is a table of a flatbuffer. Its methods panic at any damage.
type flat struct {
	flatbuffers.Table
	// room is how many more elements the buffer's bytes could hold.
	room *int
}

// verify gives the root of a flatbuffer to check.
func verify(buffer []byte, check func(flat) error) (err error) {
	defer func() {
		if recover() != nil {
			err = errMetadata
		}
	}()
	room := len(buffer) / flatbuffers.SizeUOffsetT
	return check(flat{flatbuffers.Table{Bytes: buffer}, &room}.at(0))
}

func (f flat) at(pointer flatbuffers.UOffsetT) flat {
	f.Pos = f.Indirect(pointer)
	return f
}

func (f flat) table(place flatbuffers.VOffsetT) flat {
	offset := f.Offset(place)
	if offset == 0 {
		panic(errMetadata)
	}
	return f.at(f.Pos + flatbuffers.UOffsetT(offset))
}

// vector returns where each element of a vector is.
func (f flat) vector(place flatbuffers.VOffsetT, size int) (elements []flatbuffers.UOffsetT) {
	offset := flatbuffers.UOffsetT(f.Offset(place))
	if offset == 0 {
		return nil
	}
	n := f.VectorLen(offset)
	if *f.room -= n; *f.room < 0 {
		panic(errMetadata)
	}
	for i := range n {
		elements = append(elements, f.Vector(offset)+flatbuffers.UOffsetT(i*size))
	}
	return elements
}

// fields checks a schema, or a field, and all below it.
func (f flat) fields(children, pairs flatbuffers.VOffsetT, depth int) {
	if f.vector(pairs, flatbuffers.SizeUOffsetT); depth > 2*jsondoc.MaxDepth { // a map takes two levels
		panic(errMetadata)
	}
	for _, child := range f.vector(children, flatbuffers.SizeUOffsetT) {
		f.at(child).fields(fieldChildren, fieldPairs, depth+1)
	}
}

func (f flat) batch() {
	const bufferBytes = 16
	buffers := uint64(len(f.vector(batchBuffers, bufferBytes)))
	for _, count := range f.vector(batchVariadicCounts, flatbuffers.SizeUint64) {
		if f.GetUint64(count) > buffers {
			panic(errMetadata)
		}
	}
}

func (f flat) message() error {
	switch f.vector(messagePairs, flatbuffers.SizeUOffsetT); f.GetByteSlot(messageKind, 0) {
	case schemaMessage:
		f.table(messageHeader).fields(schemaFields, schemaPairs, 0)
	case dictionaryMessage:
		f.table(messageHeader).table(dictionaryData).batch()
	case batchMessage:
		f.table(messageHeader).batch()
	}
	return nil
}

// verifyMessage reads the metadata of the next message, or the mark that ends a stream.
func verifyMessage(in io.Reader) error {
	var size int32
	err := binary.Read(in, binary.LittleEndian, &size)
	if size == -1 { // which old writers leave out
		err = binary.Read(in, binary.LittleEndian, &size)
	}
	if err != nil || size == 0 {
		return err
	}
	return verifyNext(in, int64(size), flat.message)
}

func verifyNext(in io.Reader, size int64, check func(flat) error) error {
	if size > maxMetadataBytes {
		return errMetadata
	}
	buffer, err := io.ReadAll(io.LimitReader(in, size))
	if err != nil {
		return err
	} else if int64(len(buffer)) < size {
		return io.ErrUnexpectedEOF
	}
	return verify(buffer, check)
}

// verifyFile checks an Arrow file's footer, and each message that it lists.
func verifyFile(file *io.SectionReader) error {
	from := func(offset int64) io.Reader { return io.NewSectionReader(file, offset, file.Size()-offset) }
	var tail struct {
		Size  uint32
		Magic [6]byte
	}
	end := file.Size() - int64(binary.Size(tail))
	if end < 0 || binary.Read(from(end), binary.LittleEndian, &tail) != nil || !bytes.Equal(tail.Magic[:], ipc.Magic) || int64(tail.Size) > end {
		return errors.New("it is cut short")
	}
	return verifyNext(from(end-int64(tail.Size)), int64(tail.Size), func(footer flat) error {
		const blockBytes = 24
		footer.table(footerSchema).fields(schemaFields, schemaPairs, 0)
		for _, block := range append(footer.vector(footerDictionaries, blockBytes), footer.vector(footerBatches, blockBytes)...) {
			if verifyMessage(from(footer.GetInt64(block))) != nil {
				return errMetadata
			}
		}
		return nil
	})
}

// verifyStoredSchema checks the Arrow schema that a Parquet file may hold.
func verifyStoredSchema(text *string) error {
	if text == nil {
		return nil
	}
	message, err := base64.RawStdEncoding.DecodeString(strings.TrimRight(*text, "=\r\n"))
	if err != nil || verifyMessage(bytes.NewReader(message)) != nil {
		return errMetadata
	}
	return nil
}

// verified is the messages of a stream, each checked before the library reads it.
type verified struct {
	ipc.MessageReader
	in    io.Reader
	ahead bytes.Buffer
}

func newStream(in io.Reader, options []ipc.Option) (*ipc.Reader, error) {
	v := &verified{in: in}
	v.MessageReader = ipc.NewMessageReader(v, options...)
	return ipc.NewReaderFromMessageReader(v, options...)
}

func (v *verified) Message() (*ipc.Message, error) {
	if err := verifyMessage(io.TeeReader(v.in, &v.ahead)); err != nil {
		return nil, err
	}
	return v.MessageReader.Message()
}

func (v *verified) Read(p []byte) (int, error) {
	if v.ahead.Len() > 0 {
		return v.ahead.Read(p)
	}
	return v.in.Read(p)
}
