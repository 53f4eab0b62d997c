package system

import (
	"slices"
	"strings"

	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/define"
	"github.com/cistern-db/cistern/sql/types"
)

type extent struct{ rows, bytes int64 }

// extents returns the size of each partition of a table that has some.
func (c Catalog) extents(e entry) (map[string]extent, error) {
	contents, err := c.Contents(e.Table)
	all := map[string]extent{}
	for _, f := range contents {
		x := all[f.Partition]
		if x.bytes += f.Size; !f.Tombstones {
			x.rows += f.Live()
		}
		all[f.Partition] = x
	}
	return all, err
}

// addPartitions adds the rows of one table to information_schema.PARTITIONS. Sizes that cannot be read are NULL.
func (c Catalog) addPartitions(t *bind.Table, e entry) {
	r, scheme := c.tableCells(e), e.Schema.Partitioning
	if scheme == nil { // it is its own one partition, which has no name
		r.addTo(t)
		return
	}
	r["PARTITION_METHOD"], r["PARTITION_EXPRESSION"] = either(scheme.List, "LIST", "RANGE"), text(define.SpellPartitionKey(&e.Schema))
	r["TABLE_ROWS"], r["DATA_LENGTH"], r["AVG_ROW_LENGTH"] = null, null, null
	extents, err := c.extents(e)
	for i, p := range scheme.Partitions {
		r["PARTITION_NAME"], r["PARTITION_ORDINAL_POSITION"] = text(p.Name), number(i+1)
		r["PARTITION_DESCRIPTION"] = text(define.SpellLimit(&e.Schema, p))
		if x := extents[p.Name]; err == nil {
			r["TABLE_ROWS"], r["DATA_LENGTH"], r["AVG_ROW_LENGTH"] = number(x.rows), number(x.bytes), number(x.bytes/max(x.rows, 1))
		}
		r.addTo(t)
	}
}

// Partitions is SHOW PARTITIONS. As in Doris, a table with none is one, which has its name.
func (c Catalog) Partitions(database, table string) (*bind.Table, error) {
	e, err := c.find(database, table)
	if err != nil {
		return nil, err
	}
	partitions, extents, key := []types.Partition{{Name: e.Name}}, map[string]extent{e.Name: {e.Rows, e.Bytes}}, ""
	if scheme := e.Schema.Partitioning; scheme != nil {
		partitions, key = scheme.Partitions, strings.Join(e.Schema.Names(scheme.Columns), ", ")
		if extents, err = c.extents(e); err != nil {
			return nil, err
		}
	}
	spread := either(e.Schema.HashColumns == nil, "RANDOM", strings.Join(e.Schema.HashColumns, ", "))
	rows := make([]row, len(partitions))
	for i, p := range partitions {
		values, x := "", extents[p.Name]
		if key != "" {
			values = define.SpellValues(&e.Schema, p)
		}
		rows[i] = row{
			number(i + 1), text(p.Name), number(int64(e.Version)), moment(e.Updated, c.Zone), text("NORMAL"), text(key), text(values),
			spread, number(e.Schema.Buckets), number(x.bytes), number(x.rows),
		}
	}
	return listing(slices.Concat(
		integers("PartitionId"), texts("PartitionName"), integers("VisibleVersion"),
		[]types.Column{column("VisibleVersionTime", types.DateTimeOf(0))}, texts("State", "PartitionKey"),
		[]types.Column{column("Range", types.Of(types.String))}, texts("DistributionKey"), integers("Buckets", "DataSize", "RowCount"),
	), rows), nil
}
