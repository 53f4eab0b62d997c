// Package variable holds a session's system and user variables.
//
// A system variable exists only if it says something true of Cistern. A SET
// that would change results is honoured or refused, apart from those that
// drivers send on connecting: they raise a warning, and the variable keeps the
// value in force.
package variable

import (
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cistern-db/cistern/sql/ast"
	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// What every session is told, and is held to.
const (
	MaxPacket    = 64 << 20
	MaxPrepared  = 16382 // statements of one session
	LoginTimeout = 10 * time.Second
	Charset      = "utf8mb4"
	Collation    = "utf8mb4_0900_bin" // by bytes, without padding
	Engine       = "OLAP"
)

// Set is the variables of one session. Every value is a constant.
type Set struct {
	version *plan.Expr
	system  map[string]*plan.Expr // those that have been set
	user    map[string]*plan.Expr
	zone    *time.Location // of time_zone
}

// New returns the defaults.
func New(version string) *Set {
	return &Set{version: Text(version), system: map[string]*plan.Expr{}, user: map[string]*plan.Expr{}, zone: time.UTC}
}

// Text returns a text constant.
func Text(s string) *plan.Expr {
	return plan.Const(types.Type{Kind: types.Varchar, Length: types.MaxVarcharLength}, types.Value{Text: s})
}

// Int returns an integer constant.
func Int(n int64) *plan.Expr { return plan.Const(types.Of(types.BigInt), types.IntValue(n)) }

// NullText returns a NULL of type text.
func NullText() *plan.Expr { return plan.Const(Text("").Type, types.NullValue()) }

// Get returns a variable's value. A user variable that was never set is NULL.
func (s *Set) Get(v *ast.Variable) (*plan.Expr, error) {
	if v.Scope == ast.User {
		if value, ok := s.user[v.Name]; ok {
			return value, nil
		}
		return plan.Const(types.Of(types.Null), types.NullValue()), nil
	}
	name, d, err := find(v.Name)
	if err != nil {
		return nil, err
	}
	if value, ok := s.system[name]; ok && v.Scope != ast.Global {
		return value, nil
	}
	if name == "version" {
		return s.version, nil
	}
	return d.initial, nil
}

// Assignment gives a variable a constant, or its default if Value is nil.
type Assignment struct {
	Variable *ast.Variable
	Value    *plan.Expr
}

// Assign makes all of the assignments or none. Each warning names a value that
// was accepted in another form.
func (s *Set) Assign(assignments []Assignment) (warnings []string, err error) {
	checked := make([]*plan.Expr, len(assignments))
	for i, a := range assignments {
		if checked[i], err = check(a, func(w string) { warnings = append(warnings, w) }); err != nil {
			return nil, err
		}
	}
	for i, a := range assignments {
		if a.Variable.Scope == ast.User {
			s.user[a.Variable.Name] = checked[i]
			continue
		}
		name := canonical(a.Variable.Name)
		s.system[name] = checked[i]
		if name == "time_zone" {
			s.zone, _ = zoneOf(checked[i].Value.Text) // check has seen it succeed
		}
	}
	return warnings, nil
}

func check(a Assignment, warn func(string)) (*plan.Expr, error) {
	if a.Variable.Scope == ast.User {
		if a.Value == nil {
			return nil, sqlerr.New(sqlerr.Syntax, "user variable @%s has no DEFAULT", a.Variable.Name)
		}
		return a.Value, nil
	}
	_, d, err := find(a.Variable.Name)
	switch {
	case err != nil:
		return nil, err
	case a.Variable.Scope == ast.Global:
		return nil, sqlerr.Unsupported("SET GLOBAL")
	case d.accept == nil:
		return nil, sqlerr.New(sqlerr.ReadOnlyVariable, "Variable '%s' is a read only variable", a.Variable.Name)
	case a.Value == nil:
		return d.initial, nil
	}
	value, err := d.accept(d, a.Value, warn)
	if err != nil {
		return nil, sqlerr.New(sqlerr.WrongVariableSet, "Variable '%s' can't be set to the value of '%s': %v",
			a.Variable.Name, spell(a.Value), err)
	}
	return value, nil
}

func spell(e *plan.Expr) string {
	if e.Value.Null {
		return "NULL"
	}
	return convert.Format(e.Type, e.Value)
}

// List returns the system variables' names and values, as SHOW VARIABLES spells them.
func (s *Set) List(scope ast.VariableScope) [][2]string {
	names := slices.AppendSeq(slices.Collect(maps.Keys(definitions())), maps.Keys(aliases))
	slices.Sort(names)
	list := make([][2]string, len(names))
	for i, name := range names {
		value, _ := s.Get(&ast.Variable{Scope: scope, Name: name})
		list[i][0] = name
		switch {
		case value.Value.Null:
		case definitions()[canonical(name)].isSwitch():
			list[i][1] = [...]string{"OFF", "ON"}[value.Value.Int.Int64()]
		default:
			list[i][1] = spell(value)
		}
	}
	return list
}

// number returns a variable that has a definition and is an integer.
func (s *Set) number(name string) int64 {
	value, ok := s.system[name]
	if !ok {
		value = definitions()[name].initial
	}
	if !value.Value.Int.IsInt64() {
		return math.MaxInt64
	}
	return value.Value.Int.Int64()
}

func (s *Set) duration(name string, unit time.Duration) time.Duration {
	return time.Duration(min(s.number(name), int64(math.MaxInt64/2/unit))) * unit
}

// Autocommit reports whether the client expects each statement to commit.
func (s *Set) Autocommit() bool { return s.number("autocommit") != 0 }

// ReadOnly reports whether writes must be refused.
func (s *Set) ReadOnly() bool { return s.number("transaction_read_only") != 0 }

// SafeUpdates reports whether UPDATE and DELETE need a WHERE or a LIMIT.
func (s *Set) SafeUpdates() bool { return s.number("sql_safe_updates") != 0 }

// SelectLimit returns the most rows of a SELECT that has no LIMIT, if there is such a bound.
func (s *Set) SelectLimit() (rows int64, ok bool) {
	rows = s.number("sql_select_limit")
	return rows, rows < math.MaxInt64
}

// SelectTimeout returns how long a SELECT may run, or 0 for no bound.
func (s *Set) SelectTimeout() time.Duration {
	return s.duration("max_execution_time", time.Millisecond)
}

// QueryTimeout is a second such bound, under Doris's name.
func (s *Set) QueryTimeout() time.Duration { return s.duration("query_timeout", time.Second) }

// InsertTimeout returns how long a statement that writes rows may run, or 0 for no bound.
func (s *Set) InsertTimeout() time.Duration { return s.duration("insert_timeout", time.Second) }

// IdleTimeout returns how long the client may take to send its next command.
func (s *Set) IdleTimeout() time.Duration { return s.duration("wait_timeout", time.Second) }

// WriteTimeout returns how long the client may leave a result unread.
func (s *Set) WriteTimeout() time.Duration { return s.duration("net_write_timeout", time.Second) }

// Zone returns the session's time zone.
func (s *Set) Zone() *time.Location { return s.zone }

func find(name string) (string, *definition, error) {
	if d, ok := definitions()[canonical(name)]; ok {
		return canonical(name), d, nil
	}
	return "", nil, sqlerr.New(sqlerr.UnknownVariable, "Unknown system variable '%s'", name)
}

func canonical(name string) string {
	if to, ok := aliases[name]; ok {
		return to
	}
	return strings.ToLower(name)
}
