package convert

import (
	"fmt"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/types"
)

var (
	errNotUTF8   = syntax("not valid UTF-8; save the data as UTF-8")
	errTextBytes = &reason{ErrTooLong, fmt.Sprintf("too long: the limit is %d MiB", types.MaxTextBytes>>20)}
)

// maxChars returns the most characters in a value of a text type.
func maxChars(t types.Type) int {
	if t.Kind == types.String {
		return types.MaxTextBytes
	}
	return int(t.Length)
}

// CheckText reports why text is not a value of the text type t, or nil.
func CheckText(t types.Type, text []byte) error {
	switch limit := maxChars(t); {
	case len(text) > types.MaxTextBytes:
		return errTextBytes
	case !utf8.Valid(text):
		return errNotUTF8
	case len(text) > limit && utf8.RuneCount(text) > limit:
		return &reason{ErrTooLong, fmt.Sprintf("too long: %d characters, and the limit is %d", utf8.RuneCount(text), limit)}
	}
	return nil
}

// Cut returns the first chars characters of text.
func Cut(text []byte, chars int) []byte {
	if len(text) <= chars {
		return text
	}
	end := 0
	for ; chars > 0 && end < len(text); chars-- {
		_, size := utf8.DecodeRune(text[end:])
		end += size
	}
	return text[:end]
}
