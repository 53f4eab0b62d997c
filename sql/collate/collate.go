// Package collate compares UTF-8 text as MySQL's collations do, by way of keys that compare by bytes.
package collate

import (
	"cmp"
	"strings"

	"github.com/dolthub/go-mysql-server/sql/encodings"

	"github.com/cistern-db/cistern/sql/types"
)

// The collations that code names.
const (
	Bytes        types.Collation = 309 // utf8mb4_0900_bin, which is what text with no collation has
	Binary       types.Collation = 63  // of binary strings, whose type says so with no collation
	General3     types.Collation = 33  // utf8mb3_general_ci
	General4     types.Collation = 45  // utf8mb4_general_ci
	Unicode9     types.Collation = 255 // utf8mb4_0900_ai_ci
	Swedish      types.Collation = 8   // latin1_swedish_ci
	GeneralASCII types.Collation = 11  // ascii_general_ci
)

type collation struct {
	name   string
	order  func() *order // nil: by bytes
	padded bool          // PAD SPACE
}

var (
	codePoints = ranked(encodings.Ascii_bin_RuneWeight, onePlaneDistinct)
	general    = ranked(encodings.Utf8mb4_general_ci_RuneWeight, onePlane)
	unicode400 = unicodeOrder(table400, 1, onePlaneDistinct)
	unicode520 = unicodeOrder(table520, 1, allPlanes)
)

var collations = [...]collation{
	Bytes:        {"utf8mb4_0900_bin", nil, false},
	Binary:       {"binary", nil, false},
	Unicode9:     {"utf8mb4_0900_ai_ci", unicodeOrder(table900, 1, allPlanes), false},
	305:          {"utf8mb4_0900_as_ci", unicodeOrder(table900, 2, allPlanes), false},
	278:          {"utf8mb4_0900_as_cs", unicodeOrder(table900, 3, allPlanes), false},
	General4:     {"utf8mb4_general_ci", general, true},
	224:          {"utf8mb4_unicode_ci", unicode400, true},
	246:          {"utf8mb4_unicode_520_ci", unicode520, true},
	46:           {"utf8mb4_bin", codePoints, true},
	General3:     {"utf8mb3_general_ci", general, true},
	192:          {"utf8mb3_unicode_ci", unicode400, true},
	214:          {"utf8mb3_unicode_520_ci", unicode520, true},
	83:           {"utf8mb3_bin", codePoints, true},
	Swedish:      {"latin1_swedish_ci", ranked(encodings.Latin1_swedish_ci_RuneWeight, onePlaneDistinct), true},
	48:           {"latin1_general_ci", ranked(encodings.Latin1_general_ci_RuneWeight, onePlaneDistinct), true},
	49:           {"latin1_general_cs", ranked(encodings.Latin1_general_cs_RuneWeight, onePlaneDistinct), true},
	47:           {"latin1_bin", ranked(encodings.Latin1_bin_RuneWeight, onePlaneDistinct), true},
	GeneralASCII: {"ascii_general_ci", ranked(encodings.Ascii_general_ci_RuneWeight, onePlaneDistinct), true},
	65:           {"ascii_bin", codePoints, true},
}

// All returns the collations that are built.
func All() (all []types.Collation) {
	for id, c := range &collations {
		if c.name != "" {
			all = append(all, types.Collation(id))
		}
	}
	return all
}

// Name returns MySQL's name for c.
func Name(c types.Collation) string { return collations[cmp.Or(c, Bytes)].name }

// Charset returns the name of c's character set.
func Charset(c types.Collation) string {
	set, _, _ := strings.Cut(Name(c), "_")
	return set
}

// IgnoresCase reports whether 'a' equals 'A'.
func IgnoresCase(c types.Collation) bool { return strings.HasSuffix(Name(c), "_ci") }

// Stored returns what a type holds for c: zero if c compares by bytes.
func Stored(c types.Collation) types.Collation {
	if collations[c].order == nil {
		return 0
	}
	return c
}

// Of returns the collation of a type's values as text, which is never zero.
func Of(t types.Type) types.Collation {
	if t.Binary {
		return Binary
	}
	return cmp.Or(t.Collation, Bytes)
}
