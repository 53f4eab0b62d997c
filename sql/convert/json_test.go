package convert_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"math/big"
	"math/rand/v2"
	"reflect"
	"strconv"
	"testing"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/jsondoc"
	"github.com/cistern-db/cistern/sql/types"
)

func randomJSON(r *rand.Rand, depth int) any {
	texts := []string{"", "a", `"`, `\`, `\"]`, "}, ", "é<\x00\n", "😀", "\ufffd", ":"}
	switch kind := r.IntN(4 + min(depth, 2)); kind {
	case 0:
		return []any{nil, true, false}[r.IntN(3)]
	case 1:
		return texts[r.IntN(len(texts))]
	case 2:
		return float64(r.IntN(200) - 100)
	case 3:
		return r.NormFloat64() * []float64{1e-30, 1, 1e17, 1e300}[r.IntN(4)]
	default:
		array, object := []any{}, map[string]any{}
		for range r.IntN(4) {
			child := randomJSON(r, depth-1)
			array, object[texts[r.IntN(len(texts))]] = append(array, child), child
		}
		return []any{array, object}[kind-4]
	}
}

func TestJSONKeepsItsValueInOneSpelling(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	for range 5000 {
		value := randomJSON(r, 4)
		compact, _ := json.Marshal(value)
		spaced, _ := json.MarshalIndent(value, " ", "\t")
		held, err := convert.Parse(types.Of(types.JSON), compact)
		var back any
		if err != nil || json.Unmarshal([]byte(held.Text), &back) != nil || !reflect.DeepEqual(back, value) {
			t.Fatalf("%s is held as %s: %v", compact, held.Text, err)
		}
		for _, text := range [][]byte{spaced, []byte(held.Text)} {
			if again, err := convert.Parse(types.Of(types.JSON), text); err != nil || again != held {
				t.Fatalf("%s is held as %s and as %s: %v", text, held.Text, again.Text, err)
			}
		}
	}
	if _, err := convert.Parse(types.Of(types.JSON), []byte(`["\ud83d"]`)); !errors.Is(err, convert.ErrSyntax) {
		t.Errorf("half of a surrogate pair: %v", err)
	}
}

func TestJSONNumbersSortByValue(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 1))
	draw := func() (key []byte, n *big.Rat) {
		text := strconv.Itoa(r.IntN(41)-20) + []string{"", "0", ".0", ".05", ".5", "e1", ".5e-1", "e-20", "e20"}[r.IntN(9)]
		n, _ = new(big.Rat).SetString(text)
		return jsondoc.Doc(text).Key(nil), n
	}
	for range 20_000 {
		a, x := draw()
		if b, y := draw(); bytes.Compare(a, b) != x.Cmp(y) {
			t.Fatalf("the keys of %v and %v are %q and %q", x, y, a, b)
		}
	}
}
