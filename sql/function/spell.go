package function

import (
	"fmt"
	"strings"
)

// These spell a value in another way.
var spellingFunctions = map[string]function{
	"$char":      fixed(blobType, character, word),
	"$quote":     fixed(stringType, quote, text),
	"export_set": fixed(stringType, exportSet, word, text, text, text, integer).withOptional(2),
	"get_format": fixed(stringType, getFormat, text, text),
}

// character gives the low four bytes of a number, less their leading zeros.
func character(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		code := uint32(c.Args[0].Wide(row).Lo)
		for shift := 24; shift >= 0; shift -= 8 {
			if code>>shift != 0 || shift == 0 {
				dst = append(dst, byte(code>>shift))
			}
		}
		return dst
	})
}

var quoter = strings.NewReplacer(`\`, `\\`, `'`, `\'`, "\x00", `\0`, "\x1a", `\Z`)

func quote(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		return fmt.Appendf(dst, "'%s'", quoter.Replace(string(c.Args[0].Text(row))))
	})
}

func exportSet(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		bits, separator, count := c.Args[0].Wide(row).Lo, c.textOr(3, row, ","), min(uint64(c.intOr(4, row, 64)), 64)
		for i, start := uint64(0), len(dst); i < count && c.fits(int64(len(dst)-start)); i++ {
			if i > 0 {
				dst = append(dst, separator...)
			}
			dst = append(dst, c.Args[2-bits>>i&1].Text(row)...)
		}
		return dst
	})
}

var standardFormats = map[string]string{
	"date usa": "%m.%d.%Y", "date iso": "%Y-%m-%d", "date eur": "%d.%m.%Y", "date internal": "%Y%m%d",
	"time usa": "%h:%i:%s %p", "time iso": "%H:%i:%s", "time eur": "%H.%i.%s", "time internal": "%H%i%s",
	"datetime usa": "%Y-%m-%d %H.%i.%s", "datetime iso": "%Y-%m-%d %H:%i:%s", "datetime eur": "%Y-%m-%d %H.%i.%s",
	"datetime internal": "%Y%m%d%H%i%s",
}

func getFormat(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		standard := strings.ToLower(string(c.Args[1].Text(row)))
		if standard == "jis" {
			standard = "iso"
		}
		format, ok := standardFormats[string(c.Args[0].Text(row))+" "+standard]
		if !ok {
			c.Rows.Clear(row)
		}
		return append(dst, format...)
	})
}
