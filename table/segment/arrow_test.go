package segment

import (
	"bytes"
	"fmt"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/table/internal/sample"
)

func arrowType(t types.Type) string {
	if t.Kind == types.Decimal {
		return fmt.Sprintf("decimal(%d, %d)", t.Precision, t.Scale)
	}
	if name, ok := map[string]string{
		"MEDIUMINT": "int32", "TINYINT UNSIGNED": "int32", "SMALLINT UNSIGNED": "int32", "INT UNSIGNED": "int64", "TIME(6)": "int64",
		"BIGINT UNSIGNED": "decimal(20, 0)", "LARGEINT": "decimal(38, 0)", "BLOB": "binary", "TIMESTAMP(6)": "timestamp[us, tz=UTC]",
		"YEAR": "int32", "BIT(64)": "decimal(20, 0)",
	}[t.String()]; ok {
		return name
	}
	return map[types.Kind]string{
		types.Boolean: "bool", types.TinyInt: "int8", types.SmallInt: "int16", types.Int: "int32", types.BigInt: "int64",
		types.Float: "float32", types.Double: "float64", types.Date: "date32", types.DateTime: "timestamp[us]",
		types.Char: "utf8", types.Varchar: "utf8", types.String: "utf8",
	}[t.Kind]
}

func arrowValue(a arrow.Array, i int) types.Value {
	if a.IsNull(i) {
		return types.NullValue()
	}
	switch a := a.(type) {
	case *array.Boolean:
		return types.BoolValue(a.Value(i))
	case *array.Int8:
		return types.IntValue(int64(a.Value(i)))
	case *array.Int16:
		return types.IntValue(int64(a.Value(i)))
	case *array.Int32:
		return types.IntValue(int64(a.Value(i)))
	case *array.Int64:
		return types.IntValue(a.Value(i))
	case *array.Date32:
		return types.IntValue(int64(a.Value(i)))
	case *array.Timestamp:
		return types.IntValue(int64(a.Value(i)))
	case *array.Decimal128:
		return types.Value{Int: types.Int128{Lo: a.Value(i).LowBits(), Hi: a.Value(i).HighBits()}}
	case *array.Binary:
		return types.Value{Text: a.ValueString(i)}
	case *array.Float32:
		return types.Value{Float: float64(a.Value(i))}
	case *array.Float64:
		return types.Value{Float: a.Value(i)}
	default:
		return types.Value{Text: a.ValueStr(i)}
	}
}

// Arrow's reader shares no code with parquet-go or with ours.
func TestArrowReadsTheSameRows(t *testing.T) {
	columns := sample.Columns()
	for seed := range uint64(40) {
		ours, want := randomFile(1000+seed, columns)
		f := must(footer(ours))
		theirs := must(file.NewParquetReader(bytes.NewReader(ours.Data)))
		if v := theirs.MetaData().KeyValueMetadata().FindValue(versionKey); v == nil || *v != version || theirs.NumRows() != ours.Rows {
			t.Fatalf("seed %d: version %v, %d rows", seed, v, theirs.NumRows())
		}
		reader := must(pqarrow.NewFileReader(theirs, pqarrow.ArrowReadProperties{}, memory.DefaultAllocator))
		for g := range want {
			for i, c := range columns {
				where := fmt.Sprintf("seed %d, group %d, %s, %s", seed, g, c.Name, f.Chunk(g, i).encoding)
				field, id := reader.Manifest.Fields[i].Field, theirs.MetaData().Schema.Column(i).SchemaNode().FieldID()
				if field.Name != c.Name || field.Nullable != c.Nullable || field.Type.String() != arrowType(c.Type) || id != c.ID {
					t.Fatalf("%s: field %d is %v", where, id, field)
				}
				chunked, err := reader.RowGroup(g).Column(i).Read(t.Context())
				if err != nil || chunked.Len() != len(want[g][i]) {
					t.Fatalf("%s: %v", where, err)
				}
				for row, w := range want[g][i] {
					if got := arrowValue(chunked.Chunk(0), row); got != w {
						t.Fatalf("%s: row %d is %+v, want %+v", where, row, got, w)
					}
				}
				stats, exact := must(must(theirs.MetaData().RowGroup(g).ColumnChunk(i)).Statistics()), f.Stats(f.Chunk(g, i), c.Type)
				if stats == nil || stats.NullCount() != exact.Nulls {
					t.Fatalf("%s: statistics %v", where, stats)
				}
				if lo, hi := encodeBounds(c.Type, exact); hi != nil &&
					(!stats.HasMinMax() || !bytes.Equal(stats.EncodeMin(), lo) || !bytes.Equal(stats.EncodeMax(), hi)) {
					t.Fatalf("%s: bounds %q, %q, want %q, %q", where, stats.EncodeMin(), stats.EncodeMax(), lo, hi)
				}
			}
		}
	}
}

// Iceberg wants INT32, INT64, and then the fewest bytes that hold the precision.
func TestDecimalWidths(t *testing.T) {
	for precision, want := range map[int]int{9: 4, 10: 8, 18: 8, 19: 9, 21: 9, 22: 10, 28: 12, 29: 13, 35: 15, 36: 16, 38: 16} {
		if _, got := physical(types.DecimalOf(precision, 0)); got != want {
			t.Errorf("%d digits take %d bytes, want %d", precision, got, want)
		}
	}
}
