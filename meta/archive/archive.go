// Package archive keeps the commit log's records, and checkpoints of the state, in the store.
//
// What an object holds follows from its name, so two nodes that write the same
// name, or a write that lands late, do no harm. Objects of records may overlap.
package archive

import (
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/sealed"
	"github.com/cistern-db/cistern/store"
)

const (
	format           = 1
	recordsPrefix    = "log/"
	recordsName      = recordsPrefix + "%016x-%016x"
	checkpointPrefix = "checkpoints/"
	checkpointName   = checkpointPrefix + "%016x"
)

// Archive is safe for concurrent use.
type Archive struct{ Bucket store.Bucket }

// Span is the records of one object.
type Span struct{ First, Last uint64 }

func (s Span) name() string { return fmt.Sprintf(recordsName, s.First, s.Last) }

// ParseSpan reads the name of an object of records.
func ParseSpan(name string) (s Span, ok bool) {
	_, err := fmt.Sscanf(name, recordsName, &s.First, &s.Last)
	return s, err == nil && s.name() == name
}

// ParseCheckpoint reads the name of a checkpoint.
func ParseCheckpoint(name string) (seq uint64, ok bool) {
	_, err := fmt.Sscanf(name, checkpointName, &seq)
	return seq, err == nil && fmt.Sprintf(checkpointName, seq) == name
}

// PutRecords writes consecutive records, of which the last is given.
func (a Archive) PutRecords(ctx context.Context, last uint64, records [][]byte) error {
	var data []byte
	for _, r := range records {
		data = append(binary.AppendUvarint(data, uint64(len(r))), r...)
	}
	return a.Bucket.Put(ctx, Span{last + 1 - uint64(len(records)), last}.name(), sealed.Append(nil, format, data))
}

// Records passes on each record after one, up to another. A gap is catalog.ErrExpired.
func (a Archive) Records(ctx context.Context, after, last uint64, visit func(seq uint64, record []byte) error) error {
	spans, err := list(ctx, a.Bucket, recordsPrefix, ParseSpan)
	if err != nil {
		return err
	}
	slices.SortFunc(spans, func(a, b Span) int { return cmp.Compare(a.First, b.First) })
	for _, s := range spans {
		if after >= last || s.First > after+1 {
			break
		}
		if s.Last <= after {
			continue
		}
		records, err := get(ctx, a.Bucket, s.name(), s.split)
		if err != nil {
			return err
		}
		for ; after < min(last, s.Last); after++ {
			if err := visit(after+1, records[after+1-s.First]); err != nil {
				return err
			}
		}
	}
	if after < last {
		return fmt.Errorf("%w: record %d is not in the store", catalog.ErrExpired, after+1)
	}
	return nil
}

func (s Span) split(data []byte) (records [][]byte, _ error) {
	for len(data) > 0 {
		n, size := binary.Uvarint(data)
		if size <= 0 || n > uint64(len(data)-size) {
			break
		}
		records, data = append(records, data[size:size+int(n)]), data[size+int(n):]
	}
	if len(data) > 0 || uint64(len(records)) != s.Last-s.First+1 {
		return nil, errors.New("it does not hold the records that it is named for")
	}
	return records, nil
}

// PutCheckpoint writes all of s.
func (a Archive) PutCheckpoint(ctx context.Context, s *catalog.State) error {
	data, err := s.Encode()
	if err != nil {
		return err
	}
	return a.Bucket.Put(ctx, fmt.Sprintf(checkpointName, s.Seq), sealed.Append(nil, format, data))
}

// Checkpoint reads the checkpoint of a record. That of record 0 is the empty state.
func (a Archive) Checkpoint(ctx context.Context, seq uint64) (*catalog.State, error) {
	if seq == 0 {
		return new(catalog.State), nil
	}
	return get(ctx, a.Bucket, fmt.Sprintf(checkpointName, seq), func(data []byte) (*catalog.State, error) {
		s, err := catalog.DecodeState(data)
		if err == nil && s.Seq != seq {
			return nil, fmt.Errorf("it holds the state after record %d", s.Seq)
		}
		return s, err
	})
}

// CheckpointBefore returns the last record up to seq that has a checkpoint, or 0.
func (a Archive) CheckpointBefore(ctx context.Context, seq uint64) (uint64, error) {
	all, err := list(ctx, a.Bucket, checkpointPrefix, ParseCheckpoint)
	return slices.Max(append(slices.DeleteFunc(all, func(c uint64) bool { return c > seq }), 0)), err
}

func list[T any](ctx context.Context, b store.Bucket, prefix string, parse func(string) (T, bool)) (all []T, _ error) {
	for o, err := range b.List(ctx, prefix) {
		if err != nil {
			return nil, err
		}
		if v, ok := parse(o.Name); ok {
			all = append(all, v)
		}
	}
	return all, nil
}

func get[T any](ctx context.Context, b store.Bucket, name string, decode func([]byte) (T, error)) (v T, _ error) {
	data, err := b.Get(ctx, name)
	if err != nil {
		return v, err
	}
	if data, err = sealed.Open(format, data); err == nil {
		v, err = decode(data)
	}
	if err != nil {
		return v, fmt.Errorf("read %s in the store: %w", name, err)
	}
	return v, nil
}
