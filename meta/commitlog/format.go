package commitlog

import (
	"context"
	"errors"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/release"
)

// Formats are the stored format that a warehouse was created with, and the release that reads it now.
type Formats struct {
	First  int
	Reader release.Release
}

// Stuck returns a context that ends, with the cause, when the log has something that this release cannot read.
func (l *Log) Stuck() context.Context { return l.stuck }

// readable passes on a state that has been read, unless its format is too new: then the
// node stays behind the head, where it cannot commit.
func (l *Log) readable(s *catalog.State, err error) (*catalog.State, error) {
	if reader := l.formats.Reader; err == nil && s.Format > reader.Formats.Newest {
		s, err = nil, reader.CheckFormat(s.Format)
	}
	if errors.Is(err, release.ErrUnreadable) {
		l.stick(err)
	}
	return s, err
}
