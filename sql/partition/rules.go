package partition

import (
	"cmp"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

const (
	dynamic   = "dynamic_partition."
	retention = "partition.retention_count"
)

// dynamicProperties end with those that steer parts of Doris that Cistern does not have.
var dynamicProperties = strings.Fields(`enable time_unit start end prefix create_history_partition history_partition_num
	time_zone start_day_of_week start_day_of_month reserved_history_periods
	buckets hot_partition_num replication_allocation replication_num storage_medium storage_policy`)

var prefixPattern = regexp.MustCompile(`^[A-Za-z][-\w]{0,39}$`)

// IsProperty reports whether a table's property is this package's.
func IsProperty(key string) bool {
	name, ok := strings.CutPrefix(key, dynamic)
	return key == retention || ok && slices.Contains(dynamicProperties, name)
}

// CheckProperties returns why a table cannot have the properties that it has.
func CheckProperties(schema *types.Schema) error {
	_, err := rulesOf(schema)
	return err
}

// rules is what a table's properties say about its partitions.
type rules struct {
	retained int64 // how many past partitions stay; 0 is all

	dynamic bool
	unit    unit
	// In units from the present one: those from first to end are made, and those before start dropped.
	start, first, end int64
	firstDay          int64 // of a week or a month, from 1
	prefix            string
	zone              *time.Location

	properties map[string]string
	err        error
}

func rulesOf(schema *types.Schema) (*rules, error) {
	r := &rules{properties: schema.Properties, zone: time.UTC}
	p := schema.Partitioning
	r.retained = r.number(retention, 1, math.MaxInt32, 0)
	if r.retained > 0 && (p == nil || p.List || !p.Auto) {
		r.refuse("%s is for a table with AUTO PARTITION BY RANGE", retention)
	}
	if slices.ContainsFunc(slices.Collect(maps.Keys(r.properties)), func(key string) bool { return strings.HasPrefix(key, dynamic) }) {
		r.readDynamic(schema)
	}
	return r, r.err
}

func (r *rules) readDynamic(schema *types.Schema) {
	r.dynamic = r.flag(dynamic+"enable", true)
	r.start = r.number(dynamic+"start", math.MinInt32, -1, math.MinInt32)
	r.end = r.number(dynamic+"end", 0, types.MaxPartitions-1, -1)
	history := r.number(dynamic+"history_partition_num", -1, math.MaxInt32, -1)
	if r.flag(dynamic+"create_history_partition", false) {
		if r.first = r.start; history >= 0 {
			r.first = max(r.start, -history)
		}
	}
	name := strings.ToLower(r.properties[dynamic+"time_unit"])
	r.unit, r.prefix = units[name], cmp.Or(r.properties[dynamic+"prefix"], "p")
	r.firstDay = max(1, map[string]int64{
		"week": r.number(dynamic+"start_day_of_week", 1, 7, 1), "month": r.number(dynamic+"start_day_of_month", 1, 28, 1),
	}[name])
	if zone, err := convert.Zone(r.properties[dynamic+"time_zone"]); err != nil {
		r.refuse("%stime_zone: %v", dynamic, err)
	} else if r.dynamic {
		r.zone = zone
	}
	switch p := schema.Partitioning; {
	case !strings.EqualFold(cmp.Or(r.properties[dynamic+"reserved_history_periods"], "NULL"), "NULL"):
		r.err = cmp.Or(r.err, sqlerr.Unsupported("The property "+dynamic+"reserved_history_periods"))
	case !r.dynamic:
	case p == nil || p.List || len(p.Columns) > 1 || !schema.Column(p.Columns[0]).Type.IsTemporal():
		r.refuse("%senable is for a table with PARTITION BY RANGE of one DATE or DATETIME column", dynamic)
	case !slices.Contains([]string{"hour", "day", "week", "month", "year"}, name) || !IsUnit(name, schema.Column(p.Columns[0]).Type):
		r.refuse("%stime_unit must be DAY, WEEK, MONTH, YEAR or, for a DATETIME, HOUR", dynamic)
	case r.end < 0:
		r.refuse("%send is missing: it is how many partitions are made ahead", dynamic)
	case r.end-r.first >= types.MaxPartitions:
		r.refuse("%screate_history_partition needs a start or a history_partition_num that makes at most %d partitions", dynamic, types.MaxPartitions)
	case !prefixPattern.MatchString(r.prefix):
		r.refuse("%sprefix must be up to 40 letters, digits, - and _, and start with a letter", dynamic)
	case r.retained > 0:
		r.refuse("A table takes %s or dynamic partitions, but not both", retention)
	}
}

func (r *rules) refuse(format string, args ...any) {
	r.err = cmp.Or(r.err, sqlerr.New(sqlerr.WrongArguments, format, args...))
}

func (r *rules) number(key string, lo, hi, otherwise int64) int64 {
	text, ok := r.properties[key]
	if !ok {
		return otherwise
	}
	n, err := strconv.ParseInt(text, 10, 64)
	if err != nil || n < lo || n > hi {
		r.refuse("The property %s must be a whole number from %d to %d, not '%.64s'", key, lo, hi, text)
	}
	return n
}

func (r *rules) flag(key string, otherwise bool) bool {
	text, ok := r.properties[key]
	if !ok {
		return otherwise
	}
	on, err := strconv.ParseBool(text)
	if err != nil {
		r.refuse("The property %s must be true or false, not '%.64s'", key, text)
	}
	return on
}
