package define

import (
	"maps"
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/partition"
	"github.com/cistern-db/cistern/sql/sqlerr"
)

// tuningProperties steer parts of Doris that Cistern does not have, and change no result.
var tuningProperties = strings.Fields(`bloom_filter_columns colocate_with compaction_policy compression
	disable_auto_compaction enable_single_replica_compaction enable_unique_key_merge_on_write
	enable_unique_key_skip_bitmap_column group_commit_data_bytes group_commit_interval_ms in_memory
	inverted_index_storage_format is_being_synced light_schema_change min_load_replica_num
	replication_allocation replication_num storage_format storage_medium store_row_column`)

// unbuiltProperties start the names of properties whose meaning Cistern lacks.
var unbuiltProperties = strings.Fields(`binlog.`)

const (
	historyRetention = "history_retention_seconds"
	maxRetention     = 100 * 365 * 24 * 3600
)

// DatabaseProperties checks the properties that a database is given.
func DatabaseProperties(properties map[string]string) error {
	if _, err := secondsOf(properties, historyRetention); err != nil {
		return err
	}
	return checkKnown(properties, "database", func(key string) bool { return key == historyRetention })
}

func (d *definer) checkProperties() {
	d.fail(checkKnown(d.Properties, "table", func(key string) bool {
		return key == sequenceColumn || key == sequenceType || key == cachePinned || key == cacheTTL || partition.IsProperty(key)
	}))
	_, err := CachingOf(d.Properties)
	d.fail(err)
	d.fail(partition.CheckProperties(d.Schema))
}

func checkKnown(properties map[string]string, owner string, hasMeaning func(key string) bool) error {
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		switch {
		case slices.Contains(tuningProperties, key) || hasMeaning(key):
			if err := CheckComment("The value of "+key, properties[key]); err != nil {
				return err
			}
		case slices.ContainsFunc(unbuiltProperties, func(prefix string) bool { return strings.HasPrefix(key, prefix) }):
			return sqlerr.New(sqlerr.NotSupported, "The property '%.64s' is not supported", key)
		default:
			return sqlerr.New(sqlerr.WrongArguments, "Unknown property '%.64s' of a %s", key, owner)
		}
	}
	return nil
}
