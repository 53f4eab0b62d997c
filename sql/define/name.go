package define

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/cistern-db/cistern/sql/sqlerr"
)

// Limits of a definition, in characters.
const (
	MaxName    = 64   // of a database, a table or a partition
	MaxComment = 2048 // of a comment or a property's value
)

// CheckName checks the name of something new.
func CheckName(code sqlerr.Code, what, name string, most int) error {
	switch {
	case utf8.RuneCountInString(name) > most:
		return sqlerr.New(sqlerr.NameTooLong, "Identifier name '%.64s...' is too long: the limit for a %s is %d characters", name, what, most)
	case name == "":
		return sqlerr.New(code, "Incorrect %s name '': it is empty", what)
	case strings.HasSuffix(name, " ") || strings.ContainsFunc(name, unicode.IsControl):
		return sqlerr.New(code, "Incorrect %s name %q: it ends with a space or holds a control character", what, name)
	}
	return nil
}

// CheckComment checks text that is kept only to be shown.
func CheckComment(what, text string) error {
	switch {
	case !utf8.ValidString(text):
		return sqlerr.New(sqlerr.BadValue, "%s is not valid UTF-8", what)
	case utf8.RuneCountInString(text) > MaxComment:
		return sqlerr.New(sqlerr.CommentTooLong, "%s is too long: the limit is %d characters", what, MaxComment)
	}
	return nil
}
