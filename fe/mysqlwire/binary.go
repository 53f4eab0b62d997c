package mysqlwire

import (
	"encoding/binary"
	"math"

	"github.com/go-mysql-org/go-mysql/mysql"

	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
)

const (
	// nullOffset is the bit of the first column in a binary row's map of NULLs.
	nullOffset = 2
	dateBytes  = 4
)

// appendBinaryRow encodes a row of a prepared statement's result, by the types that fields has announced.
func appendBinaryRow(packet []byte, fields []*mysql.Field, columns []*vector.Vector, row int) []byte {
	packet = append(packet, mysql.OK_HEADER)
	nulls := len(packet)
	packet = append(packet, make([]byte, (len(columns)+nullOffset+7)/8)...)
	le := binary.LittleEndian
	for i, v := range columns {
		if v.IsNull(row) {
			packet[nulls+(i+nullOffset)/8] |= 1 << ((i + nullOffset) % 8)
			continue
		}
		switch fields[i].Type {
		case mysql.MYSQL_TYPE_TINY:
			packet = append(packet, byte(v.Wide(row).Lo))
		case mysql.MYSQL_TYPE_SHORT, mysql.MYSQL_TYPE_YEAR:
			packet = le.AppendUint16(packet, uint16(v.Wide(row).Lo))
		case mysql.MYSQL_TYPE_INT24, mysql.MYSQL_TYPE_LONG:
			packet = le.AppendUint32(packet, uint32(v.Wide(row).Lo))
		case mysql.MYSQL_TYPE_LONGLONG:
			packet = le.AppendUint64(packet, v.Wide(row).Lo)
		case mysql.MYSQL_TYPE_FLOAT:
			packet = le.AppendUint32(packet, math.Float32bits(float32(v.Float(row))))
		case mysql.MYSQL_TYPE_DOUBLE:
			packet = le.AppendUint64(packet, math.Float64bits(v.Float(row)))
		case mysql.MYSQL_TYPE_DATE:
			packet = appendDate(append(packet, dateBytes), v.Wide(row).Int64())
		case mysql.MYSQL_TYPE_TIME:
			packet = appendTime(packet, v.Wide(row).Int64())
		case mysql.MYSQL_TYPE_DATETIME, mysql.MYSQL_TYPE_TIMESTAMP:
			packet = appendDateTime(packet, v.Wide(row).Int64())
		default:
			packet = appendCell(packet, v, row)
		}
	}
	return packet
}

func appendDate(packet []byte, days int64) []byte {
	year, month, day := types.CivilOf(days)
	return append(binary.LittleEndian.AppendUint16(packet, uint16(year)), byte(month), byte(day))
}

// appendDateTime leaves out a fraction of zero, as MySQL does.
func appendDateTime(packet []byte, moment int64) []byte {
	days, micros := types.SplitDateTime(moment)
	return appendClock(appendDate(append(packet, 0), days), len(packet), micros)
}

func appendTime(packet []byte, micros int64) []byte {
	at, negative := len(packet), byte(uint64(micros)>>63)
	micros = max(micros, -micros)
	packet = binary.LittleEndian.AppendUint32(append(packet, 0, negative), uint32(micros/types.MicrosPerDay))
	return appendClock(packet, at, micros%types.MicrosPerDay)
}

// appendClock ends a value with its time of day, and stores its length at its start.
func appendClock(packet []byte, at int, micros int64) []byte {
	seconds := micros / 1e6
	packet = append(packet, byte(seconds/3600), byte(seconds/60%60), byte(seconds%60))
	if micros%1e6 != 0 {
		packet = binary.LittleEndian.AppendUint32(packet, uint32(micros%1e6))
	}
	packet[at] = byte(len(packet) - at - 1)
	return packet
}
