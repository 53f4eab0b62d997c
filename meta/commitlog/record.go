package commitlog

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/release"
)

const (
	headKey      = etcd.Prefix + "head"
	recordPrefix = etcd.Prefix + "log/"
	format       = 1
	// MaxRecordBytes leaves a third of etcd's 1.5 MiB request for all the rest.
	MaxRecordBytes = 1 << 20
)

// recordKey sorts in the order of seq.
func recordKey(seq uint64) string { return fmt.Sprintf("%s%016x", recordPrefix, seq) }

func recordSeq(key []byte) (uint64, error) {
	return strconv.ParseUint(string(key[len(recordPrefix):]), 16, 64)
}

// record is one entry of the log: the commits that a node had waiting.
type record struct {
	Format  int               `json:"format"`
	Time    int64             `json:"time"` // Unix microseconds; never less than the previous record's
	Commits []*catalog.Commit `json:"commits"`
}

// encodeRecord joins commits that are encoded already. json.Marshal would scan them all again at each attempt.
func encodeRecord(at time.Time, commits [][]byte) string {
	return fmt.Sprintf(`{"format":%d,"time":%d,"commits":[%s]}`, format, at.UnixMicro(), bytes.Join(commits, []byte(",")))
}

func decodeRecord(seq uint64, data []byte) (*record, error) {
	var r record
	err := release.Decode(data, &r)
	// The format leads the record, so it is known even if the rest did not fit.
	if r.Format != format && r.Format != 0 {
		return nil, fmt.Errorf("commit log record %d has format %d, and %w: run a newer release", seq, r.Format, release.ErrUnreadable)
	}
	if err != nil {
		return nil, fmt.Errorf("commit log record %d is damaged, or %w", seq, err)
	}
	if r.Format == 0 || len(r.Commits) == 0 || slices.Contains(r.Commits, nil) {
		return nil, fmt.Errorf("commit log record %d is damaged: it lacks its format or its commits", seq)
	}
	return &r, nil
}

// replay returns the state after the record that follows s.
func replay(s *catalog.State, data []byte) (*catalog.State, error) {
	seq := s.Seq + 1
	r, err := decodeRecord(seq, data)
	if err != nil {
		return nil, err
	}
	s = s.Next(time.UnixMicro(r.Time).UTC())
	for _, c := range r.Commits {
		if s, err = s.Apply(c); err != nil {
			// Not wrapped: callers must not take it for a verdict on their own change.
			return nil, fmt.Errorf("commit log record %d is damaged: commit %d: %s", seq, c.ID, err.Error())
		}
	}
	return s, nil
}
