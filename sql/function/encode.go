package function

import (
	"crypto/md5"
	"crypto/sha1"
	"crypto/sha256"
	"crypto/sha512"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"hash"
	"hash/crc32"
	"slices"

	"github.com/cistern-db/cistern/sql/types"
)

var encodingFunctions = map[string]function{
	"md5":       fixed(stringType, digest(map[int64]func() hash.Hash{0: md5.New}), octets),
	"sha1 sha":  fixed(stringType, digest(map[int64]func() hash.Hash{0: sha1.New}), octets),
	"sha2":      fixed(stringType, digest(sha2), octets, integer),
	"crc32":     fixed(bigIntType, measure(func(s []byte) int { return int(crc32.ChecksumIEEE(s)) }), octets),
	"to_base64": fixed(stringType, toBase64, octets),
	"hex":       fixed(stringType, inBase("%X"), integerOrText),
	"oct":       fixed(stringType, inBase("%o"), word),
	"bin":       fixed(stringType, inBase("%b"), word),
	"ascii":     fixed(intType, measure(firstByte), octets),
}

var sha2 = map[int64]func() hash.Hash{0: sha256.New, 224: sha256.New224, 256: sha256.New, 384: sha512.New384, 512: sha512.New}

func integerOrText(t types.Type) types.Type { return keepIf(!t.IsNumeric(), octets(t), word(t)) }

func firstByte(s []byte) int {
	if len(s) == 0 {
		return 0
	}
	return int(s[0])
}

// digest picks its hash by the second argument, or by 0 if there is none.
func digest(hashes map[int64]func() hash.Hash) Kernel {
	return func(c *Call) error {
		var h hash.Hash
		var size int64
		var sum []byte
		return c.Texts(func(dst []byte, row int) []byte {
			if len(c.Args) > 1 && c.Args[1].Int(row) != size {
				h, size = nil, c.Args[1].Int(row)
			}
			if h == nil {
				if hashes[size] == nil {
					c.Rows.Clear(row)
					return dst
				}
				h = hashes[size]()
			}
			h.Reset()
			h.Write(c.Args[0].Text(row))
			sum = h.Sum(sum[:0])
			return hex.AppendEncode(dst, sum)
		})
	}
}

// toBase64 breaks lines after 76 characters, as MySQL does.
func toBase64(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		start := len(dst)
		for line := range slices.Chunk(c.Args[0].Text(row), 57) {
			if len(dst) > start {
				dst = append(dst, '\n')
			}
			dst = base64.StdEncoding.AppendEncode(dst, line)
		}
		return dst
	})
}

func inBase(verb string) Kernel {
	return func(c *Call) error {
		return c.Texts(func(dst []byte, row int) []byte {
			if c.Args[0].Type.Class() == types.Text {
				return fmt.Appendf(dst, verb, c.Args[0].Text(row))
			}
			return fmt.Appendf(dst, verb, c.Args[0].Wide(row).Lo)
		})
	}
}
