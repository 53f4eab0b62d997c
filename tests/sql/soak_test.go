//go:build soak

package sql

import (
	"slices"
	"testing"

	"github.com/cistern-db/cistern/tests/inprocess"
)

func TestHundredThousandRandomQueries(t *testing.T) {
	if n := randomQueries(t, 1, 17, 1000); n.agreed < 100_000 {
		t.Errorf("only %d queries were answered by both, and alike", n.agreed)
	}
}

func TestSeveralNodesAtLength(t *testing.T) { severalNodes(t, 1, 20_000) }

func TestAnyJoinOrderAtLength(t *testing.T) { anyJoinOrder(t, 8, 20_000) }

func TestFilesOnThreeNodesInEveryMode(t *testing.T) {
	playFiles(t, inprocess.StartThree(t), slices.Concat(inprocess.ThreeModes, inprocess.Modes))
}
