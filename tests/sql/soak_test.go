//go:build soak

package sql

import (
	"fmt"
	"testing"
)

func TestManyRandomQueries(t *testing.T) {
	for seed := range uint64(10) {
		t.Run(fmt.Sprint(seed+2), func(t *testing.T) { randomQueries(t, seed+2, 3000) })
	}
}
