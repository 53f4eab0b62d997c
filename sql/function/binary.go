package function

import (
	"bytes"
	"encoding/base64"
	"encoding/hex"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/types"
)

var blobType = types.Type{Kind: types.String, Binary: true}

var binaryFunctions = map[string]function{
	"unhex":       fixed(blobType, decode(fromHex), octets),
	"from_base64": fixed(blobType, decode(fromBase64), octets),
	"$bits_of":    fixed(types.UnsignedOf(types.BigInt), bitsOf, octets),
	// With a character for each byte, the functions of text count bytes.
	"$widen":  fixed(stringType, widen, octets),
	"$narrow": fixed(blobType, narrow, text),
}

// octets is text for a function that sees only bytes, and so takes binary strings too.
func octets(t types.Type) types.Type { return keepIf(t.Binary, t, text(t)) }

// decode gives NULL for text that f refuses.
func decode(f func(dst, text []byte) ([]byte, error)) Kernel {
	return func(c *Call) error {
		return c.Texts(func(dst []byte, row int) []byte {
			decoded, err := f(dst, c.Args[0].Text(row))
			if err != nil {
				c.Rows.Clear(row)
				return dst
			}
			return decoded
		})
	}
}

func fromHex(dst, text []byte) ([]byte, error) {
	if len(text)%2 != 0 {
		text = append([]byte{'0'}, text...)
	}
	return hex.AppendDecode(dst, text)
}

func fromBase64(dst, text []byte) ([]byte, error) {
	return base64.StdEncoding.AppendDecode(dst, bytes.Join(bytes.Fields(text), nil))
}

func widen(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		for _, b := range c.Args[0].Text(row) {
			dst = utf8.AppendRune(dst, rune(b))
		}
		return dst
	})
}

func narrow(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		for _, r := range string(c.Args[0].Text(row)) {
			dst = append(dst, byte(r))
		}
		return dst
	})
}
