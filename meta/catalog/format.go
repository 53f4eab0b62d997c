package catalog

import "errors"

// ErrFormatReached says that the warehouse has that stored format already, or a newer one.
var ErrFormatReached = errors.New("the warehouse has that stored format already")

// RaiseFormat ends an upgrade. A release that lacks the format reads no further than this commit.
type RaiseFormat struct {
	To int `json:"to"`
}

func (*RaiseFormat) kind() Kind           { return KindUpkeep }
func (*RaiseFormat) text(func(...string)) {}

func (a *RaiseFormat) apply(s *State, _ *Commit) error {
	if a.To <= s.Format {
		return ErrFormatReached
	}
	s.Format = a.To
	return nil
}
