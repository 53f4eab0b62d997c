package function

import (
	"bytes"
	"encoding/binary"
	"math"
	"net/netip"
	"strconv"
)

var addressFunctions = map[string]function{
	"inet_aton": fixed(bigIntType, addressToNumber, text),
	"inet_ntoa": fixed(stringType, numberToAddress, integer),
	"is_ipv4":   fixed(booleanType, measure(func(s []byte) int { _, parts := dotted(s); return parts / 4 }), text),
}

// dotted reads an IPv4 address, whose zeros before the last part may be left
// out. parts is 0 for other text.
func dotted(s []byte) (address int64, parts int) {
	var last uint64
	for part := range bytes.SplitSeq(s, []byte(".")) {
		if parts > 0 {
			address |= int64(last) << (32 - 8*parts)
		}
		var err error
		if last, err = strconv.ParseUint(string(part), 10, 8); err != nil || parts == 4 {
			return 0, 0
		}
		parts++
	}
	return address | int64(last), parts
}

func addressToNumber(c *Call) error {
	return c.Ints(func(row int) int64 {
		address, parts := dotted(c.Args[0].Text(row))
		if parts == 0 {
			c.Rows.Clear(row)
		}
		return address
	})
}

func numberToAddress(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		n := uint64(c.Args[0].Int(row))
		if n > math.MaxUint32 {
			c.Rows.Clear(row)
			return dst
		}
		var address [4]byte
		binary.BigEndian.PutUint32(address[:], uint32(n))
		return netip.AddrFrom4(address).AppendTo(dst)
	})
}
