package parse

import "strings"

// reserved words are names only in backticks or after a point. They are those
// that the grammar could not otherwise tell from a name or an alias.
var reserved = setOf(`ALL AND AS ASC BETWEEN BINARY BY CASE CHECK COLLATE CONSTRAINT CREATE CROSS
	CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER DEFAULT DELETE DESC DISTINCT DISTINCTROW DIV DROP
	DUAL ELSE EXCEPT EXISTS FALSE FOR FORCE FOREIGN FROM FULLTEXT GROUP HAVING IF IGNORE IN INDEX INNER
	INSERT INTERSECT INTERVAL INTO IS JOIN KEY LATERAL LEFT LIKE LIMIT LOCALTIME LOCALTIMESTAMP LOCK MOD
	NATURAL NOT NULL ON OR ORDER OUTER OVER PARTITION PRIMARY QUALIFY REGEXP RIGHT RLIKE SELECT SET
	STRAIGHT_JOIN TABLE TABLESAMPLE THEN TRUE UNION UNIQUE UPDATE USE USING UTC_DATE UTC_TIMESTAMP VALUES WHEN
	WHERE WINDOW WITH XOR`)

// Reserved words that are also functions: with parentheses, and without.
var (
	reservedCalls = setOf("IF INSERT LEFT MOD RIGHT")
	bareCalls     = setOf("CURRENT_DATE CURRENT_TIME CURRENT_TIMESTAMP CURRENT_USER LOCALTIME LOCALTIMESTAMP UTC_DATE UTC_TIME UTC_TIMESTAMP")
)

func setOf(words string) map[string]bool {
	set := map[string]bool{}
	for w := range strings.FieldsSeq(words) {
		set[w] = true
	}
	return set
}

// unbuilt names the constructs that Cistern lacks, by the token that starts
// them at one place in the grammar.
type unbuilt map[string]string

// constructs makes an unbuilt of a comma-separated list, keyed by first word.
func constructs(list string) unbuilt {
	u := unbuilt{}
	for name := range strings.SplitSeq(list, ",") {
		name = strings.TrimSpace(name)
		first, _, _ := strings.Cut(name, " ")
		u[first] = name
	}
	return u
}

var (
	unbuiltStatements = constructs(`ANALYZE, BACKUP, CALL, CANCEL, CHECK TABLE, CHECKSUM TABLE,
		DO, EXPORT, FLUSH, HELP, LOCK TABLES,
		MERGE, OPTIMIZE, PAUSE, PURGE, RECOVER, REFRESH, RELEASE SAVEPOINT, REPAIR, RESET,
		RESTORE, RESUME, RESYNC, RETRY, SAVEPOINT, STOP, SWITCH, SYNC, TABLE as a statement,
		UNLOCK TABLES, VALUES as a statement, VERIFY, XA`)
	unbuiltObjects = constructs(`BINARY STREAMS, CATALOG, CLUSTER, COMPUTE GROUP, EVENT, EXTERNAL TABLE, FUNCTION,
		JOB, MATERIALIZED VIEW, PROCEDURE, REPOSITORY, RESOURCE, ROUTINE LOAD,
		SUBSCRIPTION, TEMPORARY TABLE, TRIGGER, UNIQUE INDEX, WORKLOAD GROUP`)
	unbuiltListings = constructs(`ALTER TABLE, BINARY LOGS, BINLOG EVENTS, CATALOGS, COUNT, DATA, ENGINE,
		EVENTS, EXPORT, FAILED EVENTS, FUNCTIONS, JOBS,
		LOAD, MASTER STATUS, OPEN TABLES, PLUGINS,
		PROFILES, REPLICA STATUS, ROUTINE LOAD, SLAVE STATUS, SUBSCRIPTIONS, TABLETS, TRANSACTION,
		VIEWS`)
	unbuiltSettings = constructs("PERSIST, PERSIST_ONLY, ROLE, DEFAULT ROLE")

	unbuiltSelectOptions = constructs("SQL_CALC_FOUND_ROWS")
	unbuiltAfterTable    = constructs(`LATERAL VIEW, TABLESAMPLE, USE INDEX, FORCE INDEX, IGNORE INDEX`)
	unbuiltAfterQuery    = constructs(`LOCK IN SHARE MODE, FETCH FIRST`)
	unbuiltOperands      = unbuilt{
		"[":       "An ARRAY literal",
		"DEFAULT": "DEFAULT in an expression", "VALUES": "VALUES outside ON DUPLICATE KEY UPDATE",
	}
	unbuiltOperators = constructs(`:=, [ ], MATCH_ANY, MATCH_ALL, MATCH_PHRASE`)

	unbuiltTableElements = constructs("UNIQUE as a secondary constraint, FULLTEXT INDEX, SPATIAL INDEX, FOREIGN KEY, CHECK")
	unbuiltColumnOptions = constructs(`UNIQUE as a secondary constraint, REFERENCES, CHECK, CONSTRAINT on a column, INVISIBLE,
		BITMAP_UNION aggregation, HLL_UNION aggregation, QUANTILE_UNION aggregation, GENERIC aggregation`)
	unbuiltTableOptions = constructs(`PRIMARY KEY after the columns, CLUSTER BY, ORDER BY in CREATE TABLE, ROLLUP`)
	unbuiltTypes        = setOf(`AGG_STATE ARRAY BITMAP GEOMETRY HLL IPV4 IPV6 MAP QUANTILE_STATE SERIAL STRUCT VARIANT ZEROFILL`)
)
