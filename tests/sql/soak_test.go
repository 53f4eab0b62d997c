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

func TestManyRandomAnalyticQueries(t *testing.T) {
	for seed := range uint64(10) {
		t.Run(fmt.Sprint(seed+2), func(t *testing.T) { randomAnalyticQueries(t, seed+2, 1000) })
	}
}

func TestManyRandomSubqueries(t *testing.T) {
	for seed := range uint64(10) {
		t.Run(fmt.Sprint(seed+2), func(t *testing.T) { randomSubqueries(t, seed+2, 1500) })
	}
}
