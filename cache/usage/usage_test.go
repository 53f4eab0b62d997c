package usage

import (
	"slices"
	"testing"
	"testing/synctest"
	"time"
)

func TestHeatFades(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Log
		spot := Spot{7, "p"}
		for _, c := range []struct {
			after              time.Duration
			queries, hour, day int64
		}{{0, 2, 2, 2}, {30 * time.Minute, 1, 3, 3}, {45 * time.Minute, 0, 1, 3}, {23 * time.Hour, 0, 0, 1}, {time.Hour, 0, 0, 0}} {
			time.Sleep(c.after)
			for range c.queries {
				l.Query(slices.Values([]Spot{spot}))
			}
			if got := l.Spots()[spot]; got.Hour != c.hour || got.Day != c.day {
				t.Errorf("%+v: got %+v", c, got)
			}
		}
		if len(l.spots) != 0 {
			t.Error("a cold spot is remembered")
		}
	})
}

func TestOnlyAnotherQueryRepeatsAScan(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var l Log
		got := []bool{l.Repeats(1, 10), l.Repeats(1, 10), l.Repeats(2, 11), l.Repeats(1, 11), l.Repeats(1, 11)}
		time.Sleep(2 * repeatWithin)
		if got = append(got, l.Repeats(1, 12)); !slices.Equal(got, []bool{false, false, false, true, true, false}) {
			t.Error(got)
		}
	})
}
