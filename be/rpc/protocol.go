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
	// otherProtocol is the code of a refusal after which an older protocol is worth trying.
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

// negotiate starts a call in the newest protocol that both ends speak. The connection remembers it.
func (c *call) negotiate(first *flight.FlightData) error {
	ours := release.This.Protocols
	for version := ours.Newest - int(c.conn.behind.Load()); ; version-- {
		first.FlightDescriptor = &flight.FlightDescriptor{Type: flight.DescriptorCMD, Cmd: []byte(protocolName(version))}
		err := c.start(first)
		if err == nil {
			c.conn.behind.Store(int32(ours.Newest - version))
		}
		if status.Code(err) != otherProtocol || version == ours.Oldest {
			return err
		}
		c.cancel()
	}
}
