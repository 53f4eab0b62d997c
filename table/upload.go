package table

import (
	"context"
	"fmt"
	"sync"
	"time"

	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table/keys"
	"github.com/cistern-db/cistern/table/segment"
)

const (
	segmentBytes = 60 << 20
	_            = uint(keys.MaxRows - segmentBytes/keys.RowBytes) // an index counts towards the size, so its rows are bounded too
	// fileBuffers is how many segments may be in memory: one filling while two upload.
	fileBuffers = 3
)

// files packs row groups into segments and uploads them in the background.
// Apart from stop, it is not for concurrent use.
type files struct {
	failed  context.Context
	fail    context.CancelCauseFunc
	disk    *disk.Cache
	columns []types.Column
	newName func() string
	limit   int // of a segment's bytes

	open     *segment.Builder // nil, or it has a group
	hashes   []uint64         // of the keys of its rows, if it is to have an index
	buffers  int              // how many exist
	free     chan []byte
	starting sync.Mutex // orders the start of an upload with stop
	uploads  sync.WaitGroup
	segments []catalog.Segment
}

func newFiles(failed context.Context, fail context.CancelCauseFunc, d *disk.Cache, columns []types.Column, newName func() string) *files {
	return &files{
		failed: failed, fail: fail, disk: d, columns: columns, newName: newName,
		limit: segmentBytes, free: make(chan []byte, fileBuffers),
	}
}

// add waits if the store is behind.
func (f *files) add(g *segment.Group) error {
	if f.open != nil && !f.open.Fits(g, keys.RowBytes*(len(f.hashes)+len(g.Hashes))) {
		if err := f.upload(); err != nil {
			return err
		}
	}
	if f.open == nil {
		buffer, err := f.buffer()
		if err != nil {
			return err
		}
		f.open = segment.NewBuilder(f.columns, f.limit, buffer)
	}
	f.open.Add(g)
	f.hashes = append(f.hashes, g.Hashes...)
	return nil
}

func (f *files) buffer() ([]byte, error) {
	if len(f.free) == 0 && f.buffers < fileBuffers {
		f.buffers++
		return nil, nil
	}
	select {
	case buffer := <-f.free:
		return buffer, nil
	case <-f.failed.Done():
		return nil, context.Cause(f.failed)
	}
}

// upload closes the open segment and starts to send it.
func (f *files) upload() error {
	var index int64
	if len(f.hashes) > 0 {
		index = f.open.AddIndex(func(data []byte) []byte { return keys.AppendIndex(data, f.hashes) })
		f.hashes = f.hashes[:0]
	}
	file, err := f.open.Finish()
	if err != nil {
		return err
	}
	f.starting.Lock()
	defer f.starting.Unlock()
	if err := context.Cause(f.failed); err != nil {
		return err
	}
	name := f.newName()
	f.open = nil
	f.segments = append(f.segments, catalog.Segment{
		Name: name, Size: int64(len(file.Data)), Rows: file.Rows, FooterSize: file.FooterSize, IndexSize: index, Stats: file.Stats,
		Loaded: time.Now().UnixMilli(),
	})
	f.uploads.Go(func() {
		if err := f.disk.Put(f.failed, name, file.Data); err != nil {
			f.fail(fmt.Errorf("write segment %s: %w", name, err))
			return
		}
		f.free <- file.Data
	})
	return nil
}

func (f *files) finish() ([]catalog.Segment, error) {
	if f.open != nil {
		if err := f.upload(); err != nil {
			return nil, err
		}
	}
	f.uploads.Wait()
	return f.segments, context.Cause(f.failed)
}

// stop cancels the uploads and waits for them. None starts afterwards.
func (f *files) stop(cause error) {
	f.starting.Lock()
	f.fail(cause)
	f.starting.Unlock()
	f.uploads.Wait()
}
