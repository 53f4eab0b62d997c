package function

import (
	"bytes"
	"encoding/binary"

	"github.com/cistern-db/cistern/sql/collate"
	"github.com/cistern-db/cistern/sql/types"
)

// The binder calls these for collated text. A last argument that is an integer is a collation.
var collatedFunctions = map[string]function{
	"$collation_key":  fixed(blobType, recode(collate.AppendKey), text, integer),
	"$collation_fold": fixed(stringType, recode(collate.AppendFolded), text, integer),
	"$collation_like": fixed(stringType, collatedPattern, text, text, integer),
	// The least of these holds the least text: the key, an end below every weight, the text and its size.
	"$with_key":    fixed(blobType, recode(appendKeyed), text, integer),
	"$without_key": fixed(stringType, dropKey, octets),
	"$locate":      fixed(intType, collatedPosition, text, text, integer, integer),
	"$find_in_set": fixed(intType, collatedPlace, text, text, integer),
}

func (c *Call) collation(row int) types.Collation {
	return types.Collation(c.Args[len(c.Args)-1].Int(row))
}

func recode(f func(dst, text []byte, c types.Collation) []byte) Kernel {
	return func(c *Call) error {
		return c.Texts(func(dst []byte, row int) []byte { return f(dst, c.Args[0].Text(row), c.collation(row)) })
	}
}

func appendKeyed(dst, text []byte, c types.Collation) []byte {
	dst = append(collate.AppendKey(dst, text, c), 0, 0)
	return binary.BigEndian.AppendUint32(append(dst, text...), uint32(len(text)))
}

func dropKey(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		s := c.Args[0].Text(row)
		end := len(s) - 4
		return append(dst, s[end-int(binary.BigEndian.Uint32(s[end:])):end]...)
	})
}

func collatedPattern(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		return collate.AppendPattern(dst, c.Args[0].Text(row), c.Args[1].Text(row), c.collation(row))
	})
}

func collatedPosition(c *Call) error {
	var searcher collate.Searcher
	return c.Ints(func(row int) int64 {
		s, from := c.Args[1].Text(row), c.Args[2].Int(row)
		if from < 1 || from-1 > int64(characters(s)) {
			return 0
		}
		if at := searcher.Index(s[head(s, from-1):], c.Args[0].Text(row), c.collation(row)); at >= 0 {
			return int64(at) + from
		}
		return 0
	})
}

func collatedPlace(c *Call) error {
	var wanted, key []byte
	return c.Ints(func(row int) int64 {
		list, place := c.Args[1].Text(row), int64(0)
		if len(list) == 0 {
			return 0
		}
		wanted = collate.AppendUnpadded(wanted[:0], c.Args[0].Text(row), c.collation(row))
		for item := range bytes.SplitSeq(list, []byte{','}) {
			key = collate.AppendUnpadded(key[:0], item, c.collation(row))
			if place++; bytes.Equal(key, wanted) {
				return place
			}
		}
		return 0
	})
}
