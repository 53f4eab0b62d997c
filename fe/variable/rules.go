package variable

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	gms "github.com/dolthub/go-mysql-server/sql"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

const (
	repeatableRead = "REPEATABLE-READ"
	modesInForce   = "ONLY_FULL_GROUP_BY,STRICT_TRANS_TABLES,STRICT_ALL_TABLES,NO_ZERO_IN_DATE,NO_ZERO_DATE,NO_ENGINE_SUBSTITUTION"
	// keepZero is the one mode that a session may choose.
	keepZero = "NO_AUTO_VALUE_ON_ZERO"
	// idleModes change nothing for the statements that Cistern has.
	idleModes = "NO_AUTO_CREATE_USER,NO_DIR_IN_CREATE,NO_UNSIGNED_SUBTRACTION"
)

var utf8Sets = []string{"utf8mb4", "utf8mb3", "utf8"}

var (
	errNotCount = errors.New("it must be a whole number, not negative")
	errNotUTF8  = errors.New("all text is UTF-8, so use utf8mb4")
)

func unchanged(d *definition, value *plan.Expr, warn func(string)) (*plan.Expr, error) {
	if converted, err := anyValue(d, value, warn); err == nil {
		value = converted // such as ON to 1
	}
	if !strings.EqualFold(spell(value), spell(d.initial)) {
		return nil, fmt.Errorf("only '%s' is supported", spell(d.initial))
	}
	return d.initial, nil
}

func notNegative(d *definition, value *plan.Expr, warn func(string)) (*plan.Expr, error) {
	if !isWhole(value) || value.Value.Int.Less(types.Wide(0)) {
		return nil, errNotCount
	}
	return anyValue(d, value, warn)
}

// selectLimit goes up to 2^64-1, which is past the registry's range.
func selectLimit(d *definition, value *plan.Expr, _ func(string)) (*plan.Expr, error) {
	if !isWhole(value) || !value.Value.Int.Within(types.Wide(0), d.initial.Value.Int) {
		return nil, errNotCount
	}
	return plan.Const(d.initial.Type, value.Value), nil
}

func characterSet(d *definition, value *plan.Expr, _ func(string)) (*plan.Expr, error) {
	if !slices.Contains(utf8Sets, strings.ToLower(value.Value.Text)) {
		return nil, errNotUTF8
	}
	return d.initial, nil
}

// CheckHandshake refuses a client whose handshake names a collation of another
// encoding. latin1 passes, as command-line clients name it whenever no locale is set.
func CheckHandshake(collation uint8) error {
	set := gms.CollationID(collation).CharacterSet().Name()
	if slices.Contains(utf8Sets, set) || slices.Contains([]string{"", "ascii", "binary", "latin1"}, set) {
		return nil
	}
	return sqlerr.New(sqlerr.NotSupported, "Character set '%s' is not supported: %v", set, errNotUTF8)
}

// resultCharacterSet also takes the two ways to ask for no conversion.
func resultCharacterSet(d *definition, value *plan.Expr, warn func(string)) (*plan.Expr, error) {
	switch {
	case value.Value.Null:
		return NullText(), nil
	case strings.EqualFold(value.Value.Text, "binary"):
		return Text("binary"), nil
	default:
		return characterSet(d, value, warn)
	}
}

// collation takes any of UTF-8's, because drivers name one on connecting.
func collation(d *definition, value *plan.Expr, warn func(string)) (*plan.Expr, error) {
	name := strings.ToLower(value.Value.Text)
	set, _, _ := strings.Cut(name, "_")
	if _, err := gms.ParseCollation("", name, false); err != nil || !slices.Contains(utf8Sets, set) {
		return nil, errors.New("literals are UTF-8 and compare by bytes, so use " + Collation)
	}
	if name != Collation {
		warn("the collation stays " + Collation + ", in which case, accents and trailing spaces count")
	}
	return d.initial, nil
}

// sqlMode lets a client leave out a strict mode, which stays in force: that
// can turn a result into an error, but never into another result.
func sqlMode(d *definition, value *plan.Expr, warn func(string)) (*plan.Expr, error) {
	if value.Value.Null || value.Type.Class() != types.Text {
		return nil, errors.New("it must be a list of modes")
	}
	asked := strings.FieldsFunc(strings.ToUpper(value.Value.Text), func(r rune) bool { return r == ',' || r == ' ' })
	known := strings.Split(modesInForce+","+idleModes+","+keepZero, ",")
	for _, mode := range asked {
		if !slices.Contains(known, mode) {
			return nil, fmt.Errorf("mode %s is not supported", mode)
		}
	}
	if slices.ContainsFunc(strings.Split(modesInForce, ","), func(mode string) bool { return !slices.Contains(asked, mode) }) {
		warn("sql_mode stays " + modesInForce)
	}
	if slices.Contains(asked, keepZero) {
		return Text(keepZero + "," + modesInForce), nil
	}
	return d.initial, nil
}

func noTracking(d *definition, value *plan.Expr, warn func(string)) (*plan.Expr, error) {
	if value.Value.Text != "" {
		warn("changes of variables are not tracked")
	}
	return d.initial, nil
}

// isolation takes the weaker levels, which snapshot isolation satisfies.
// Whoever asks for SERIALIZABLE means it.
func isolation(d *definition, value *plan.Expr, warn func(string)) (*plan.Expr, error) {
	const reason = "every transaction has snapshot isolation, so the level stays " + repeatableRead
	value, err := anyValue(d, value, warn)
	switch {
	case err != nil:
	case value.Value.Text == "SERIALIZABLE":
		err = errors.New(reason)
	case value.Value.Text != repeatableRead:
		warn(reason)
	}
	return d.initial, err
}

func timeZone(_ *definition, value *plan.Expr, _ func(string)) (*plan.Expr, error) {
	_, err := zoneOf(value.Value.Text)
	return Text(value.Value.Text), err
}

func zoneOf(name string) (*time.Location, error) {
	if name == "" {
		return nil, errors.New("a time zone needs a name")
	}
	return convert.Zone(name)
}
