package crew

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"errors"
	"fmt"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// frame is a body, a stream and a kind. The body is first, so that it is aligned as its allocation is.
type frame []byte

const trailerBytes = 5

type kind byte

const (
	data    kind = iota // a message of a stream
	end                 // follows a sender's last message
	credit              // the receiver has taken so many more bytes
	drop                // the receiver wants no more
	hello               // the sender has started
	beat                // the sender is alive
	stop                // node 0 has its result, and wants the profile
	outcome             // a report, for node 0
)

func newFrame(k kind, stream uint32, body []byte) frame {
	f := make(frame, len(body)+trailerBytes)
	copy(f, body)
	binary.LittleEndian.PutUint32(f[len(body):], stream)
	f[len(f)-1] = byte(k)
	return f
}

func (f frame) body() []byte   { return f[:len(f)-trailerBytes] }
func (f frame) stream() uint32 { return binary.LittleEndian.Uint32(f[len(f)-trailerBytes:]) }
func (f frame) kind() kind     { return kind(f[len(f)-1]) }

// report is a node's failure or, without one, its profile.
type report struct {
	Lost    *api.LostError
	Failure *sqlerr.Error
	Profile []exec.OperatorProfile
}

func reportOf(err error) report {
	if lost, ok := errors.AsType[*api.LostError](err); ok {
		return report{Lost: lost}
	}
	return report{Failure: &sqlerr.Error{Code: sqlerr.CodeOf(err), Message: err.Error()}}
}

func (r report) frame() frame {
	var body bytes.Buffer
	_ = gob.NewEncoder(&body).Encode(r) // plain structs always encode
	return newFrame(outcome, 0, body.Bytes())
}

func readReport(f frame) ([]exec.OperatorProfile, error) {
	var r report
	switch err := gob.NewDecoder(bytes.NewReader(f.body())).Decode(&r); {
	case err != nil:
		return nil, fmt.Errorf("reading another node's report: %w", err)
	case r.Lost != nil:
		return nil, r.Lost
	case r.Failure != nil:
		return nil, r.Failure
	default:
		return r.Profile, nil
	}
}
