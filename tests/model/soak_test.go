//go:build soak

package model

import (
	"fmt"
	"testing"
)

func TestManySeeds(t *testing.T) {
	for seed := uint64(2); seed < 22; seed++ {
		t.Run(fmt.Sprint(seed), func(t *testing.T) { runTrial(t, seed, 2*len(shapes)) })
	}
}
