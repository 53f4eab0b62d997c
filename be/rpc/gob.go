package rpc

import (
	"bytes"
	"encoding/gob"
	"errors"
	"fmt"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/flight"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/sql/plan"
)

// A new gob encoder and decoder spend half a millisecond on describing and compiling types, so both are
// kept. Each has been through a preamble that uses every type, and a message's body is then only its
// value. Processes number types differently, so the sender's preamble is the message's header.

const (
	keptCoders    = 16
	keptPreambles = 64
	// keptBytes is the largest message after which a coder is kept, as it holds on to its buffer.
	keptBytes = 256 << 10
)

// envelope has one pointer set.
type envelope struct {
	Request *request
	Reply   *reply
}

type encoder struct {
	*gob.Encoder
	out      bytes.Buffer
	preamble []byte
}

var encoders = make(chan *encoder, keptCoders)

func takeEncoder() (*encoder, error) {
	select {
	case e := <-encoders:
		return e, nil
	default:
	}
	e := new(encoder)
	e.Encoder = gob.NewEncoder(&e.out)
	for _, kind := range plan.Kinds() {
		if err := e.Encode(envelope{Request: &request{Query: &api.QueryRequest{Plan: kind}}}); err != nil {
			return nil, err
		}
	}
	e.preamble = bytes.Clone(e.out.Bytes())
	return e, nil
}

func encode(mark byte, value envelope) (*flight.FlightData, error) {
	e, err := takeEncoder()
	if err == nil {
		e.out.Reset()
		err = e.Encode(value)
	}
	if err != nil {
		return nil, fmt.Errorf("encoding a message between nodes: %w", err)
	}
	m := message(mark, bytes.Clone(e.out.Bytes()))
	m.DataHeader = e.preamble
	keep(encoders, e, m)
	return m, nil
}

func keep[T any](idle chan T, coder T, used *flight.FlightData) {
	if len(used.DataBody) <= keptBytes {
		select {
		case idle <- coder:
		default:
		}
	}
}

type decoder struct {
	*gob.Decoder
	in bytes.Reader
}

var decoders struct {
	sync.Mutex
	byPreamble map[string]chan *decoder
}

func decodersOf(preamble []byte) chan *decoder {
	decoders.Lock()
	defer decoders.Unlock()
	idle := decoders.byPreamble[string(preamble)]
	if idle == nil {
		if len(decoders.byPreamble)%keptPreambles == 0 {
			decoders.byPreamble = map[string]chan *decoder{}
		}
		idle = make(chan *decoder, keptCoders)
		decoders.byPreamble[string(preamble)] = idle
	}
	return idle
}

func takeDecoder(idle chan *decoder, preamble []byte) (*decoder, error) {
	select {
	case d := <-idle:
		return d, nil
	default:
	}
	d := new(decoder)
	d.Decoder = gob.NewDecoder(&d.in)
	for d.in.Reset(preamble); d.in.Len() > 0; {
		if err := d.Decode(new(envelope)); err != nil {
			return nil, err
		}
	}
	return d, nil
}

// decode returns an envelope that has the pointer which the mark names.
func decode(mark byte, m *flight.FlightData) (value envelope, _ error) {
	if markOf(m) != mark {
		return value, errOutOfTurn
	}
	idle := decodersOf(m.DataHeader)
	d, err := takeDecoder(idle, m.DataHeader)
	if err != nil {
		return value, err
	}
	d.in.Reset(m.DataBody)
	if err := d.Decode(&value); err != nil {
		return value, err
	}
	keep(idle, d, m)
	if mark == markRequest && value.Request == nil || mark == markReply && value.Reply == nil {
		return value, errOutOfTurn
	}
	return value, nil
}

var errOutOfTurn = errors.New("a peer sent a message out of turn")
