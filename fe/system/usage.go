package system

import (
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/types"
)

const usageName = "COMPUTE_GROUP_USAGE"

func usageEntry() entry {
	seconds := types.DecimalOf(18, 3)
	columns := []types.Column{
		column("COMPUTE_GROUP", textType), column("HOUR", types.DateTimeOf(0)),
		column("NODE_SECONDS", seconds), column("CPU_SECONDS", seconds), column("ESTIMATED_CPU_SECONDS", seconds),
	}
	columns = append(columns, integers("STORE_BYTES", "STORE_BYTES_READ", "STORE_BYTES_WRITTEN", "STORE_REQUESTS")...)
	return entry{informationSchema, &catalog.Table{Name: usageName, Schema: listing(columns, nil).Schema}}
}

func (c Catalog) addUsage(t *bind.Table) error {
	rows, err := c.Usage()
	seconds := func(d time.Duration) types.Value { return types.IntValue(d.Milliseconds()) }
	for _, r := range rows {
		t.Rows = append(t.Rows, row{
			text(r.Group), moment(r.Hour, c.Zone), seconds(r.Node), seconds(r.CPU), seconds(r.SharedCPU),
			number(r.BytesRead + r.BytesWritten), number(r.BytesRead), number(r.BytesWritten), number(r.Requests),
		})
	}
	return err
}
