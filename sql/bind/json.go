package bind

import (
	"math"
	"slices"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

var jsonType = types.Of(types.JSON)

func init() {
	forms["json_array"] = form{0, math.MaxInt, (*binder).jsonArray}
	forms["json_object"] = form{0, math.MaxInt, (*binder).jsonObject}
	forms["json_merge_patch"] = form{2, mostJSONSteps, (*binder).jsonPatch}
	forms["json_merge"] = form{2, math.MaxInt, func(b *binder, args []*plan.Expr) *plan.Expr { return b.scalar("json_merge_preserve", args...) }}
	forms["json_search"] = form{3, math.MaxInt, (*binder).jsonSearch}
	forms["member of"] = form{2, 2, func(b *binder, args []*plan.Expr) *plan.Expr {
		return b.scalar("json_overlaps", b.scalar("$json_array", asJSON(args[0])), args[1])
	}}
	forms["json_value"] = form{2, 2, (*binder).jsonScalar}
	for _, name := range []string{"json_set", "json_insert", "json_replace", "json_array_append", "json_array_insert"} {
		forms[name] = form{3, 1 + 2*mostJSONSteps, func(b *binder, args []*plan.Expr) *plan.Expr { return b.jsonEdit(name, args) }}
	}
}

// mostJSONSteps bounds the edits of one call, each of which makes the plan deeper.
const mostJSONSteps = 100

func jsonConst(text string) *plan.Expr { return plan.Const(jsonType, types.Value{Text: text}) }

// asJSON reads text as a string, and not as a document.
func asJSON(e *plan.Expr) *plan.Expr {
	switch e.Type.Kind {
	case types.JSON, types.Null:
		return cast(e, jsonType)
	default:
		return apply("to_json", jsonType, respelled(e, jsonType))
	}
}

// jsonElement is asJSON with null for NULL.
func jsonElement(e *plan.Expr) *plan.Expr {
	return plan.Apply(plan.OpCoalesce, jsonType, asJSON(e), jsonConst("null"))
}

// jsonKey returns bytes that compare as e does as a JSON value.
func jsonKey(e *plan.Expr) *plan.Expr { return apply("$json_key", blobType, asJSON(e)) }

func (b *binder) jsonArray(args []*plan.Expr) *plan.Expr {
	if len(args) == 0 {
		return jsonConst("[]")
	}
	for i, arg := range args {
		args[i] = jsonElement(arg)
	}
	return b.scalar("$json_array", args...)
}

func (b *binder) jsonObject(args []*plan.Expr) *plan.Expr {
	switch {
	case len(args) == 0:
		return jsonConst("{}")
	case len(args)%2 != 0:
		return b.failf(sqlerr.ArgumentCount, "JSON_OBJECT takes pairs of a name and a value")
	}
	for pair := range slices.Chunk(args, 2) {
		pair[0], pair[1] = jsonElement(cast(pair[0], stringType)), jsonElement(pair[1])
	}
	return b.scalar("$json_object", args...)
}

func (b *binder) jsonEdit(name string, args []*plan.Expr) *plan.Expr {
	if len(args)%2 == 0 {
		return b.failf(sqlerr.ArgumentCount, "%s takes a document, then pairs of a path and a value", name)
	}
	doc := args[0]
	for pair := range slices.Chunk(args[1:], 2) {
		doc = b.scalar("$"+name, doc, pair[0], jsonElement(pair[1]))
	}
	return doc
}

// jsonPatch knows that a patch that is no object replaces anything, even NULL.
func (b *binder) jsonPatch(args []*plan.Expr) *plan.Expr {
	doc := args[0]
	for _, patch := range args[1:] {
		isObject := b.compare(plan.OpEq, b.scalar("json_type", b.repeat(patch)), textOf("OBJECT"))
		doc = choose([]*plan.Expr{isObject}, []*plan.Expr{b.scalar("$json_merge_patch", doc, b.repeat(patch)), cast(patch, jsonType)})
	}
	return doc
}

// jsonSearch reads an escape that is NULL as the usual one.
func (b *binder) jsonSearch(args []*plan.Expr) *plan.Expr {
	if len(args) > 3 {
		args[3] = coalesce(b, []*plan.Expr{args[3], textOf(`\`)})
	}
	return b.scalar("$json_search", args...)
}

// jsonScalar is ->>, except that null is NULL.
func (b *binder) jsonScalar(args []*plan.Expr) *plan.Expr {
	return b.scalar("json_unquote", b.nullIf(b.scalar("json_extract", args...), jsonConst("null")))
}

// jsonAggregate binds JSON_ARRAYAGG and JSON_OBJECTAGG as a GROUP_CONCAT of documents.
func (q *block) jsonAggregate(name string, call plan.Call, args []*plan.Expr) *plan.Expr {
	if call.Arg, call.Separator = jsonElement(args[0]), ", "; len(args) == 2 {
		call.Arg = q.jsonObject(args)
	}
	return apply("$"+name, jsonType, q.aggregateColumn(call))
}
