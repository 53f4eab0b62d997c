package convert

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/cistern-db/cistern/sql/types"
)

var errNotMember = syntax("not one of the members of the type")

// findMember returns -1 for text that is no member. An exact match wins over one in another case.
func findMember(t types.Type, text []byte) (place int) {
	text = bytes.TrimRight(text, " ")
	for i, member := range t.Members() {
		if member == string(text) {
			return i
		}
	}
	for i, member := range t.Members() {
		if strings.EqualFold(member, string(text)) {
			return i
		}
	}
	return -1
}

// MemberNumber returns an ENUM value's place from 1, or a SET value's bits.
func MemberNumber(t types.Type, text []byte) (n uint64, ok bool) {
	if t.Kind == types.Enum {
		place := findMember(t, text)
		return uint64(place + 1), place >= 0
	}
	for name := range bytes.SplitSeq(text, []byte(",")) {
		place := findMember(t, name)
		if place < 0 {
			return 0, len(text) == 0
		}
		n |= 1 << place
	}
	return n, true
}

// AppendMembers appends the value that has a MemberNumber.
func AppendMembers(dst []byte, t types.Type, n uint64) ([]byte, error) {
	left := n
	for i, member := range t.Members() {
		switch {
		case t.Kind == types.Enum && uint64(i+1) == n:
			return append(dst, member...), nil
		case t.Kind == types.Set && n>>i&1 != 0:
			if left != n {
				dst = append(dst, ',')
			}
			dst, left = append(dst, member...), left&^(1<<i)
		}
	}
	if t.Kind == types.Enum || left != 0 {
		return dst, errNotMember
	}
	return dst, nil
}

// appendList reads names or, failing that, a MemberNumber.
func appendList(dst []byte, t types.Type, text []byte) ([]byte, error) {
	n, ok := MemberNumber(t, text)
	if !ok {
		var err error
		if n, err = strconv.ParseUint(string(text), 10, 64); err != nil {
			return dst, errNotMember
		}
	}
	return AppendMembers(dst, t, n)
}
