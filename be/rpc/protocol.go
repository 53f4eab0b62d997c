package rpc

import (
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/flight"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"

	"github.com/cistern-db/cistern/meta/release"
)

const (
	protocolPrefix = "cistern/"
	// otherProtocol is the code of a refusal after which another protocol is worth trying.
	otherProtocol = codes.Unimplemented
)

func protocolName(version int) string { return protocolPrefix + strconv.Itoa(version) }

func checkProtocol(ours release.Range, first *flight.FlightData) error {
	theirs := string(first.GetFlightDescriptor().GetCmd())
	number, named := strings.CutPrefix(theirs, protocolPrefix)
	if version, err := strconv.Atoi(number); named && err == nil && ours.Has(version) {
		return nil
	}
	return status.Errorf(otherProtocol, "the node's release speaks protocol %v, and the caller's %.40q: they cannot work together", ours, number)
}

// negotiate starts a call in the protocol of the last one or, since the node at an
// address may be replaced by another release, in the newest that both ends speak.
func (c *call) negotiate(first *flight.FlightData) error {
	ours := release.This.Protocols
	start := func(version int) error {
		first.FlightDescriptor = &flight.FlightDescriptor{Type: flight.DescriptorCMD, Cmd: []byte(protocolName(version))}
		err := c.start(first)
		if err == nil {
			c.conn.behind.Store(int32(ours.Newest - version))
		}
		return err
	}
	last := ours.Newest - int(c.conn.behind.Load())
	err := start(last)
	for version := ours.Newest; status.Code(err) == otherProtocol && version >= ours.Oldest; version-- {
		if version != last {
			c.cancel()
			err = start(version)
		}
	}
	return err
}
