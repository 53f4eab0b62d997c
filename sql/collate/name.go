package collate

import (
	"strings"

	gms "github.com/dolthub/go-mysql-server/sql"

	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// Lookup returns the collation of a name, which is never zero. One of MySQL's that is not built is refused.
func Lookup(name string) (types.Collation, error) {
	spelled := strings.ToLower(name)
	if rest, ok := strings.CutPrefix(spelled, "utf8_"); ok {
		spelled = "utf8mb3_" + rest
	}
	for id, c := range &collations {
		if c.name == spelled && spelled != "" {
			return types.Collation(id), nil
		}
	}
	if id, err := gms.ParseCollation("", spelled, false); err == nil && id != gms.Collation_Unspecified {
		return 0, sqlerr.Unsupported("The collation " + spelled)
	}
	return 0, sqlerr.New(sqlerr.UnknownCollation, "Unknown collation: '%.64s'", name)
}

var defaults = map[string]types.Collation{
	"utf8mb4": Bytes, "utf8mb3": General3, "utf8": General3, "latin1": Swedish, "ascii": GeneralASCII, "binary": Binary,
}

// Default returns the collation of a character set that is named alone.
func Default(charset string) (types.Collation, error) {
	spelled := strings.ToLower(charset)
	if c, ok := defaults[spelled]; ok {
		return c, nil
	}
	if id, err := gms.ParseCharacterSet(spelled); err == nil && id != gms.CharacterSet_Unspecified {
		return 0, sqlerr.Unsupported("The character set " + spelled)
	}
	return 0, sqlerr.New(sqlerr.UnknownCharset, "Unknown character set: '%.64s'", charset)
}

// Bin returns the _bin collation of c's character set.
func Bin(c types.Collation) types.Collation {
	if c == Binary {
		return c
	}
	return must(Lookup(Charset(c) + "_bin"))
}

// CheckCharset fails unless c belongs to the character set of other.
func CheckCharset(c, other types.Collation) error {
	if Charset(c) != Charset(other) {
		return sqlerr.New(sqlerr.CollationCharset, "COLLATION '%s' is not valid for CHARACTER SET '%s'", Name(c), Charset(other))
	}
	return nil
}

// Apply returns a type of text under c. Binary makes it a binary string.
func Apply(t types.Type, c types.Collation) types.Type {
	t.Collation, t.Binary = Stored(c), c == Binary && t.IsString()
	return t
}
