// Package compat registers the scalar functions that go-mysql-server computes.
//
// Only pure functions that agree with MySQL are listed. The library is slow to
// link, so the command imports this package and the engine does not.
package compat

import (
	"fmt"
	"slices"

	gms "github.com/dolthub/go-mysql-server/sql"
	"github.com/dolthub/go-mysql-server/sql/expression"
	gmsfunction "github.com/dolthub/go-mysql-server/sql/expression/function"
	gmstypes "github.com/dolthub/go-mysql-server/sql/types"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/function"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

var (
	boolean = types.Of(types.Boolean)
	integer = types.Of(types.BigInt)
	text    = types.Of(types.String)
	blob    = types.Type{Kind: types.String, Binary: true}
)

// signatures has each function's result, then its parameters.
var signatures = map[string][]types.Type{
	"conv":           {text, text, integer, integer},
	"soundex":        {text, text},
	"ord":            {integer, text},
	"inet6_aton":     {blob, text},
	"inet6_ntoa":     {text, blob},
	"is_ipv6":        {boolean, text},
	"is_ipv4_mapped": {boolean, blob},
	"is_uuid":        {boolean, text},
	"uuid_to_bin":    {blob, text, integer},
	"bin_to_uuid":    {text, blob, integer},
}

var lastIsOptional = []string{"uuid_to_bin", "bin_to_uuid"}

func init() {
	for _, f := range gmsfunction.BuiltIns {
		name := f.FunctionName()
		if signature, ok := signatures[name]; ok {
			optional := 0
			if slices.Contains(lastIsOptional, name) {
				optional = 1
			}
			function.Register(name, signature[0], kernelOf(f), optional, signature[1:]...)
		}
	}
}

func kernelOf(f gms.Function) function.Kernel {
	return func(c *function.Call) error {
		ctx := gms.NewEmptyContext()
		fields, values := make([]gms.Expression, len(c.Args)), make(gms.Row, len(c.Args))
		for i, arg := range c.Args {
			fields[i] = expression.NewGetField(i, typeOf(arg.Type), "", false)
		}
		call, err := f.NewInstance(ctx, fields)
		if err != nil {
			return err
		}
		c.Out.Reset(c.Type)
		for row := range c.Len {
			var result any
			if c.Rows.Has(row) {
				for i, arg := range c.Args {
					values[i] = valueOf(arg, row)
				}
				result, err = call.Eval(ctx, values)
				ctx.ClearWarnings()
				if f.FunctionName() == "soundex" && result == "0000" { // of text with no letter
					result = ""
				}
			}
			if err == nil {
				err = appendResult(&c.Out, c.Type, result)
			}
			if err != nil {
				return sqlerr.New(sqlerr.WrongArguments, "%s(): %.200v", f.FunctionName(), err)
			}
		}
		return nil
	}
}

func typeOf(t types.Type) gms.Type {
	switch {
	case t.Binary:
		return gmstypes.LongBlob
	case t == integer:
		return gmstypes.Int64
	default:
		return gmstypes.LongText
	}
}

func valueOf(v *vector.Vector, row int) any {
	switch t := v.Type; {
	case t.Binary:
		return slices.Clone(v.Text(row))
	case t == integer:
		return v.Int(row)
	default:
		return string(v.Text(row))
	}
}

func appendResult(out *vector.Builder, t types.Type, result any) error {
	switch r := result.(type) {
	case nil:
		out.AppendNull()
		return nil
	case []byte:
		return convert.Append(out, t, r)
	default:
		return convert.Append(out, t, fmt.Append(nil, r))
	}
}
