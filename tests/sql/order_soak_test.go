//go:build soak

package sql

import "testing"

func TestAnyJoinOrderAtLength(t *testing.T) { anyJoinOrder(t, 8, 20_000) }
