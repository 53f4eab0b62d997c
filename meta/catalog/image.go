package catalog

import (
	"encoding/json"
	"maps"
	"time"

	"github.com/cistern-db/cistern/meta/release"
)

// image is a State as a checkpoint holds it. Exported fields come along by themselves;
// TestImageCoversEveryField lists the others.
type image struct {
	Seq, LastID, Folds uint64
	Time               time.Time
	Format             int
	Labels             Labels
	Accounts           []*Account
	Roles              []*Role
	AccountEdits       uint64
	Groups             []*Group
	FailedZones        []string
	Jobs               []*Job
	LastJob            uint64
	Prepared           []*Prepared
	Databases          []databaseImage
	Tables             []tableImage
}

type databaseImage struct {
	Database *Database
	Labels   map[string]noted `json:",omitempty"`
	Loads    map[int64]noted  `json:",omitempty"`
}

type tableImage struct {
	Table                     *Table
	Dropped                   *Dropped `json:",omitempty"`
	Edited, Forgotten, Folded uint64
	Stats                     Stats     `json:",omitempty"`
	Chapters                  []Chapter `json:",omitempty"`
	Contents                  *Object   `json:",omitempty"`
	Steps                     []Step    `json:",omitempty"`
}

// Encode returns all of s. Whoever stores it adds a version and a checksum.
func (s *State) Encode() ([]byte, error) {
	im := image{
		Seq: s.Seq, LastID: s.lastID, Folds: s.folds, Time: s.Time, Format: s.Format, Labels: s.labels,
		Roles: s.roles.values(), AccountEdits: s.accountEdits,
		Accounts: s.accounts.values(), Groups: s.groups.values(), FailedZones: s.FailedZones(), Prepared: s.prepared.values(),
		Jobs: s.jobs.values(), LastJob: s.lastJob,
	}
	for _, db := range s.databases.all {
		im.Databases = append(im.Databases, databaseImage{db, maps.Collect(db.labels.all), maps.Collect(db.loads.all)})
	}
	for _, t := range s.AllTables() {
		folded, contents := t.Folded()
		im.Tables = append(im.Tables, tableImage{
			Table: t, Dropped: s.dropped.get(t.ID), Edited: t.edited, Forgotten: t.history.forgotten, Folded: folded,
			Stats: t.stats, Chapters: t.history.chapters, Contents: contents, Steps: PackSteps(t.RecentSteps(0)),
		})
	}
	return json.Marshal(im)
}

// DecodeState is the inverse of Encode.
func DecodeState(data []byte) (*State, error) {
	var im image
	if err := release.Decode(data, &im); err != nil {
		return nil, err
	}
	s := &State{Seq: im.Seq, Time: im.Time, Format: im.Format, lastID: im.LastID, folds: im.Folds, labels: im.Labels}
	for _, a := range im.Accounts {
		s.accounts = s.accounts.with(a.Name, a)
	}
	s.accountEdits = im.AccountEdits
	for _, r := range im.Roles {
		s.roles = s.roles.with(r.Name, r)
	}
	for _, g := range im.Groups {
		s.groups = s.groups.with(g.Name, g)
	}
	s.lastJob = im.LastJob
	for _, j := range im.Jobs {
		s.jobs = s.jobs.with(j.ID, j)
	}
	for _, zone := range im.FailedZones {
		s.failedZones = s.failedZones.with(zone, zone)
	}
	for _, p := range im.Prepared {
		s.prepared = s.prepared.with(p.ID, p)
	}
	for _, d := range im.Databases {
		db := d.Database
		db.labels, db.loads = treeOf(d.Labels), treeOf(d.Loads)
		s.databases, s.databaseIDs = s.databases.with(db.ID, db), s.databaseIDs.with(db.Name, db.ID)
	}
	for _, ti := range im.Tables {
		t := ti.table()
		if ti.Dropped == nil {
			s.put(t)
			continue
		}
		ti.Dropped.Table = t
		s.dropped = s.dropped.with(t.ID, ti.Dropped)
	}
	return s, nil
}

func (ti *tableImage) table() *Table {
	t := ti.Table
	t.edited, t.stats = ti.Edited, Stats(nil).With(ti.Stats)
	t.history = rooted(&link{step: Step{Edit: Edit{Version: ti.Folded}}, stored: ti.Contents})
	t.history.chapters, t.history.forgotten = ti.Chapters, ti.Forgotten
	for _, step := range UnpackSteps(ti.Steps) {
		t.history = t.history.with(*step)
	}
	return t
}
