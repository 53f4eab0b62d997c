//go:build soak

package sql

import "testing"

func TestHundredThousandRandomQueries(t *testing.T) {
	if n := randomQueries(t, 1, 17, 1000); n.agreed < 100_000 {
		t.Errorf("only %d queries were answered by both, and alike", n.agreed)
	}
}

func TestAnyJoinOrderAtLength(t *testing.T) { anyJoinOrder(t, 8, 20_000) }
