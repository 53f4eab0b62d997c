package function

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/jsondoc"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

var jsonType = types.Of(types.JSON)

// document parses text. Where text is a value instead, the binder applies to_json first.
func document(types.Type) types.Type { return jsonType }

func anything(t types.Type) types.Type { return keepIf(t.Kind != types.Null, t, stringType) }

// Names with a $ are the binder's.
var jsonFunctions = map[string]function{
	"to_json":             fixed(jsonType, toJSON, anything),
	"json_extract":        fixed(jsonType, jsonExtract, document, text).repeating(),
	"json_unquote":        fixed(stringType, jsonUnquote, text),
	"json_quote":          fixed(stringType, mapDocs(func(d jsondoc.Doc, dst []byte) []byte { return jsondoc.Quote(dst, d) }), text),
	"json_pretty":         fixed(stringType, mapDocs(jsondoc.Doc.Pretty), document),
	"json_type":           fixed(stringType, mapDocs(jsonTypeName), document),
	"json_valid":          fixed(booleanType, jsonValid, anything),
	"json_depth":          fixed(intType, jsonDepth, document),
	"json_length":         fixed(intType, jsonLength, document, text).withOptional(1),
	"json_keys":           fixed(jsonType, jsonKeys, document, text).withOptional(1),
	"json_contains":       fixed(booleanType, jsonContains, document, document, text).withOptional(1),
	"json_contains_path":  fixed(booleanType, jsonContainsPath, document, text, text).repeating(),
	"json_overlaps":       fixed(booleanType, jsonOverlaps, document, document),
	"$json_search":        fixed(jsonType, jsonSearch, document, text, text, text, text).withOptional(2).repeating(),
	"json_remove":         fixed(jsonType, jsonRemove, document, text).repeating(),
	"json_merge_preserve": fixed(jsonType, jsonFold(jsondoc.Merge), document, document).repeating(),
	"$json_merge_patch":   fixed(jsonType, jsonFold(jsondoc.Patch), document, document),
	"$json_key":           fixed(blobType, mapDocs(jsondoc.Doc.Key), document),
	"$json_array":         fixed(jsonType, jsonArray, document).repeating(),
	"$json_object":        fixed(jsonType, jsonObject, document).repeating(),
	"$json_arrayagg":      fixed(jsonType, gathered(false), text),
	"$json_objectagg":     fixed(jsonType, gathered(true), text),
	"$json_set":           fixed(jsonType, jsonEdit(jsondoc.Set, false), document, text, document),
	"$json_insert":        fixed(jsonType, jsonEdit(jsondoc.Insert, false), document, text, document),
	"$json_replace":       fixed(jsonType, jsonEdit(jsondoc.Replace, false), document, text, document),
	"$json_array_append":  fixed(jsonType, jsonEdit(jsondoc.ArrayAppend, false), document, text, document),
	"$json_array_insert":  fixed(jsonType, jsonEdit(jsondoc.ArrayInsert, true), document, text, document),
}

// doc has to allow for a dictionary's unused entry, which may be empty.
func (c *Call) doc(arg, row int) jsondoc.Doc {
	if text := c.Args[arg].Text(row); len(text) > 0 || c.Args[arg].Type.Kind != types.JSON {
		return text
	}
	return jsondoc.Doc("null")
}

// docs is Texts for documents that may have grown deeper.
func (c *Call) docs(f func(dst []byte, row int) jsondoc.Doc) error {
	return c.Texts(func(dst []byte, row int) []byte {
		start := len(dst)
		if dst = f(dst, row); len(dst) > start && jsondoc.Doc(dst[start:]).TooDeep() {
			c.fail(sqlerr.New(sqlerr.BadJSONArgument, "The result of %s is nested more than %d deep", c.what, jsondoc.MaxDepth))
		}
		return dst
	})
}

// paths reads a call's paths, and parses one again only when it changes.
type paths struct {
	c     *Call
	last  []parsedPath // by argument
	found []jsondoc.Doc
}

type parsedPath struct {
	text string
	path jsondoc.Path
}

func (c *Call) paths() *paths {
	if c.jsonPaths == nil {
		c.jsonPaths = &paths{c: c, last: make([]parsedPath, len(c.Args))}
	}
	return c.jsonPaths
}

// at returns $ for a path that is left out, or that fails the call.
func (p *paths) at(arg, row int) jsondoc.Path {
	if arg >= len(p.last) {
		return nil
	}
	last, text := &p.last[arg], p.c.Args[arg].Text(row)
	if last.path == nil || last.text != string(text) {
		var err error
		last.text = string(text)
		if last.path, err = jsondoc.ParsePath(last.text); err != nil {
			p.c.fail(sqlerr.New(sqlerr.BadJSONPath, "%s: %v", p.c.what, err))
		}
	}
	return last.path
}

// definite is at for a path that must name one place.
func (p *paths) definite(arg, row int) jsondoc.Path {
	path := p.at(arg, row)
	if path.IsWild() {
		p.c.fail(sqlerr.New(sqlerr.WildJSONPath, "In %s, a path may not hold *, ** or a range", p.c.what))
		return nil
	}
	return path
}

// part returns the part of the first argument at a path. If there is none, the row becomes NULL.
func (p *paths) part(path jsondoc.Path, row int) jsondoc.Doc {
	switch p.found = path.Find(p.found[:0], p.c.doc(0, row)); {
	case len(p.found) == 0:
		p.c.Rows.Clear(row)
		return jsondoc.Doc("null")
	case path.IsWild():
		return jsondoc.Array(nil, p.found)
	}
	return p.found[0]
}

func mapDocs(f func(d jsondoc.Doc, dst []byte) []byte) Kernel {
	return func(c *Call) error {
		return c.Texts(func(dst []byte, row int) []byte { return f(c.doc(0, row), dst) })
	}
}

// toJSON makes a string of text, where a cast would parse it.
func toJSON(c *Call) error {
	v := c.Args[0]
	if v.Type.Binary {
		return sqlerr.Unsupported("A binary string as a JSON value")
	}
	var spelled []byte
	return c.Texts(func(dst []byte, row int) []byte {
		switch t := v.Type; {
		case t.Kind == types.Boolean:
			return append(dst, [...]string{"false", "true"}[v.Int(row)]...)
		case t.Class() == types.Approximate:
			return convert.AppendJSONFloat(dst, v.Float(row))
		case t.Kind == types.JSON || t.IsNumeric():
			return convert.AppendText(dst, v, row)
		case t.Kind == types.DateTime || t.Kind == types.Time:
			t.Scale = types.MaxTimeScale
			return jsondoc.Quote(dst, []byte(convert.Format(t, v.Value(row))))
		}
		spelled = convert.AppendText(spelled[:0], v, row)
		return jsondoc.Quote(dst, spelled)
	})
}

func jsonExtract(c *Call) error {
	p := c.paths()
	return c.docs(func(dst []byte, row int) jsondoc.Doc {
		several := len(c.Args) > 2
		p.found = p.found[:0]
		for arg := 1; arg < len(c.Args); arg++ {
			path := p.at(arg, row)
			p.found, several = path.Find(p.found, c.doc(0, row)), several || path.IsWild()
		}
		switch {
		case len(p.found) == 0:
			c.Rows.Clear(row)
			return dst
		case several:
			return jsondoc.Array(dst, p.found)
		}
		return append(dst, p.found[0]...)
	})
}

func jsonUnquote(c *Call) error {
	return c.Texts(func(dst []byte, row int) []byte {
		d := c.doc(0, row)
		if len(d) < 2 || !d.IsString() || d[len(d)-1] != '"' {
			return append(dst, d...)
		}
		if c.Args[0].Type.Kind != types.JSON {
			if _, err := convert.Parse(jsonType, d); err != nil {
				c.fail(badDocument(d, err))
				return dst
			}
		}
		return append(dst, d.Unquoted()...)
	})
}

func badDocument(text []byte, reason error) error {
	return sqlerr.New(sqlerr.BadJSONArgument, "Incorrect JSON value %q: %v", convert.Cut(text, 64), reason)
}

func jsonTypeName(d jsondoc.Doc, dst []byte) []byte {
	name := "BOOLEAN"
	switch {
	case d.IsObject():
		name = "OBJECT"
	case d.IsArray():
		name = "ARRAY"
	case d.IsString():
		name = "STRING"
	case d.IsNull():
		name = "NULL"
	case d.IsNumber() && bytes.ContainsAny(d, ".e"):
		name = "DOUBLE"
	case d.IsNumber():
		name = "INTEGER"
		if _, err := strconv.ParseUint(string(d), 10, 32); err != nil && d[0] != '-' { // as MySQL parses them
			name = "UNSIGNED INTEGER"
		}
	}
	return append(dst, name...)
}

func jsonValid(c *Call) error {
	var scratch []byte
	return c.Ints(func(row int) int64 {
		if t := c.Args[0].Type; t.Kind == types.JSON || t.Class() != types.Text {
			return boolInt(t.Kind == types.JSON)
		}
		var err error
		scratch, err = convert.AppendHeld(scratch[:0], jsonType, c.doc(0, row))
		return boolInt(err == nil)
	})
}

func jsonDepth(c *Call) error {
	return c.Ints(func(row int) int64 { return int64(c.doc(0, row).Depth()) })
}

func jsonOverlaps(c *Call) error {
	return c.Ints(func(row int) int64 { return boolInt(c.doc(0, row).Overlaps(c.doc(1, row))) })
}

func jsonLength(c *Call) error {
	p := c.paths()
	return c.Ints(func(row int) int64 { return int64(p.part(p.at(1, row), row).Len()) })
}

func jsonKeys(c *Call) error {
	p := c.paths()
	var names []jsondoc.Doc
	return c.Texts(func(dst []byte, row int) []byte {
		d := p.part(p.definite(1, row), row)
		if !d.IsObject() {
			c.Rows.Clear(row)
			return dst
		}
		names = names[:0]
		for name := range d.Children() {
			names = append(names, name)
		}
		return jsondoc.Array(dst, names)
	})
}

func jsonContains(c *Call) error {
	p := c.paths()
	return c.Ints(func(row int) int64 { return boolInt(p.part(p.definite(2, row), row).Contains(c.doc(1, row))) })
}

func jsonContainsPath(c *Call) error {
	p := c.paths()
	return c.Ints(func(row int) int64 {
		mode := string(c.Args[1].Text(row))
		all := strings.EqualFold(mode, "all")
		if !all && !strings.EqualFold(mode, "one") {
			c.fail(sqlerr.New(sqlerr.WrongArguments, "The second argument of %s must be 'one' or 'all'", c.what))
		}
		for arg := 2; arg < len(c.Args); arg++ {
			if p.found = p.at(arg, row).Find(p.found[:0], c.doc(0, row)); (len(p.found) > 0) != all {
				return boolInt(!all)
			}
		}
		return boolInt(all)
	})
}

func jsonRemove(c *Call) error {
	p := c.paths()
	return c.Texts(func(dst []byte, row int) []byte {
		d := c.doc(0, row)
		for arg := 1; arg < len(c.Args); arg++ {
			path := p.definite(arg, row)
			if len(path) == 0 {
				c.fail(sqlerr.New(sqlerr.BadJSONPath, "In %s, a path may not be $", c.what))
				break
			}
			d = jsondoc.Remove(d, path)
		}
		return append(dst, d...)
	})
}

func jsonEdit(edit jsondoc.Edit, needsCell bool) Kernel {
	return func(c *Call) error {
		p := c.paths()
		return c.docs(func(dst []byte, row int) jsondoc.Doc {
			path := p.definite(1, row)
			if needsCell && !path.EndsInCell() {
				c.fail(sqlerr.New(sqlerr.BadJSONPath, "In %s, a path must end in an index", c.what))
				return dst
			}
			return append(dst, edit(c.doc(0, row), path, c.doc(2, row))...)
		})
	}
}

// rowDocs returns a row of all arguments, or none if they are too long together.
func (c *Call) rowDocs(docs []jsondoc.Doc, row int) []jsondoc.Doc {
	docs = docs[:0]
	var size int64
	for arg := range c.Args {
		docs, size = append(docs, c.doc(arg, row)), size+int64(len(c.doc(arg, row)))
	}
	if !c.fits(size) {
		return nil
	}
	return docs
}

func jsonFold(combine func(a, b jsondoc.Doc) jsondoc.Doc) Kernel {
	return func(c *Call) error {
		var docs []jsondoc.Doc
		return c.docs(func(dst []byte, row int) jsondoc.Doc {
			if docs = c.rowDocs(docs, row); docs == nil {
				return dst
			}
			for _, next := range docs[1:] {
				docs[0] = combine(docs[0], next)
			}
			return append(dst, docs[0]...)
		})
	}
}

func jsonArray(c *Call) error {
	var docs []jsondoc.Doc
	return c.docs(func(dst []byte, row int) jsondoc.Doc {
		docs = c.rowDocs(docs, row)
		return jsondoc.Array(dst, docs)
	})
}

// jsonObject takes names as JSON strings, or as null.
func jsonObject(c *Call) error {
	var docs []jsondoc.Doc
	var members []jsondoc.Member
	return c.docs(func(dst []byte, row int) jsondoc.Doc {
		docs, members = c.rowDocs(docs, row), members[:0]
		for pair := range slices.Chunk(docs, 2) {
			if members = append(members, jsondoc.Member{Name: pair[0], Value: pair[1]}); pair[0].IsNull() {
				c.fail(sqlerr.New(sqlerr.NullJSONName, "JSON documents may not contain NULL member names"))
			}
		}
		return jsondoc.Object(dst, members)
	})
}

// gathered makes one array of documents joined by commas, or one object of such objects.
func gathered(asObject bool) Kernel {
	return func(c *Call) error {
		return c.docs(func(dst []byte, row int) jsondoc.Doc {
			joined := []jsondoc.Doc{c.doc(0, row)}
			if !asObject {
				return jsondoc.Array(dst, joined)
			}
			var members []jsondoc.Member
			for _, object := range jsondoc.Array(nil, joined).Children() {
				members = append(members, object.Members()...)
			}
			return jsondoc.Object(dst, members)
		})
	}
}
