package model

import (
	"fmt"
	"slices"
	"strings"
)

// request is a statement or a load, with what the model makes of it.
type request struct {
	write
	kind    string
	text    string // for people
	body    string
	headers map[string]string // nil for a statement
}

func statement(kind, text string, apply func(t *table)) request {
	return request{kind: kind, text: text, body: text, write: write{apply: func(t, _ *table) { apply(t) }}}
}

// view is what a client knows of a table when it makes up a request.
type view struct {
	*subject
	version int
	columns []string
}

func (v view) added() []string { return v.columns[len(stable):] }

func pick[T any](c *client, from ...T) T { return from[c.IntN(len(from))] }

func (c *client) oneIn(n int) bool { return c.IntN(n) == 0 }

// someNames returns the given names, and each of the table's others now and then.
func (c *client) someNames(v view, always ...string) []string {
	return slices.DeleteFunc(slices.Clone(v.columns), func(name string) bool { return !slices.Contains(always, name) && c.oneIn(3) })
}

// largePad makes 30 rows too many to share a commit.
const largePad = 40_000

// inputs returns rows in one range of keys, or with -1 in any.
func (c *client) inputs(v view, names []string, large bool, within int) []input {
	inputs := make([]input, 1+c.IntN(4))
	if large {
		inputs = make([]input, pick(c, 30, 30, 30, 120))
	}
	for i := range inputs {
		values, serial := row{}, int(c.serial.Add(1))
		for _, name := range names {
			if values[name] = 1 + c.IntN(99); c.oneIn(8) {
				values[name] = null
			}
		}
		set := func(name string, value int) {
			if slices.Contains(names, name) {
				values[name] = value
			}
		}
		k := c.IntN(hotKeys)
		if v.model == "DUPLICATE" {
			k = serial
		}
		if set("k", k+within*rangeKeys); within < 0 {
			set("k", k+c.IntN(ranges)*rangeKeys)
		}
		set("a", serial)
		set("s", v.version/4+c.IntN(8)) // many are late, and many are ties
		if large {
			set("pad", largePad+i)
		}
		inputs[i].values = values
	}
	return inputs
}

func putAll(inputs []input, how mode) write {
	return write{apply: func(t, seen *table) {
		for _, in := range inputs {
			t.put(in, how, seen)
		}
	}}
}

func cells(in input, names []string, nullAs, quote string) string {
	texts := make([]string, len(names))
	for i, name := range names {
		texts[i] = literal(name, in.values[name], nullAs, quote)
	}
	return strings.Join(texts, ",")
}

// load makes up a Stream Load.
func (c *client) load(v view) request {
	r := request{kind: "load", headers: map[string]string{"compute_group": c.group, "label": fmt.Sprint("l", c.serial.Add(1))}}
	large, how, always := c.oneIn(7), upsert, []string{"k", "a", "s", "pad"}
	if v.model == "UNIQUE" || v.model == "PRIMARY" {
		r.kind = pick(c, "load", "deleting load", "fixed update", "flexible update")
	}
	if strings.HasSuffix(r.kind, "update") {
		how, always = partial, []string{"k", "pad"}
	}
	names := c.someNames(v, always...)
	inputs := c.inputs(v, names, large, -1)
	var body strings.Builder
	for i := range inputs {
		in := &inputs[i]
		in.deletes = r.kind == "deleting load" && c.oneIn(2) || how == partial && c.oneIn(6)
		sign := map[bool]int{true: 1}[in.deletes]
		if r.kind != "flexible update" {
			fmt.Fprintf(&body, "%s,%d\n", cells(*in, names, `\N`, ""), sign)
			continue
		}
		for _, name := range names {
			if !slices.Contains(always, name) && c.oneIn(3) {
				delete(in.values, name)
			} else {
				fmt.Fprintf(&body, `%s"%s":%s`, map[bool]string{true: "{", false: ","}[name == "k"], name, literal(name, in.values[name], "null", `"`))
			}
		}
		fmt.Fprintf(&body, `,"__DORIS_DELETE_SIGN__":%d}`+"\n", sign)
	}
	switch r.kind {
	case "flexible update":
		r.headers["format"], r.headers["read_json_by_line"], r.headers["unique_key_update_mode"] = "json", "true", "UPDATE_FLEXIBLE_COLUMNS"
	case "fixed update":
		r.headers["partial_columns"] = "true"
		fallthrough
	case "deleting load":
		r.headers["merge_type"], r.headers["delete"] = "MERGE", "sign = 1"
		fallthrough
	default:
		r.headers["column_separator"], r.headers["columns"] = ",", strings.Join(names, ",")+",sign"
	}
	if large {
		r.kind = "large " + r.kind
	}
	r.write, r.body, r.text = putAll(inputs, how), body.String(), fmt.Sprint(r.kind, inputs)
	return r
}

func insert(kind, verb, into, tail string, names []string, inputs []input, how mode) request {
	values := make([]string, len(inputs))
	for i, in := range inputs {
		values[i] = "(" + cells(in, names, "NULL", "'") + ")"
	}
	return request{
		kind: kind, write: putAll(inputs, how), text: fmt.Sprint(verb, " ", into, inputs, tail),
		body: fmt.Sprintf("%s %s (%s) VALUES %s %s", verb, into, strings.Join(names, ", "), strings.Join(values, ", "), tail),
	}
}

// dml makes up a statement that a transaction may hold.
func (c *client) dml(v view) request {
	if c.oneIn(2) {
		return c.change(v)
	}
	return c.insert(v)
}

const newKeys = "INSERT of a new key"

func (c *client) insert(v view) request {
	large, names := c.oneIn(12), c.someNames(v, "k", "a", "s", "pad")
	inputs := c.inputs(v, names, large, -1)
	var r request
	switch choice := c.IntN(4); {
	case choice == 0 && v.model == "PRIMARY": // if it succeeds, it has replaced nothing
		r = insert(newKeys, "INSERT INTO", v.name, "", names, inputs[:1], ignore)
	case choice == 0:
		r = insert("INSERT", "INSERT INTO", v.name, "", names, inputs, upsert)
	case choice == 1:
		r = insert("REPLACE", "REPLACE INTO", v.name, "", names, inputs, replace)
	case choice == 2:
		r = insert("INSERT IGNORE", "INSERT IGNORE INTO", v.name, "", names, inputs, ignore)
		r.reads = large
	default:
		r = insert("ON DUPLICATE KEY", "INSERT INTO", v.name, "ON DUPLICATE KEY UPDATE a = a + VALUES(a)", names, inputs, addA)
		r.reads = large
	}
	return r
}

// change makes up an UPDATE or a DELETE.
func (c *client) change(v view) (r request) {
	name, n, by := pick(c, "k", "a"), 3+c.IntN(5), 1+c.IntN(9)
	rest := c.IntN(n)
	where, condition := func(r row) bool { return r[name]%n == rest }, fmt.Sprintf("WHERE %s %% %d = %d", name, n, rest)
	if c.oneIn(3) {
		r = statement("DELETE", fmt.Sprintf("DELETE FROM %s %s", v.name, condition), func(t *table) { t.delete(where) })
	} else {
		r = statement("UPDATE", fmt.Sprintf("UPDATE %s SET a = a + %d %s", v.name, by, condition), func(t *table) { t.update(where, by) })
	}
	r.reads = true
	return r
}

// wholesale makes up a statement that replaces all rows of a table or of a partition.
func (c *client) wholesale(v view) request {
	target, within := v.name, -1
	if v.partitions == byRange && !c.oneIn(3) {
		within = c.IntN(ranges)
		target += fmt.Sprintf(" PARTITION (p%d)", within)
	}
	truncate := func(t *table) { t.truncate(func(k int) bool { return within < 0 || k/rangeKeys == within }) }
	switch c.IntN(4) {
	case 0:
		return statement("TRUNCATE", "TRUNCATE TABLE "+target, truncate)
	case 1:
		names := c.someNames(v, "k", "a", "s", "pad")
		r := insert("OVERWRITE", "INSERT OVERWRITE TABLE", target, "", names, c.inputs(v, names, c.oneIn(5), within), upsert)
		put := r.apply
		r.apply = func(t, seen *table) { truncate(t); put(t, seen) }
		return r
	}
	to := max(v.oldest, v.version-c.IntN(12))
	return statement("FLASHBACK", fmt.Sprintf("FLASHBACK TABLE %s TO VERSION %d", v.name, to), func(t *table) { *t = *v.versions[to].clone() })
}

func (c *client) alter(v view) request {
	head, serial := "ALTER TABLE "+v.name, c.serial.Add(1)
	switch choice := c.IntN(5); {
	case choice < 2: // from BIGINT and to or from text, it is a rewrite; no value changes
		kinds := []string{"INT", "BIGINT", "VARCHAR(20)"}
		if v.model == "AGGREGATE" {
			kinds = kinds[:2]
		}
		name := pick(c, append([]string{"b"}, v.added()...)...)
		kind := pick(c, kinds...)
		return statement("MODIFY to "+kind, head+" MODIFY COLUMN "+v.define(name, kind), func(*table) {})
	case len(v.added()) == 0 || choice == 2 && len(v.added()) < 3:
		name := fmt.Sprint("x", serial)
		return statement("ADD", head+" ADD COLUMN "+v.define(name, "INT"), func(t *table) { t.add(v.column(name)) })
	case choice == 3:
		name := pick(c, v.added()...)
		to := fmt.Sprint(v.column(name).id, "_", serial)
		return statement("RENAME", fmt.Sprintf("%s RENAME COLUMN %s %s", head, name, to), func(t *table) { t.rename(name, to) })
	}
	name := pick(c, v.added()...)
	return statement("DROP", head+" DROP COLUMN "+name, func(t *table) { t.drop(name) })
}
