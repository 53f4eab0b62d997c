// Package function holds the scalar functions and casts: the types that each
// takes and gives, and the kernel that computes it for a batch.
//
// Every function gives NULL for a NULL argument. Those that do not, such as
// COALESCE, are operations of the plan.
package function

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// Kernel computes Call.Out. It keeps no state, so workers share it.
type Kernel func(c *Call) error

type function struct {
	params   []param
	optional int  // how many trailing params may be left out
	variadic bool // the last param repeats
	// result is given the arguments' types after their casts.
	result func(params []types.Type, args []*plan.Expr) (types.Type, error)
	kernel Kernel
	// monotonic means that the result never falls as the first argument rises.
	monotonic bool
}

// A param gives the type that an argument of type t is cast to.
type param func(t types.Type) types.Type

var (
	booleanType = types.Of(types.Boolean)
	intType     = types.Of(types.Int)
	bigIntType  = types.Of(types.BigInt)
	doubleType  = types.Of(types.Double)
	dateType    = types.Of(types.Date)
	stringType  = types.Of(types.String)
)

func text(t types.Type) types.Type {
	return keepIf(t.Class() == types.Text && !t.Binary, t, stringType)
}
func integer(t types.Type) types.Type { return keepIf(t.IsInteger() && !t.IsWide(), t, bigIntType) }
func double(types.Type) types.Type    { return doubleType }
func temporal(t types.Type) types.Type {
	return keepIf(t.IsTemporal(), t, types.DateTimeOf(types.MaxTimeScale))
}
func number(t types.Type) types.Type {
	return keepIf(t.IsInteger() || t.Kind == types.Decimal, t, doubleType)
}

func keepIf(keep bool, t, otherwise types.Type) types.Type {
	if keep {
		return t
	}
	return otherwise
}

// fixed declares a function whose result type is always the same.
func fixed(result types.Type, kernel Kernel, params ...param) function {
	return function{params: params, kernel: kernel, result: func([]types.Type, []*plan.Expr) (types.Type, error) {
		return result, nil
	}}
}

func (f function) withOptional(n int) function { f.optional = n; return f }
func (f function) repeating() function         { f.variadic = true; return f }
func (f function) rising() function            { f.monotonic = true; return f }

// functions is keyed by name; the tables list a function's names with spaces between.
var functions = func() map[string]function {
	all := map[string]function{}
	for _, table := range []map[string]function{
		textFunctions, textEditFunctions, regexFunctions, encodingFunctions, numberFunctions, timeFunctions, calendarFunctions, zoneFunctions,
		jsonFunctions, binaryFunctions, durationFunctions, addressFunctions, thousandsFunctions,
		intervalFunctions, periodFunctions, spellingFunctions, collatedFunctions,
	} {
		for names, f := range table {
			for name := range strings.FieldsSeq(names) {
				all[name] = f
			}
		}
	}
	return all
}()

// Names returns the names of all functions, sorted.
func Names() []string { return slices.Sorted(maps.Keys(functions)) }

// Resolve returns the type to cast each argument to, and the type of the result.
func Resolve(name string, args []*plan.Expr) (params []types.Type, result types.Type, err error) {
	f, ok := functions[name]
	if !ok {
		return nil, result, sqlerr.New(sqlerr.UnknownFunction, "FUNCTION %s does not exist", name)
	}
	most := len(f.params)
	if f.variadic {
		most = math.MaxInt
	}
	if len(args) < len(f.params)-f.optional || len(args) > most {
		return nil, result, sqlerr.New(sqlerr.ArgumentCount, "Incorrect parameter count in the call to native function '%s'", name)
	}
	for i, arg := range args {
		params = append(params, f.params[min(i, len(f.params)-1)](arg.Type))
	}
	result, err = f.result(params, args)
	return params, result, err
}

// KernelOf returns the kernel of a call, cast or assignment.
func KernelOf(e *plan.Expr) Kernel {
	if e.Op == plan.OpCall {
		return functions[e.Name].kernel
	}
	return castKernel(e)
}

// IsMonotonic reports whether e never falls as its first argument rises.
func IsMonotonic(e *plan.Expr) bool {
	switch e.Op {
	case plan.OpCall:
		return functions[e.Name].monotonic
	case plan.OpCast:
		from, to := e.Args[0].Type, e.Type
		return from.IsNumeric() && to.IsNumeric() && to.Kind != types.Boolean && !to.Year || from.IsTemporal() && to.IsTemporal()
	default:
		return false
	}
}
