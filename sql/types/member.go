package types

import (
	"iter"
	"strings"
	"unicode/utf8"
)

// Limits of ENUM and SET.
const (
	MaxEnumMembers = 65535
	MaxSetMembers  = 64
)

// ListOf returns an ENUM or a SET. No member holds a zero byte.
//
// A value is held as its text, since that is what it compares as. Only sorting
// and arithmetic use the places of members.
func ListOf(k Kind, members []string) Type {
	return Type{Kind: k, List: strings.Join(members, "\x00")}
}

// IsList reports whether t is an ENUM or a SET.
func (t Type) IsList() bool { return t.Kind == Enum || t.Kind == Set }

// Members yields the members of an ENUM or a SET, with their places from 0.
func (t Type) Members() iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for i, rest, more := 0, t.List, true; more; i++ {
			var member string
			if member, rest, more = strings.Cut(rest, "\x00"); !yield(i, member) {
				return
			}
		}
	}
}

// LongestList returns the most characters in a value of an ENUM or a SET.
func (t Type) LongestList() (n uint32) {
	if t.Kind == Set {
		return uint32(utf8.RuneCountInString(t.List))
	}
	for _, member := range t.Members() {
		n = max(n, uint32(utf8.RuneCountInString(member)))
	}
	return n
}

var memberEscaper = strings.NewReplacer("\x00", "','", `'`, `''`, `\`, `\\`, "\n", `\n`, "\r", `\r`)

// Lower is String with the keywords in lower case.
func (t Type) Lower() string {
	s := t.String()
	if name, members, _ := strings.Cut(s, "("); t.IsList() {
		return strings.ToLower(name) + "(" + members
	}
	return strings.ToLower(s)
}
