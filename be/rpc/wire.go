// Package rpc carries api.Node over Arrow Flight, between peers that prove to
// each other that they belong to one warehouse.
//
// Every call is one DoExchange:
//
//	client: the request    its descriptor names the protocol version
//	server: accepted       up to here nothing was done
//	client: data..., end   writes only; the server commits only after the end mark
//	server: record batches queries only
//	server: the reply
//
// A Part has frames both ways in place of the last three, until either side hangs up.
// The end of a stream never stands for the end of a body or of a result.
package rpc

import (
	"errors"
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/sql/exec"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

const (
	// maxMessage bounds a plan, and one row of a result.
	maxMessage = math.MaxInt32
	// streamWindow is how far a sender may run ahead of its receiver.
	streamWindow     = 4 << 20
	connectionWindow = 4 * streamWindow
	// A peer that is silent for pingAfter, and then for pingTimeout, is dead.
	pingAfter   = 10 * time.Second
	pingTimeout = 10 * time.Second
)

// A message's AppMetadata is one of these marks. Record batches have none.
const (
	markRequest byte = iota + 1
	markAccepted
	markData
	markEnd
	markReply
)

func message(mark byte, body []byte) *flight.FlightData {
	return &flight.FlightData{AppMetadata: []byte{mark}, DataBody: body}
}

func markOf(m *flight.FlightData) byte {
	if len(m.AppMetadata) == 0 {
		return 0
	}
	return m.AppMetadata[0]
}

// request has at most one pointer set. With none it asks for the status.
type request struct {
	// Group guards against a stale address that a node of another group has taken.
	Group    string
	Query    *api.QueryRequest
	Profile  *api.QueryRequest
	Part     *api.PartRequest
	Write    *api.WriteRequest
	End      *api.EndRequest
	Prepared *api.PreparedRequest
	Maintain *api.MaintainRequest
	Load     *api.LoadRequest
	Warm     *api.WarmRequest
	Hot      bool
	Cache    *api.CacheRequest
}

type reply struct {
	Result  api.LoadResult
	Status  api.Status
	Profile []exec.OperatorProfile
	Hot     []api.Extent
	Cache   api.CacheReport
	Failure *failure
}

// markers are the errors that decide a caller's next move.
var markers = []error{api.ErrOutcomeUnknown, api.ErrReplan, api.ErrNotPrepared}

// failure is an error that has crossed the network.
type failure struct {
	Code    sqlerr.Code
	Message string
	Lost    *api.LostError
	Marked  int // 1 more than its place among markers; 0 if it matches none
}

func failureOf(err error) *failure {
	if err == nil {
		return nil
	}
	marked := slices.IndexFunc(markers, func(marker error) bool { return errors.Is(err, marker) })
	lost, _ := errors.AsType[*api.LostError](err)
	return &failure{Code: sqlerr.CodeOf(err), Message: err.Error(), Lost: lost, Marked: marked + 1}
}

func (f *failure) Error() string { return f.Message }

func (f *failure) Unwrap() error {
	switch {
	case f.Marked > 0:
		return markers[f.Marked-1]
	case f.Lost != nil:
		return f.Lost
	case f.Code != sqlerr.Unknown:
		return &sqlerr.Error{Code: f.Code, Message: f.Message}
	default:
		return nil
	}
}

func (r *reply) err() error {
	if r.Failure == nil {
		return nil
	}
	return r.Failure
}
