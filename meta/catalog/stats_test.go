package catalog

import (
	"encoding/base64"
	"reflect"
	"testing"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/types/sketch"
)

func TestDamagedStatsAreRefused(t *testing.T) {
	want := Stats{
		1: {Min: types.IntValue(-4), Max: types.IntValue(9), Nulls: 3, Sketch: sketch.Sketch{0, 0, 0, 48, 1, 0, 0, 7}},
		7: {Min: types.NullValue(), Max: types.NullValue(), Nulls: 1},
	}
	text, _ := want.MarshalText()
	var got Stats
	if err := got.UnmarshalText(text); err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("got %v, %v", got, err)
	}
	whole, _ := base64.RawStdEncoding.DecodeString(string(text))
	for n := range whole {
		if got.UnmarshalText(base64.RawStdEncoding.AppendEncode(nil, whole[:n])) == nil {
			t.Errorf("the first %d bytes were accepted", n)
		}
	}
}
