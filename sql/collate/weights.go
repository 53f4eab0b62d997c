package collate

import (
	"bytes"
	"compress/gzip"
	"embed"
	"encoding/binary"
	"encoding/hex"
	"io"
	"math"
	"sort"
	"strconv"
	"strings"
	"sync"
)

// ranked is an order with one weight for each character. Those that rank does not know follow the rest, by code point.
func ranked(rank func(rune) int32, p planes) func() *order {
	return sync.OnceValue(func() *order {
		return newOrder(1, p, func(dst []byte, r rune, _ int) []byte {
			if n := rank(r); n != math.MaxInt32 {
				return binary.BigEndian.AppendUint16(dst, uint16(n+leastWeight))
			}
			return binary.BigEndian.AppendUint32(dst, 0x8000_8000|uint32(r>>15)<<16|uint32(r&0x7FFF))
		})
	})
}

// The Unicode collations need expansions and levels, which go-mysql-server lacks, and versions of
// Unicode that x/text lacks. See gen for the source and format of these files.
//
//go:embed weights
var files embed.FS

var table400, table520, table900 = lazyTable("4.0.0"), lazyTable("5.2.0"), lazyTable("9.0.0")

func unicodeOrder(t func() *table, levels int, p planes) func() *order {
	return sync.OnceValue(func() *order { return newOrder(levels, p, t().weigh) })
}

type table struct {
	runs  []run
	basic [1 << 16]uint16 // the run of each character of the first plane
}

// A run is the characters from first up to the next run.
type run struct {
	first   rune
	rising  bool // the last primary weight rises with each
	weights [mostLevels][]byte
}

func (t *table) search(r rune) int {
	return sort.Search(len(t.runs), func(i int) bool { return t.runs[i].first > r }) - 1
}

func (t *table) weigh(dst []byte, r rune, level int) []byte {
	at := int(t.basic[uint16(r)])
	if int(r) >= len(t.basic) {
		at = t.search(r)
	}
	run := &t.runs[at]
	if dst = append(dst, run.weights[level]...); run.rising && level == 0 {
		last := dst[len(dst)-2:]
		binary.BigEndian.PutUint16(last, binary.BigEndian.Uint16(last)+uint16(r-run.first))
	}
	return dst
}

func lazyTable(version string) func() *table {
	return sync.OnceValue(func() *table {
		text := must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(must(files.ReadFile("weights/" + version + ".gz")))))))
		t := &table{}
		for _, line := range strings.Split(string(text), "\n")[1:] {
			fields := strings.Split(line, " ")
			r, level := run{first: rune(must(strconv.ParseInt(fields[0], 16, 32))), rising: len(fields) > 2}, 0
			for w := must(hex.DecodeString(fields[1])); len(w) > 0; w = w[2:] {
				if w[0]|w[1] == 0 {
					level++
				} else {
					r.weights[level] = append(r.weights[level], w[:2]...)
				}
			}
			t.runs = append(t.runs, r)
		}
		for r := range t.basic {
			t.basic[r] = uint16(t.search(rune(r)))
		}
		return t
	})
}

// must is for the embedded files, which tests read whole.
func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}
