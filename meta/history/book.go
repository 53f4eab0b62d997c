package history

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/release"
	"github.com/cistern-db/cistern/meta/sealed"
)

const format = 1

// book is what a chapter holds. Every step has its Delta in it, never Stored.
type book struct {
	base  catalog.Contents // after the first step
	steps []*catalog.Step
}

type storedBook struct {
	Base  *catalog.Delta
	Steps json.RawMessage
}

func (b *book) first() uint64 { return b.steps[0].Version }

// from returns the rest of the book, from a version on.
func (b *book) from(version uint64) *book {
	n := version - b.first()
	var deltas []*catalog.Delta
	for _, s := range b.steps[1 : n+1] {
		if s.Delta != nil {
			deltas = append(deltas, s.Delta)
		}
	}
	return &book{b.base.With(deltas...), b.steps[n:]}
}

// encode returns the object, and its description but for the name. A chapter is full once
// its steps outweigh both fullBytes and its base, so bases are at most half of the history.
func (b *book) encode(fullBytes int) ([]byte, catalog.Chapter, error) {
	steps, err := json.Marshal(catalog.PackSteps(b.steps))
	if err != nil {
		return nil, catalog.Chapter{}, err
	}
	data, err := json.Marshal(storedBook{b.base.Delta(), steps})
	c := catalog.Chapter{First: b.steps[0].Mark(), Last: b.steps[len(b.steps)-1].Version, Full: len(steps) >= max(fullBytes, len(data)/2)}
	if len(b.steps) > 1 {
		c.Second = b.steps[1].Mark()
	}
	return sealed.Append(nil, format, data), c, err
}

func decodeBook(data []byte, c catalog.Chapter) (*book, error) {
	data, err := sealed.Open(format, data)
	if err != nil {
		return nil, err
	}
	var stored struct {
		Base  catalog.Delta
		Steps []catalog.Step
	}
	if err := release.Decode(data, &stored); err != nil {
		return nil, err
	}
	if n := uint64(len(stored.Steps)); n != c.Last-c.First.Version+1 || stored.Steps[0].Version != c.First.Version {
		return nil, fmt.Errorf("it does not hold versions %d to %d", c.First.Version, c.Last)
	}
	return &book{catalog.Contents{}.With(&stored.Base), catalog.UnpackSteps(stored.Steps)}, nil
}

func (r *Reader) load(ctx context.Context, c catalog.Chapter) (b *book, err error) {
	data, err := r.bucket.Get(ctx, c.Name)
	if err == nil {
		b, err = decodeBook(data, c)
	}
	if err != nil {
		return nil, fmt.Errorf("read the history in %s: %w", c.Name, err)
	}
	return b, nil
}
