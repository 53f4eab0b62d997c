package labels

import (
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"sort"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/zeebo/xxh3"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/sealed"
	"github.com/cistern-db/cistern/store"
)

// A part is sealed blocks of sorted entries, then a sealed footer.
const (
	format       = 1
	blockEntries = 512
	// filterBits lets about one new label in 5,000 through to a block.
	filterBits = 24
)

var errDamaged = errors.New("it is damaged")

type footer struct {
	Filter []byte
	Blocks []block
}

type block struct {
	First      []byte
	Start, End int64
}

func hash(key Key) uint64 { return xxh3.HashString(string(key)) }

// encodePart returns the object of some sorted entries, and its description but for the name.
func encodePart(entries []Entry) ([]byte, catalog.RunPart, error) {
	var data, plain []byte
	var f footer
	filter := make(bloom.SplitBlockFilter, bloom.NumSplitBlocksOf(int64(len(entries)), filterBits))
	for at := 0; at < len(entries); at += blockEntries {
		plain = plain[:0]
		for _, e := range entries[at:min(at+blockEntries, len(entries))] {
			filter.Insert(hash(e.Key))
			plain = appendText(appendText(plain, string(e.Key)), e.Reason)
			plain = binary.AppendUvarint(append(plain, byte(e.State)), uint64(e.ID))
		}
		start := int64(len(data))
		data = sealed.Append(data, format, plain)
		f.Blocks = append(f.Blocks, block{[]byte(entries[at].Key), start, int64(len(data))})
	}
	f.Filter = filter.Bytes()
	plain, err := json.Marshal(f)
	body := len(data)
	data = sealed.Append(data, format, plain)
	return data, catalog.RunPart{First: []byte(entries[0].Key), Size: int64(len(data)), Footer: int64(len(data) - body)}, err
}

func appendText(b []byte, s string) []byte {
	return append(binary.AppendUvarint(b, uint64(len(s))), s...)
}

func decodeFooter(b []byte) (*footer, error) {
	plain, err := sealed.Open(format, b)
	if err != nil {
		return nil, err
	}
	f := new(footer)
	return f, json.Unmarshal(plain, f)
}

func decodeBlock(b []byte) (entries []Entry, err error) {
	if b, err = sealed.Open(format, b); err != nil {
		return nil, err
	}
	all := string(b) // which the entries' texts share
	number := func() uint64 {
		n, size := binary.Uvarint(b)
		if size <= 0 {
			b, err = nil, errDamaged
			return 0
		}
		b = b[size:]
		return n
	}
	text := func() string {
		n := number()
		if n > uint64(len(b)) {
			b, err = nil, errDamaged
			return ""
		}
		at := len(all) - len(b)
		b = b[n:]
		return all[at : at+int(n)]
	}
	for len(b) > 0 {
		entries = append(entries, Entry{Key(text()), catalog.LoadStatus{Reason: text(), State: catalog.LoadState(number()), ID: int64(number())}})
	}
	return entries, err
}

// blockOf returns the only block that can hold key, unless the filter rules it out.
func (f *footer) blockOf(key Key) (block, bool) {
	i := sort.Search(len(f.Blocks), func(i int) bool { return Key(f.Blocks[i].First) > key })
	if i == 0 || !bloom.MakeSplitBlockFilter(f.Filter).Check(hash(key)) {
		return block{}, false
	}
	return f.Blocks[i-1], true
}

func read[T any](ctx context.Context, b store.Bucket, name string, start, end int64, decode func([]byte) (T, error)) (v T, err error) {
	data := make([]byte, end-start)
	if err = b.ReadAt(ctx, name, data, start); err == nil {
		v, err = decode(data)
	}
	if err != nil {
		return v, fmt.Errorf("read the labels in %s: %w", name, err)
	}
	return v, nil
}

func readPart(ctx context.Context, b store.Bucket, p catalog.RunPart) ([]Entry, error) {
	return read(ctx, b, p.Name, 0, p.Size, func(data []byte) (all []Entry, _ error) {
		f, err := decodeFooter(data[p.Size-p.Footer:])
		if err != nil {
			return nil, err
		}
		for _, block := range f.Blocks {
			entries, err := decodeBlock(data[block.Start:block.End])
			if err != nil {
				return nil, err
			}
			all = append(all, entries...)
		}
		return all, nil
	})
}
