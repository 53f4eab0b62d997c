package function

import (
	"time"

	"github.com/cistern-db/cistern/sql/convert"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
)

// The binder gives the first two the session's zone as a last argument.
var zoneFunctions = map[string]function{
	"unix_timestamp": {params: []param{temporal, text}, result: unixType, kernel: unixTimestamp},
	"from_unixtime":  {params: []param{exact, text}, result: timeOfScale, kernel: fromUnixTime},
	"convert_tz":     {params: []param{temporal, text, text}, result: timeOfScale, kernel: convertZone},
}

func exact(t types.Type) types.Type {
	return keepIf(t.IsInteger() || t.Kind == types.Decimal, t, types.DecimalOf(types.MaxPrecision, types.MaxTimeScale))
}

func unixType(params []types.Type, _ []*plan.Expr) (types.Type, error) {
	scale := int(params[0].Scale)
	return keepIf(scale == 0, bigIntType, types.DecimalOf(12+scale, scale)), nil
}

func timeOfScale(params []types.Type, _ []*plan.Expr) (types.Type, error) {
	return types.DateTimeOf(min(int(params[0].Scale), types.MaxTimeScale)), nil
}

func (c *Call) zone(arg, row int) *time.Location {
	name := c.Args[arg].Text(row)
	if last := c.lastZones[arg]; last != nil && last.String() == string(name) || c.err != nil {
		return last
	}
	zone, err := convert.Zone(string(name))
	if err != nil {
		c.fail(sqlerr.New(sqlerr.WrongArguments, "%s: %v", c.what, err))
	}
	c.lastZones[arg] = zone
	return zone
}

// instant returns the microseconds since 1970 in UTC of a wall clock in a zone.
func (m moment) instant(zone *time.Location) int64 {
	if zone == nil {
		return 0 // the call has failed
	}
	year, month, day := m.civil()
	return time.Date(year, time.Month(month), day, 0, 0, int(m.micros/microsPerSecond), int(m.micros%microsPerSecond)*1000, zone).UnixMicro()
}

func wallClock(instant int64, zone *time.Location) types.Int128 {
	if zone == nil {
		return types.Int128{}
	}
	_, offset := time.UnixMicro(instant).In(zone).Zone()
	return types.Wide(instant + int64(offset)*microsPerSecond)
}

// unixTimestamp is 0 before 1970, as in MySQL.
func unixTimestamp(c *Call) error {
	unit := types.Pow10(types.MaxTimeScale - int(c.Type.Scale)).Int64()
	return c.Ints(func(row int) int64 { return max(c.moment(0, row).instant(c.zone(1, row)), 0) / unit })
}

// fromUnixTime is NULL before 1970 and after 9999.
func fromUnixTime(c *Call) error {
	return c.Exact(func(row int) (types.Int128, bool) {
		micros, ok := c.Number(0, row).Rescale(types.MaxTimeScale)
		if !ok || !micros.Within(types.Int128{}, types.Wide(types.MaxDate*types.MicrosPerDay)) {
			c.Rows.Clear(row)
			return types.Int128{}, true
		}
		return wallClock(micros.Int64(), c.zone(1, row)), true
	})
}

func convertZone(c *Call) error {
	return c.Exact(func(row int) (types.Int128, bool) {
		return wallClock(c.moment(0, row).instant(c.zone(1, row)), c.zone(2, row)), true
	})
}
