package variable

import (
	"context"
	"errors"
	"math"
	"runtime"
	"sync"
	"time"

	gms "github.com/dolthub/go-mysql-server/sql"
	gmstypes "github.com/dolthub/go-mysql-server/sql/types"
	_ "github.com/dolthub/go-mysql-server/sql/variables" // fills gms.SystemVariables

	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/types"
)

// definition is a system variable. go-mysql-server's registry gives its type,
// range and, unless stated here, its default. The registry is only ever read.
type definition struct {
	initial *plan.Expr
	accept  rule // nil: read-only
	kind    gms.Type
}

// rule returns the value that a variable takes when it is set, or why it cannot be.
type rule func(d *definition, value *plan.Expr, warn func(string)) (*plan.Expr, error)

var aliases = map[string]string{"tx_isolation": "transaction_isolation", "tx_read_only": "transaction_read_only"}

var definitions = sync.OnceValue(func() map[string]*definition {
	all := map[string]*definition{
		// Honoured.
		"autocommit":              {accept: anyValue},
		"cte_max_recursion_depth": {accept: notNegative},
		"insert_timeout":          seconds(14400),
		"query_timeout":           seconds(900),
		"max_execution_time":      {accept: notNegative},
		"net_write_timeout":       {accept: anyValue},
		"sql_safe_updates":        {accept: anyValue},
		"sql_select_limit":        {initial: unlimited(), accept: selectLimit},
		"time_zone":               {initial: Text("UTC"), accept: timeZone},
		"transaction_read_only":   {accept: anyValue},
		"wait_timeout":            {accept: anyValue},

		// Accepted where the value describes what Cistern does anyway.
		"auto_increment_increment":       {accept: unchanged},
		"auto_increment_offset":          {accept: unchanged},
		"character_set_client":           {initial: Text(Charset), accept: characterSet},
		"character_set_connection":       {initial: Text(Charset), accept: characterSet},
		"character_set_database":         {initial: Text(Charset), accept: characterSet},
		"character_set_results":          {initial: Text(Charset), accept: resultCharacterSet},
		"character_set_server":           {initial: Text(Charset), accept: characterSet},
		"collation_connection":           {initial: Text(Collation), accept: collation},
		"collation_database":             {initial: Text(Collation), accept: collation},
		"collation_server":               {initial: Text(Collation), accept: collation},
		"default_storage_engine":         {initial: Text(Engine), accept: unchanged},
		"div_precision_increment":        {accept: unchanged},
		"lc_messages":                    {initial: Text("en_US"), accept: unchanged},
		"lc_time_names":                  {initial: Text("en_US"), accept: unchanged},
		"session_track_schema":           {accept: unchanged},
		"session_track_system_variables": {initial: Text(""), accept: noTracking},
		"sql_auto_is_null":               {accept: unchanged},
		"sql_mode":                       {initial: Text(modesInForce), accept: sqlMode},
		"sql_quote_show_create":          {accept: unchanged},
		"transaction_isolation":          {initial: Text(repeatableRead), accept: isolation},

		// Drivers and dump files set these. They govern nothing that Cistern has.
		"foreign_key_checks":              {accept: anyValue},
		"group_concat_max_len":            {accept: anyValue},
		"information_schema_stats_expiry": {initial: Int(0), accept: anyValue},
		"interactive_timeout":             {accept: anyValue},
		"lock_wait_timeout":               {accept: anyValue},
		"max_join_size":                   {initial: unlimited(), accept: selectLimit},
		"net_read_timeout":                {accept: anyValue},
		"sql_big_selects":                 {accept: anyValue},
		"sql_log_bin":                     {accept: anyValue},
		"sql_notes":                       {accept: anyValue},
		"sql_warnings":                    {accept: anyValue},
		"unique_checks":                   {accept: anyValue},

		// Facts.
		"character_set_system":    {initial: Text(Charset)},
		"connect_timeout":         {initial: Int(int64(LoginTimeout / time.Second))},
		"init_connect":            {initial: Text("")},
		"license":                 {initial: Text("")},
		"local_infile":            {initial: Int(1)},
		"log_bin":                 {initial: Int(0)},
		"lower_case_table_names":  {initial: Int(0)},
		"max_allowed_packet":      {initial: Int(MaxPacket)},
		"max_prepared_stmt_count": {initial: Int(MaxPrepared)},
		"net_buffer_length":       {},
		"performance_schema":      {initial: Int(0)},
		"protocol_version":        {initial: Int(10)},
		"query_cache_size":        {initial: Int(0)},
		"query_cache_type":        {initial: Text("OFF")},
		"read_only":               {initial: Int(0)},
		"super_read_only":         {initial: Int(0)},
		"system_time_zone":        {initial: Text("UTC")},
		"version":                 {}, // each Set has its own
		"version_comment":         {initial: Text("Cistern")},
		"version_compile_machine": {initial: Text(runtime.GOARCH)},
		"version_compile_os":      {initial: Text(runtime.GOOS)},
	}
	for name, d := range all {
		if d.kind != nil {
			continue
		}
		registered, initial, _ := gms.SystemVariables.GetGlobal(name)
		d.kind = registered.GetType()
		if d.initial == nil {
			d.initial = fromRegistry(initial)
		}
	}
	return all
})

// seconds defines one of Doris's timeouts, which the registry lacks.
func seconds(initial int64) *definition {
	return &definition{initial: Int(initial), accept: notNegative, kind: gmstypes.Int64}
}

func unlimited() *plan.Expr {
	return plan.Const(types.DecimalOf(20, 0), types.Value{Int: types.Int128{Lo: math.MaxUint64}})
}

func (d *definition) isSwitch() bool {
	_, ok := d.kind.(gmstypes.SystemBoolType)
	return ok
}

func fromRegistry(value any) *plan.Expr {
	if text, ok := value.(string); ok {
		return Text(text)
	}
	n, _, _ := gmstypes.Int64.Convert(context.Background(), value) // the rest are integers of several widths
	return Int(n.(int64))
}

// anyValue accepts what MySQL does.
func anyValue(d *definition, value *plan.Expr, _ func(string)) (*plan.Expr, error) {
	var given any
	switch {
	case value.Value.Null:
		return nil, errors.New("it cannot be NULL")
	case isWhole(value) && value.Value.Int.IsInt64():
		given = value.Value.Int.Int64()
	default:
		given = spell(value)
	}
	converted, _, err := d.kind.Convert(context.Background(), given)
	if err != nil {
		return nil, errors.New("that is not one of its values")
	}
	return fromRegistry(converted), nil
}

func isWhole(e *plan.Expr) bool {
	return !e.Value.Null && (e.Type.IsInteger() || e.Type.Kind == types.Decimal && e.Type.Scale == 0)
}
