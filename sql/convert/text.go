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
	if t.Kind != types.Char && t.Kind != types.Varchar {
		return types.MaxTextBytes
	}
	return int(t.Length)
}

// CheckText reports why text has the wrong length or encoding for the text type t, or nil.
func CheckText(t types.Type, text []byte) error {
	switch limit := maxChars(t); {
	case len(text) > types.MaxTextBytes:
		return errTextBytes
	case t.Binary && len(text) > limit:
		return &reason{ErrTooLong, fmt.Sprintf("too long: %d bytes, and the limit is %d", len(text), limit)}
	case t.Binary:
	case !utf8.Valid(text):
		return errNotUTF8
	case len(text) > limit && utf8.RuneCount(text) > limit:
		return &reason{ErrTooLong, fmt.Sprintf("too long: %d characters, and the limit is %d", utf8.RuneCount(text), limit)}
	}
	return nil
}

// AppendHeld appends the value of any text type that text spells, as it is held.
func AppendHeld(dst []byte, t types.Type, text []byte) (_ []byte, err error) {
	if err = CheckText(t, text); err != nil {
		return dst, err
	}
	switch start := len(dst); {
	case t.Kind == types.JSON:
		if dst, err = appendJSON(dst, text); len(dst)-start > types.MaxTextBytes {
			err = errTextBytes
		}
		return dst, err
	case t.IsList():
		return appendList(dst, t, text)
	case t.Binary && t.Kind == types.Char:
		return append(append(dst, text...), make([]byte, int(t.Length)-len(text))...), nil
	default:
		return append(dst, text...), nil
	}
}

// Fit returns as much of text as a string type has room for.
func Fit(t types.Type, text []byte) []byte {
	switch {
	case t.Kind != types.Char && t.Kind != types.Varchar:
		return text
	case t.Binary:
		return text[:min(len(text), int(t.Length))]
	default:
		return Cut(text, int(t.Length))
	}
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
