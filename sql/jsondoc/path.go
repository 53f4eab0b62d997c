package jsondoc

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// Path is a parsed path, such as $.a[0].
type Path []leg

type legKind uint8

const (
	member legKind = iota
	cell
	anyMember
	anyCell
	cells
	descendants
)

type leg struct {
	kind     legKind
	name     Doc
	from, to int // negative from the end, where -1 is the last
}

const indexPattern = `(\d+|last(?:\s*-\s*\d+)?)`

var legPattern = regexp.MustCompile(`^\s*(?:(\*\*)|\.\s*(\*|"(?:[^"\\]|\\.)*"|[\pL\p{Nl}_$][\pL\pN\pM\p{Pc}$]*)|` +
	`\[\s*(?:(\*)|` + indexPattern + `(?:\s+to\s+` + indexPattern + `)?)\s*\])`)

// ParsePath reads MySQL's syntax for paths.
func ParsePath(text string) (Path, error) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "$")
	path := Path{}
	for ok && rest != "" {
		m := legPattern.FindStringSubmatch(rest)
		var l leg
		if ok = m != nil && len(path) <= MaxDepth; ok {
			l, ok = legOf(m)
		}
		if ok {
			path, rest = append(path, l), rest[len(m[0]):]
			ok = l.kind != descendants || rest != "" && rest[0] != '*'
		}
	}
	if !ok {
		return nil, fmt.Errorf("%.64q is no JSON path: the error is around character position %d", text, len(text)-len(rest))
	}
	return path, nil
}

func legOf(m []string) (l leg, ok bool) {
	switch name := Doc(m[2]); {
	case m[1] != "":
		return leg{kind: descendants}, true
	case m[2] == "*":
		return leg{kind: anyMember}, true
	case m[2] != "":
		if name.IsString() && !json.Valid(name) {
			return l, false
		}
		return leg{kind: member, name: Quote(nil, name.Unquoted())}, true
	case m[3] != "":
		return leg{kind: anyCell, to: -1}, true
	}
	if l.from, ok = indexOf(m[4]); !ok || m[5] == "" {
		return leg{kind: cell, from: l.from, to: l.from}, ok
	}
	l.kind = cells
	l.to, ok = indexOf(m[5])
	return l, ok && (l.from <= l.to || l.from < 0 != (l.to < 0))
}

func indexOf(text string) (int, bool) {
	digits, fromEnd := strings.CutPrefix(text, "last")
	n, err := strconv.ParseUint("0"+strings.TrimSpace(strings.Replace(digits, "-", "", 1)), 10, 32)
	if fromEnd {
		return -1 - int(n), err == nil
	}
	return int(n), err == nil
}

// IsWild reports whether p may match several values.
func (p Path) IsWild() bool {
	return slices.ContainsFunc(p, func(l leg) bool { return l.kind >= anyMember })
}

// EndsInCell reports whether p's last step is an index.
func (p Path) EndsInCell() bool { return len(p) > 0 && p[len(p)-1].kind == cell }

// Find appends the parts of d that p matches.
func (p Path) Find(found []Doc, d Doc) []Doc {
	start := len(found)
	found = append(found, d)
	for i, l := range p {
		end := len(found)
		if l.kind == descendants {
			found = appendDescendants(found, start)
		} else {
			for _, parent := range found[start:end] {
				found = l.step(found, parent)
			}
		}
		found = slices.Delete(found, start, end)
		if i > 0 && p[i-1].kind == descendants { // an array and its first element both match [0]
			seen := map[int]bool{}
			found = found[:start+len(slices.DeleteFunc(found[start:], func(d Doc) bool { return wasSeen(seen, d) }))]
		}
	}
	return found
}

// wasSeen marks d. Parts of one document differ in where they start, and so in their capacity.
func wasSeen(seen map[int]bool, d Doc) (was bool) {
	was, seen[cap(d)] = seen[cap(d)], true
	return was
}

// appendDescendants appends found[start:] and all within them, each once.
func appendDescendants(found []Doc, start int) []Doc {
	seen := map[int]bool{}
	var visit func(Doc)
	visit = func(d Doc) {
		if wasSeen(seen, d) {
			return
		}
		found = append(found, d)
		for _, child := range d.Children() {
			visit(child)
		}
	}
	for _, d := range found[start:] {
		visit(d)
	}
	return found
}

func (l leg) step(found []Doc, d Doc) []Doc {
	switch {
	case l.kind == member:
		if value := d.Member(l.name); value != nil {
			found = append(found, value)
		}
	case l.kind == anyMember && d.IsObject() || l.kind == anyCell && d.IsArray():
		for _, value := range d.Children() {
			found = append(found, value)
		}
	case l.kind == anyMember || l.kind == anyCell:
	case !d.IsArray(): // it stands for an array of itself
		if place(l.from, 1) <= 0 && place(l.to, 1) >= 0 {
			found = append(found, d)
		}
	default:
		from, to := l.from, l.to
		if from < 0 || to < 0 {
			n := d.Len()
			from, to = place(from, n), place(to, n)
		}
		for _, value := range d.Children() {
			if to < 0 {
				break
			}
			if from <= 0 {
				found = append(found, value)
			}
			from, to = from-1, to-1
		}
	}
	return found
}

// place returns where an index points in an array of n, which may be outside it.
func place(index, n int) int {
	if index < 0 {
		return n + index
	}
	return index
}
