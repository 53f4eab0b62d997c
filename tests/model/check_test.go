package model

import (
	"fmt"
	"slices"
	"strings"
)

// commit is a version's rows of SHOW HISTORY.
type commit struct {
	users      []string // in the order of their writes
	growth     int      // in rows
	compaction bool
}

func (s *subject) history(c conn) (map[int]*commit, error) {
	_, rows, err := c.query("SHOW HISTORY FOR %s WHERE Version >= %d", s.name, len(s.versions))
	commits := map[int]*commit{}
	for _, r := range slices.Backward(rows) {
		v := number(r[0])
		if commits[v] == nil {
			commits[v] = &commit{compaction: r[7] == "compaction"}
		}
		if commits[v].growth += number(r[5]) - number(r[6]); !commits[v].compaction {
			commits[v].users = append(commits[v].users, r[2])
		}
	}
	return commits, err
}

// read returns the names of a version's columns, and its rows.
func (s *subject) read(c conn, version int) (string, error) {
	names, _, err := c.query("SELECT * FROM %s FOR VERSION AS OF %d LIMIT 0", s.name, version)
	if err != nil {
		return "", err
	}
	rows, err := c.text("SELECT %s FROM %s FOR VERSION AS OF %d ORDER BY k", selection(names), s.name, version)
	return fmt.Sprintln(names) + rows, err
}

func (t *table) String() string { return fmt.Sprintln(t.names()) + t.spell(t.names()) }

// catchUp has the model take the commits since the last call, and compares each version. Writes must have ended.
func (s *subject) catchUp(c conn, n *tally) error {
	commits, err := s.history(c)
	if err != nil {
		return err
	}
	for v := len(s.versions); commits[v] != nil; v++ {
		var deeds []*deed
		told := map[bool]string{true: "compaction"}[commits[v].compaction]
		for _, user := range commits[v].users {
			at := slices.IndexFunc(s.deeds, func(d *deed) bool { return d.user == user && d.before < v && v <= d.ended })
			if at < 0 {
				return s.failure(v, "it has a write of %q, who was told of none", user)
			}
			d := s.deeds[at]
			deeds, s.deeds = append(deeds, d), slices.Delete(s.deeds, at, at+1)
			told += fmt.Sprintf("\n\t%s from %d: %s", user, d.began, d.text)
		}
		s.told = append(s.told, told)
		got, err := s.read(c, v)
		if err != nil {
			return s.failure(v, "%v", err)
		}
		prev := s.versions[v-1]
		next, tried := s.explain(prev, deeds, got)
		if next == nil {
			return s.failure(v, "it was\n%sand is\n%sbut the model has\n%s", prev, got, tried)
		}
		if growth := len(next.rows) - len(prev.rows); growth != commits[v].growth {
			return s.failure(v, "SHOW HISTORY counts %d more rows, and there are %d", commits[v].growth, growth)
		}
		s.versions = append(s.versions, next)
		n.count("versions")
		if len(deeds) > 1 {
			n.count("shared commits")
		}
		if commits[v].compaction {
			n.count("compactions")
		}
	}
	for _, d := range s.deeds {
		idle := func(t *table) bool { next := d.after(t, t); return next != nil && next.String() == t.String() }
		if !slices.ContainsFunc(s.versions[d.began:d.ended+1], idle) {
			return s.failure(d.ended, "%s was told of success, but there is no commit for %s", d.user, d.text)
		}
	}
	s.deeds = nil
	return nil
}

// explain looks, for each of some deeds, for a version that it may have seen, so that together
// they turn t into want. If there is none, it returns nil and what the newest ones give.
func (s *subject) explain(t *table, deeds []*deed, want string) (_ *table, tried string) {
	if len(deeds) == 0 {
		if tried = t.String(); tried != want {
			return nil, tried
		}
		return t, tried
	}
	d, last := deeds[0], len(s.versions)-1
	for v := last; v >= d.began; v-- {
		if v < last && !d.reads && slices.Equal(s.versions[v].columns, s.versions[v+1].columns) {
			continue
		}
		if next := d.after(t, s.versions[v]); next != nil {
			found, got := s.explain(next, deeds[1:], want)
			if found != nil {
				return found, got
			}
			if tried == "" {
				tried = got
			}
		}
	}
	return nil, tried
}

// reread compares every retained version again.
func (s *subject) reread(c conn) error {
	for v := s.oldest; v < len(s.versions); v++ {
		if got, err := s.read(c, v); err != nil || got != s.versions[v].String() {
			return s.failure(v, "it has become\n%s%v\nbut the model has\n%s", got, err, s.versions[v])
		}
	}
	return nil
}

// replay checks that the changes of each retained version after one turn the version before it into that version.
func (s *subject) replay(c conn, after int) error {
	after, last := max(after, s.oldest), len(s.versions)-1
	if after == last {
		return nil
	}
	_, changes, err := c.query("SELECT _version, _op, %s FROM changes('%s', %d, %d) ORDER BY _version, _op", selection(stable), s.name, after, last)
	if err != nil {
		return s.failure(last, "changes after %d: %v", after, err)
	}
	lines := func(v int) []string { return slices.Sorted(strings.Lines(s.versions[v].spell(stable))) }
	rows := lines(after)
	for v := after + 1; v <= last; v++ {
		for ; len(changes) > 0 && number(changes[0][0]) == v; changes = changes[1:] {
			line := strings.Join(changes[0][2:], " ") + "\n"
			switch at := slices.Index(rows, line); {
			case s.told[v] == "compaction" || changes[0][1] == "delete" && at < 0:
				return s.failure(v, "it cannot have the change %s", changes[0])
			case changes[0][1] == "delete":
				rows = slices.Delete(rows, at, at+1)
			default:
				rows = append(rows, line)
			}
		}
		if slices.Sort(rows); !slices.Equal(rows, lines(v)) {
			return s.failure(v, "its changes give\n%sbut the model has\n%s", strings.Join(rows, ""), strings.Join(lines(v), ""))
		}
	}
	return nil
}

func (s *subject) failure(version int, format string, args ...any) error {
	var past string
	for v := max(version-12, 1); v <= version && v < len(s.told); v++ {
		past += fmt.Sprintf("\n%d: %s", v, s.told[v])
	}
	return fmt.Errorf("version %d of %s: %s\nafter:%s", version, s.name, fmt.Sprintf(format, args...), past)
}
