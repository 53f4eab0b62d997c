package define

import (
	"strings"

	"github.com/cistern-db/cistern/sql/types"
)

const (
	sequenceColumn = "function_column.sequence_col"
	sequenceType   = "function_column.sequence_type"

	hiddenPrefix = "__DORIS_"
	// HiddenSequence names the column that function_column.sequence_type makes.
	HiddenSequence = hiddenPrefix + "SEQUENCE_COL__"
)

var sequenceTypes = map[string]types.Kind{
	"TINYINT": types.TinyInt, "SMALLINT": types.SmallInt, "INT": types.Int, "INTEGER": types.Int, "BIGINT": types.BigInt, "LARGEINT": types.LargeInt,
	"DATE": types.Date, "DATEV2": types.Date, "DATETIME": types.DateTime, "DATETIMEV2": types.DateTime,
}

func (d *definer) defineSequence() {
	name, named := d.Properties[sequenceColumn]
	spelled, typed := d.Properties[sequenceType]
	switch kind, known := sequenceTypes[strings.ToUpper(spelled)]; {
	case named && typed:
		d.refuse("A table takes %s or %s, but not both", sequenceColumn, sequenceType)
	case named && d.Find(name) < 0:
		d.refuse("%s names '%.400s', which is no column of the table", sequenceColumn, name)
	case named:
		d.Sequence = d.Columns[d.Find(name)].ID
	case typed && !known:
		d.refuse("%s must be an integer type, DATE or DATETIME, not '%.64s'", sequenceType, spelled)
	case typed:
		d.Sequence = d.newID()
		d.Columns = append(d.Columns, types.Column{ID: d.Sequence, Name: HiddenSequence, Type: types.Of(kind), Nullable: true, Hidden: true})
	}
}

func (d *definer) checkSequence() {
	if d.Sequence == 0 {
		return
	}
	switch c := d.Column(d.Sequence); {
	case d.Model != types.Unique:
		d.refuse("Only a UNIQUE KEY table can have a sequence column")
	case d.isKey(c):
		d.refuse("Column '%s' is a key, so it cannot be the sequence column", c.Name)
	case !c.Type.IsInteger() && !c.Type.IsTemporal():
		d.refuse("The sequence column '%s' must be an integer, DATE or DATETIME, not %s", c.Name, c.Type)
	}
}
