package jsondoc

import (
	"bytes"
	"slices"
)

// An Edit returns d changed at a path that is not wild, or d if that leads nowhere.
type Edit func(d Doc, p Path, value Doc) Doc

// change puts what f makes of the part at p in its place.
func change(d Doc, p Path, f func(Doc) Doc) Doc {
	found := p.Find(nil, d)
	if len(found) == 0 {
		return d
	}
	at := cap(d) - cap(found[0])
	return slices.Concat(d[:at], f(found[0]), d[at+len(found[0]):])
}

// Replace changes a value that exists.
func Replace(d Doc, p Path, value Doc) Doc { return change(d, p, func(Doc) Doc { return value }) }

// Insert adds a value that does not exist.
func Insert(d Doc, p Path, value Doc) Doc {
	if len(p.Find(nil, d)) > 0 {
		return d
	}
	return change(d, p[:len(p)-1], func(parent Doc) Doc {
		switch last := p[len(p)-1]; {
		case last.kind == cell:
			return withElement(parent, last.from, value)
		case parent.IsObject():
			return Object(nil, append(parent.Members(), Member{last.name, value}))
		}
		return parent
	})
}

// Set replaces or inserts.
func Set(d Doc, p Path, value Doc) Doc {
	if len(p.Find(nil, d)) > 0 {
		return Replace(d, p, value)
	}
	return Insert(d, p, value)
}

func withElement(d Doc, index int, value Doc) Doc {
	elements := d.Elements()
	return Array(nil, slices.Insert(elements, min(max(place(index, len(elements)), 0), len(elements)), value))
}

// ArrayAppend adds to the end of an array, or makes one of another value.
func ArrayAppend(d Doc, p Path, value Doc) Doc {
	return change(d, p, func(old Doc) Doc { return Array(nil, append(old.Elements(), value)) })
}

// ArrayInsert inserts before an element. The path ends in an index.
func ArrayInsert(d Doc, p Path, value Doc) Doc {
	return change(d, p[:len(p)-1], func(parent Doc) Doc {
		if !parent.IsArray() {
			return parent
		}
		return withElement(parent, p[len(p)-1].from, value)
	})
}

// Remove takes a value out of its container. The path is not $.
func Remove(d Doc, p Path) Doc {
	return change(d, p[:len(p)-1], func(parent Doc) Doc {
		switch last := p[len(p)-1]; {
		case last.kind == member && parent.IsObject():
			return Object(nil, slices.DeleteFunc(parent.Members(), func(m Member) bool { return bytes.Equal(m.Name, last.name) }))
		case last.kind == cell && parent.IsArray():
			elements := parent.Elements()
			if i := place(last.from, len(elements)); i >= 0 && i < len(elements) {
				return Array(nil, slices.Delete(elements, i, i+1))
			}
		}
		return parent
	})
}

// Merge keeps every value of both.
func Merge(a, b Doc) Doc {
	if !a.IsObject() || !b.IsObject() {
		return Array(nil, append(a.Elements(), b.Elements()...))
	}
	members := a.byName()
	for name, value := range b.Children() {
		if old := members[string(name)]; old != nil {
			value = Merge(old, value)
		}
		members[string(name)] = value
	}
	return objectOf(members)
}

// Patch applies b to a as RFC 7396 says. a may be nil.
func Patch(a, b Doc) Doc {
	if !b.IsObject() {
		return b
	}
	members := a.byName()
	for name, value := range b.Children() {
		if value.IsNull() {
			delete(members, string(name))
		} else {
			members[string(name)] = Patch(members[string(name)], value)
		}
	}
	return objectOf(members)
}

// byName is empty unless d is an object.
func (d Doc) byName() map[string]Doc {
	members := map[string]Doc{}
	if d != nil && d.IsObject() {
		for name, value := range d.Children() {
			members[string(name)] = value
		}
	}
	return members
}

func objectOf(byName map[string]Doc) Doc {
	members := make([]Member, 0, len(byName))
	for name, value := range byName {
		members = append(members, Member{Doc(name), value})
	}
	return Object(nil, members)
}
