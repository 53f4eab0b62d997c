//go:build soak

package sql

import (
	"testing"
	"unicode"
)

func TestCollationsInFull(t *testing.T) { compareCollations(t, 2, 20, unicode.MaxRune) }
