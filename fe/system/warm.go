package system

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/sql/bind"
	"github.com/cistern-db/cistern/sql/types"
)

// JobID is the answer to a statement that has made a job.
func JobID(id uint64) *bind.Table { return listing(integers("JobId"), []row{{number(int64(id))}}) }

// WarmUpJobs is SHOW WARM UP JOB. progress is that of the active jobs.
func (c Catalog) WarmUpJobs(progress map[uint64]catalog.Progress) *bind.Table {
	instant, long := types.DateTimeOf(0), types.Of(types.String)
	columns := slices.Concat(integers("JobId"), texts("SrcComputeGroup", "DstComputeGroup", "Status", "Type", "SyncMode"),
		[]types.Column{column("CreateTime", instant), column("StartTime", instant)}, integers("FinishBatch", "AllBatch"),
		[]types.Column{column("FinishTime", instant), column("ErrMsg", long), column("Tables", long)})
	at := func(t time.Time) types.Value {
		if t.IsZero() {
			return null
		}
		return moment(t, c.Zone)
	}
	var rows []row
	for _, j := range c.State.Jobs() {
		if j.WarmUp == nil || !c.Rights.SeesWarmUp(j) {
			continue
		}
		p := j.Progress
		if j.Active() {
			p = progress[j.ID]
		}
		rows = append(rows, row{
			number(int64(j.ID)), text(j.WarmUp.From), text(j.Group), text(warmStatus(j, p)), either(j.WarmUp.From == "", "TABLE", "CLUSTER"),
			text(syncMode(j.WarmUp)), at(j.Created), at(j.Started), number(p.Done), number(p.All), at(j.Ended), text(p.Error), text(c.warmTables(j.WarmUp)),
		})
	}
	return listing(columns, rows)
}

func warmStatus(j *catalog.Job, p catalog.Progress) string {
	switch {
	case j.Status == catalog.JobFailed: // Doris has no other name for it
		return "CANCELLED"
	case j.Status == catalog.JobRunning && p.Waiting:
		return "WAITING"
	}
	return strings.ToUpper(string(j.Status))
}

func syncMode(w *catalog.WarmUp) string {
	switch {
	case w.OnCommit:
		return "EVENT_DRIVEN (LOAD)"
	case w.Every > 0:
		return fmt.Sprintf("PERIODIC (%ds)", w.Every/time.Second)
	}
	return "ONCE"
}

func (c Catalog) warmTables(w *catalog.WarmUp) string {
	var items []string
	for _, t := range w.Tables {
		item := "*"
		if c.Rights.SeesTable(t.Name.Database, t.Name.Name) {
			item = strings.TrimSuffix(t.Name.String()+"."+t.Partition, ".")
		}
		items = append(items, item)
	}
	if len(w.Include)+len(w.Exclude) > 0 && !c.Rights.IsAdmin() { // a pattern may spell out any table's name
		return "*"
	}
	for _, pattern := range w.Include {
		items = append(items, "INCLUDE "+pattern)
	}
	for _, pattern := range w.Exclude {
		items = append(items, "EXCLUDE "+pattern)
	}
	return strings.Join(items, ", ")
}
