package model

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/go-sql-driver/mysql"

	"github.com/cistern-db/cistern/store/storetest"
	"github.com/cistern-db/cistern/tests/harness"
)

// client is a user who sends one write at a time to one group.
type client struct {
	*trial
	*rand.Rand
	http     harness.Client
	sql      conn
	group    string
	prepared []preparedLoad
}

type preparedLoad struct {
	view
	request
	node *node // that prepared it
}

func (c *client) versionOf(s *subject) (int, error) {
	_, rows, err := c.sql.query("SHOW HISTORY FOR %s LIMIT 1", s.name)
	if err != nil {
		return 0, err
	}
	return number(rows[0][0]), nil
}

func (c *client) look(s *subject) (v view, err error) {
	v.subject = s
	if v.version, err = c.versionOf(s); err == nil {
		v.columns, _, err = c.sql.query("SELECT * FROM %s LIMIT 0", s.name)
	}
	return v, err
}

// In each round, a client sends so many writes to one table, and then so many of all kinds.
const crowdedActs, otherActs = 2, 10

func (c *client) work(tables []*subject) {
	for i := 0; i < crowdedActs+otherActs && !c.t.Failed(); i++ {
		var err error
		if i < crowdedActs {
			err = c.crowd(tables[0])
		} else {
			err = c.act(tables)
		}
		if err != nil && excuse(err) == "" {
			c.t.Errorf("%s: %v", c.http.User, err)
		} else if err != nil {
			c.count(excuse(err))
		}
	}
}

// act does one thing to one of two tables, or to both.
func (c *client) act(tables []*subject) error {
	at := c.IntN(2)
	v, err := c.look(tables[at])
	if err != nil {
		return err
	}
	switch n := c.IntN(100); {
	case n < 38:
		return c.do(v, c.load(v))
	case n < 62:
		return c.do(v, c.dml(v))
	case n < 73:
		other, err := c.look(tables[1-at])
		if err != nil {
			return err
		}
		return c.transact(v, other)
	case n < 79:
		if at == 1 { // a prepared load would keep this one from being rewritten
			return c.do(v, c.alter(v))
		}
		return c.prepare(v)
	case n < 84:
		return c.endPrepared(tables)
	case n < 92:
		return c.do(v, c.alter(v))
	case n < 96:
		return c.do(v, c.wholesale(v))
	}
	return c.sql.exec("ADMIN COMPACT TABLE " + v.name)
}

// crowd sends a write at the same time as all other clients, so that some share a commit.
func (c *client) crowd(s *subject) error {
	v, err := c.look(s)
	if err != nil {
		return err
	}
	if c.oneIn(2) {
		return c.do(v, c.load(v))
	}
	return c.do(v, c.insert(v))
}

// excuse returns the kind of an error that a client has to expect, or "". What failed must leave no trace.
func excuse(err error) string {
	refusal, _ := errors.AsType[*mysql.MySQLError](err)
	switch {
	case strings.Contains(err.Error(), storetest.ErrInjected.Error()):
		return "store faults"
	case refusal == nil:
	case refusal.Number == 1213:
		return "conflicts"
	case strings.Contains(refusal.Message, "while it has a prepared load"):
		return "refused conversions"
	case refusal.Number == 1062 && strings.HasPrefix(err.Error(), newKeys):
		return "taken keys"
	case refusal.Number == 1054 || refusal.Number == 1091:
		return "lost columns"
	}
	return ""
}

func (c *client) send(v view, r request) error {
	if r.headers == nil {
		if err := c.sql.exec(r.body); err != nil {
			return fmt.Errorf("%s: %.300s: %w", r.kind, r.text, err)
		}
		return nil
	}
	reply, err := c.http.Load(c.t.Context(), "d", v.name, r.headers, strings.NewReader(r.body))
	if err == nil {
		err = reply.Err()
	}
	if err != nil {
		return fmt.Errorf("%s: %.300s: %w", v.name, r.text, err)
	}
	return nil
}

func (c *client) do(v view, r request) error {
	err := c.send(v, r)
	if refusal, ok := errors.AsType[*mysql.MySQLError](err); ok && refusal.Number == 1213 {
		return fmt.Errorf("only a transaction may lose a race: %s", err.Error())
	} else if err != nil {
		return err
	}
	return c.acknowledge(v, v.version, r)
}

// acknowledge notes a write that has succeeded, and was not yet committed at version before.
func (c *client) acknowledge(v view, before int, r request) error {
	ended, err := c.versionOf(v.subject)
	v.note(&deed{write: r.write, user: c.http.User, text: r.text, began: v.version, before: before, ended: ended})
	c.count(r.kind)
	return err
}

func (c *client) transact(views ...view) (err error) {
	if err := c.sql.exec("BEGIN"); err != nil {
		return err
	}
	defer func() { err = errors.Join(err, c.sql.exec("ROLLBACK")) }()
	sent := make([][]request, len(views))
	for range 1 + c.IntN(4) {
		at := c.IntN(len(views))
		r := c.dml(views[at])
		if err := c.send(views[at], r); err == nil {
			sent[at] = append(sent[at], r)
		} else if kind := excuse(err); kind == "" || kind == "conflicts" {
			return err
		} // otherwise only that statement is undone
	}
	whole := make([]request, len(views))
	for i, v := range views {
		r := &whole[i]
		r.kind, r.reads, r.apply = "transaction", true, func(t, seen *table) {
			for _, step := range sent[i] {
				step.apply(t, seen)
			}
		}
		for _, step := range sent[i] {
			r.text += step.text + "; "
		}
		r.text += "COMMIT"
		if r.saw, err = c.sql.text("SELECT %s FROM %s ORDER BY k", selection(stable), v.name); err != nil {
			return err
		}
	}
	if c.oneIn(8) {
		return nil
	}
	if err := c.sql.exec("COMMIT"); err != nil {
		return err
	}
	for i, v := range views {
		err = errors.Join(err, c.acknowledge(v, v.version, whole[i]))
	}
	return err
}

func (c *client) prepare(v view) error {
	r := c.load(v)
	r.headers["two_phase_commit"] = "true"
	err := c.send(v, r)
	if err == nil {
		r.kind, r.text = "two-phase load", "prepared "+r.text
		c.prepared = append(c.prepared, preparedLoad{v, r, c.nodes[c.group]})
	}
	return err
}

// endPrepared commits or aborts the oldest load that c has prepared for one of some tables.
func (c *client) endPrepared(tables []*subject) error {
	at := slices.IndexFunc(c.prepared, func(p preparedLoad) bool { return slices.Contains(tables, p.subject) })
	if at < 0 {
		return nil
	}
	p, operation := c.prepared[at], "commit"
	orphan := p.node != c.nodes[c.group]
	if !orphan && c.oneIn(5) {
		operation = "abort"
	}
	before, err := c.versionOf(p.subject)
	if err == nil {
		err = c.http.EndLoad(c.t.Context(), "d", operation, map[string]string{"label": p.headers["label"], "compute_group": c.group})
	}
	if err != nil {
		return err // and it stays prepared
	}
	if c.prepared = slices.Delete(c.prepared, at, at+1); operation == "abort" {
		return nil
	}
	if orphan {
		c.count("loads that outlived their node")
	}
	return c.acknowledge(p.view, before, p.request)
}
