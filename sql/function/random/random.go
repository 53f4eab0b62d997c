// Package random makes the values of RAND and UUID.
package random

import (
	"math/rand/v2"

	"github.com/google/uuid"
)

const modulus = 1<<30 - 1

// Sequence gives the numbers that MySQL gives for the same seed.
type Sequence struct{ a, b uint64 }

// Seeded returns the start of a sequence. Only the seed's low 32 bits count.
func Seeded(seed int64) *Sequence {
	s := uint32(seed)
	return &Sequence{uint64(s*0x10001+55555555) % modulus, uint64(s*0x10000001) % modulus}
}

// Next returns a number from 0 up to 1. A nil sequence has no seed, and is safe to share.
func (s *Sequence) Next() float64 {
	if s == nil {
		return rand.Float64()
	}
	s.a = (3*s.a + s.b) % modulus
	s.b = (s.a + s.b + 33) % modulus
	return float64(s.a) / modulus
}

// UUID returns a new one of version 4.
func UUID() string { return uuid.NewString() }
