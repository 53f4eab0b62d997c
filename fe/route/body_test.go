package route

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"testing"
)

func TestABodyIsReadAgainWholeOrNotAtAll(t *testing.T) {
	text := make([]byte, keptBytes+1000)
	_, _ = rand.NewChaCha8([32]byte{}).Read(text)
	for _, sent := range []int64{0, 1, keptBytes, keptBytes + 1} {
		body := Keep(bytes.NewReader(text))
		first := body.fromStart()
		if _, err := io.CopyN(io.Discard, first, sent); err != nil {
			t.Fatal(err)
		}
		spent := body.spent.Load()
		got, err := io.ReadAll(body.fromStart())
		if spent != (sent > keptBytes) || spent != errors.Is(err, errSpent) || !spent && !bytes.Equal(got, text) {
			t.Errorf("after %d bytes: spent is %t, and %d bytes came, with %v", sent, spent, len(got), err)
		}
		if _, err := first.Read(make([]byte, 1)); !spent && !errors.Is(err, errSpent) {
			t.Errorf("after %d bytes, the reader that was left behind got %v", sent, err)
		}
	}
}
