package limit

import "time"

const (
	// slice is the time that a node takes at once.
	slice = 100 * time.Millisecond
	// slack is how much time that nobody took can still be had, so that a late node loses none.
	slack = 200 * time.Millisecond
	// backgroundEvery is how often background work gets a slice though other nodes want them all.
	backgroundEvery = (foregroundParts + 1) * slice
)

// Schedule is all that the nodes of a group share of one rate. It is in time and not in
// amounts, so it holds across a change of the rate.
type Schedule struct {
	Written    time.Time `json:"written"`
	Until      time.Time `json:"until"`      // the rate is taken up to here
	Background time.Time `json:"background"` // when background work last got a slice
}

// Reserve is Source.Reserve at a time that is not before Written. It changes s only if it
// returns a slice. Background work does not book ahead, so it gets what the foreground leaves.
func (s *Schedule) Reserve(now time.Time, background bool) (_, wait time.Duration) {
	wait = max(s.Until.Sub(now), 0)
	if background {
		if wait > 0 && now.Sub(s.Background) < backgroundEvery {
			return 0, min(wait, slice)
		}
		s.Background = now
	}
	unused := min(max(now.Sub(s.Until), 0), slack)
	s.Written, s.Until = now, now.Add(wait+slice)
	return unused + slice, wait
}
