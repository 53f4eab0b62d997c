// Package release says which stored formats and which peer protocols this build understands.
//
// One number covers all that a warehouse stores, in etcd and in the store. It must rise with
// anything that an older release would misread or refuse, a new field of a record included.
// Writers ask meta.Warehouse.Format which one to write.
package release

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// These are variables so that tests can link other releases, with -ldflags=-X.
var (
	formats = "1-1"
	// The protocol rises whenever a peer could misread a message. That includes new
	// fields of a plan, which gob would drop in silence.
	protocols = "4-4"
)

// This is the running build.
var This = Release{Formats: mustParse(formats), Protocols: mustParse(protocols)}

// ErrUnreadable marks what a process will never be able to read.
var ErrUnreadable = errors.New("this release of Cistern cannot read it")

// Release is what a build understands.
type Release struct {
	Formats   Range `json:"formats"` // it reads and writes each of them
	Protocols Range `json:"protocols"`
}

// Range includes both of its ends.
type Range struct {
	Oldest int `json:"oldest"`
	Newest int `json:"newest"`
}

func mustParse(text string) (r Range) {
	if _, err := fmt.Sscanf(text, "%d-%d", &r.Oldest, &r.Newest); err != nil || r.Oldest < 1 || r.Newest < r.Oldest {
		panic(fmt.Sprintf("%q is not a range of versions", text))
	}
	return r
}

// Has reports whether a version is in the range.
func (r Range) Has(version int) bool { return r.Oldest <= version && version <= r.Newest }

// Overlaps reports whether the ranges share a version.
func (r Range) Overlaps(other Range) bool { return r.Has(other.Oldest) || other.Has(r.Oldest) }

func (r Range) String() string {
	if r.Oldest == r.Newest {
		return fmt.Sprint(r.Oldest)
	}
	return fmt.Sprintf("%d to %d", r.Oldest, r.Newest)
}

// CheckFormat returns ErrUnreadable, with what to do, unless the release can run a warehouse of that format.
func (r Release) CheckFormat(format int) error {
	if r.Formats.Has(format) {
		return nil
	}
	advice := "run a newer release"
	if format < r.Formats.Oldest {
		advice = fmt.Sprintf("first run a release that reads formats %d and %d, and ALTER SYSTEM FINALIZE UPGRADE", format, format+1)
	}
	return fmt.Errorf("the warehouse has stored format %d, and %w (it reads %v): %s", format, ErrUnreadable, r.Formats, advice)
}

// Decode is json.Unmarshal for stored metadata. It refuses an unknown field: skipping
// one would give this process another state than its writer's.
func Decode[T any](data []byte, v *T) error {
	d := json.NewDecoder(bytes.NewReader(data))
	d.DisallowUnknownFields()
	err := d.Decode(v)
	if err == nil {
		if _, err = d.Token(); errors.Is(err, io.EOF) {
			return nil
		}
		err = errors.New("there is more after its end")
	}
	return fmt.Errorf("%w, as a newer one may have written it (%w)", ErrUnreadable, err)
}
