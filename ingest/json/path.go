package json

import (
	"bytes"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/cistern-db/cistern/sql/convert"
)

// Path leads from a value to a part of it. An empty one is the value itself.
type Path []Leg

// Leg is a member's name or, if Index is not negative, an element.
type Leg struct {
	Name  string
	Index int
}

// Member returns the path of an object's member.
func Member(name string) Path { return Path{{Name: name, Index: -1}} }

// ParsePaths reads an array of paths.
func ParsePaths(text string) ([]Path, error) {
	var texts []string
	if err := stdjson.Unmarshal([]byte(text), &texts); err != nil || len(texts) == 0 {
		return nil, errors.New(`write a JSON array of paths, like ["$.id", "$.user.name"]`)
	}
	paths := make([]Path, len(texts))
	for i, text := range texts {
		var err error
		if paths[i], err = ParsePath(text); err != nil {
			return nil, err
		}
	}
	return paths, nil
}

// ParsePath reads a path like $.a."b.c"[0]['d']. Unlike in SQL's, a bare name may hold any other character.
func ParsePath(text string) (path Path, _ error) {
	rest, ok := strings.CutPrefix(strings.TrimSpace(text), "$")
	for ok && rest != "" && rest != "." {
		leg := Leg{Index: -1}
		switch {
		case strings.HasPrefix(rest, ".["):
			rest = rest[1:]
			continue
		case strings.HasPrefix(rest, `."`):
			leg.Name, rest, ok = strings.Cut(rest[2:], `"`)
		case strings.HasPrefix(rest, "['"), strings.HasPrefix(rest, `["`):
			leg.Name, rest, ok = strings.Cut(rest[2:], rest[1:2]+"]")
		case rest[0] == '[':
			var digits string
			var err error
			digits, rest, ok = strings.Cut(rest[1:], "]")
			leg.Index, err = strconv.Atoi(digits)
			ok = ok && err == nil && leg.Index >= 0
		default:
			end := 1 + strings.IndexAny(rest[1:]+".", ".[")
			leg.Name, ok = rest[1:end], rest[0] == '.' && end > 1 && rest[1:end] != "*"
			rest = rest[end:]
		}
		path = append(path, leg)
	}
	if !ok {
		return nil, fmt.Errorf("%.100q is no path: write one like $.a.b[0], with no wildcard", text)
	}
	return path, nil
}

// find returns where the path leads in a document, or an empty span.
func (p Path) find(document []byte) (_ convert.Span, valid bool) {
	s := NewSplitter([]Path{p})
	s.raw = true
	s.Reset(append(bytes.ReplaceAll(document, []byte{'\n'}, []byte{'\r'}), '\n'))
	if s.Next(); s.Rows == 0 {
		return convert.Span{}, len(s.Flaws) > 0 && s.Flaws[0].Kind == NoField
	}
	return s.Column(0)[0], true
}

// node is where some paths lead.
type node struct {
	field    int // that takes the value here, or none
	members  []member
	elements map[int]*node
	// first is the key that came first in the last object here. known has those that were met, by lead.
	first *key
	known map[string]*key
}

type member struct {
	name string
	*node
}

const none = -1

// child returns the node of a leg, and makes it if need be.
func (n *node) child(leg Leg) *node {
	if leg.Index >= 0 {
		if n.elements == nil {
			n.elements = map[int]*node{}
		}
		if n.elements[leg.Index] == nil {
			n.elements[leg.Index] = &node{field: none}
		}
		return n.elements[leg.Index]
	}
	for _, m := range n.members {
		if m.name == leg.Name {
			return m.node
		}
	}
	n.members = append(n.members, member{leg.Name, &node{field: none}})
	return n.members[len(n.members)-1].node
}

// match returns the node of a name, exactly or else ignoring case.
func (n *node) match(name []byte) (found *node, exact bool) {
	for _, m := range n.members {
		if m.name == string(name) {
			return m.node, true
		}
	}
	for _, m := range n.members {
		if bytes.EqualFold([]byte(m.name), name) {
			return m.node, false
		}
	}
	return nil, false
}
