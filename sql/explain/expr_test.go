package explain

import (
	"strings"
	"testing"

	"github.com/cistern-db/cistern/sql/types"
)

// The sort key of a collated constant has control bytes, which must not reach a terminal.
func TestBytesAreShownInHex(t *testing.T) {
	for text, want := range map[string]string{
		"\x1b\xff'":                     "X'1BFF27'",
		strings.Repeat("\x1c", maxText): "X'" + strings.Repeat("1C", maxText/2) + "...'",
	} {
		if got := literal(types.Type{Kind: types.String, Binary: true}, types.Value{Text: text}); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
