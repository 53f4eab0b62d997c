package catalog

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cistern-db/cistern/sql/types"
)

// twin is Contents, done the slow and obvious way.
type twin []struct {
	name    string
	deleted map[uint32]bool
}

func (c twin) find(name string) int {
	for i := range c {
		if c[i].name == name {
			return i
		}
	}
	return -1
}

func (c twin) insert(at int, segments []Segment) twin {
	for i, s := range segments {
		c = slices.Insert(c, at+i, twin{{s.Name, map[uint32]bool{}}}...)
	}
	return c
}

func (c twin) remove(name string) twin { return slices.Delete(c, c.find(name), c.find(name)+1) }

func (c twin) with(d *Delta) twin {
	for _, name := range d.Drop {
		c = c.remove(name)
	}
	for _, m := range d.Moves {
		c = c.insert(c.find(m.From[0].Name), m.To)
		for _, from := range m.From {
			c = c.remove(from.Name)
		}
	}
	c = c.insert(len(c), d.Add)
	for name, rows := range d.Delete {
		for _, row := range rows.ToArray() {
			c[c.find(name)].deleted[row] = true
		}
	}
	return c
}

func (c twin) String() (s string) {
	for _, f := range c {
		s += fmt.Sprint(f.name, slices.Sorted(maps.Keys(f.deleted)))
	}
	return s
}

func describe(c Contents) (s string) {
	for _, f := range c {
		var rows []uint32
		if f.Deleted != nil {
			rows = f.Deleted.ToArray()
		}
		s += fmt.Sprint(f.Name, rows)
	}
	return s
}

func randomDelta(rng *rand.Rand, c twin) *Delta {
	d := &Delta{Delete: Rows{}}
	var after []string
	segment := func(name string) Segment {
		after = append(after, name)
		return Segment{Name: name, Rows: 20}
	}
	var move Move
	for _, f := range c {
		switch rng.IntN(12) {
		case 0:
			d.Drop = append(d.Drop, f.name)
		case 1: // as a flashback does
			d.Drop, d.Add = append(d.Drop, f.name), append(d.Add, segment(f.name))
		case 2:
			move.From = append(move.From, Source{Name: f.name})
		default:
			after = append(after, f.name)
		}
	}
	if move.From != nil {
		for range rng.IntN(3) {
			move.To = append(move.To, segment(fmt.Sprint(rng.Uint32())))
		}
		d.Moves = []Move{move}
	}
	for range rng.IntN(4) {
		d.Add = append(d.Add, segment(fmt.Sprint(rng.Uint32())))
	}
	for _, name := range after {
		if rng.IntN(2) == 0 {
			d.Delete[name] = roaring.BitmapOf(rng.Uint32N(20), rng.Uint32N(20))
		}
	}
	return d
}

func TestContentsMatchTheirTwin(t *testing.T) {
	rng := rand.New(rand.NewPCG(3, 4))
	var c Contents
	var want twin
	for range 300 {
		var deltas []*Delta
		var encoded []string
		before := want.String()
		for range 1 + rng.IntN(4) {
			d := randomDelta(rng, want)
			deltas, encoded, want = append(deltas, d), append(encoded, string(d.Encode())), want.with(d)
		}
		next := c.With(deltas...)
		if describe(next) != want.String() || describe(Contents{}.With(next.Delta())) != want.String() {
			t.Fatalf("got %s, want %s", describe(next), want)
		}
		if describe(c) != before || !slices.EqualFunc(deltas, encoded, func(d *Delta, was string) bool { return string(d.Encode()) == was }) {
			t.Fatal("With changed its arguments")
		}
		c = next
	}
}

func oneTable(t *testing.T) (*State, uint64) {
	s := must(t, new(State), createDB("d"), createTable("d", "t"))
	return s, s.Database("d").Table("t").ID
}

func TestStaleWrites(t *testing.T) {
	s, id := oneTable(t)
	s = must(t, s, write(&Write{Table: id, Base: 1}), load(id, "", "a")) // version 2 is an edit, and 3 an append
	for _, c := range []struct {
		w    Write
		want error
	}{
		{Write{}, nil},
		{Write{Schema: 1}, ErrStale},
		{Write{Base: 1}, ErrStale},
		{Write{Base: 2}, nil},
		{Write{Base: 2, Whole: true}, ErrStale},
		{Write{Base: 3, Whole: true}, nil},
		{Write{Base: 3, Restores: 2}, nil},
	} {
		c.w.Table = id
		if _, err := apply(s, write(&c.w)); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v, want %v", c.w, err, c.want)
		}
	}
	s = must(t, s, Change{Forget: &Forget{Table: id}})
	if _, err := apply(s, write(&Write{Table: id, Base: 3, Restores: 2})); !errors.Is(err, ErrExpired) {
		t.Errorf("a flashback to a version that is gone got %v", err)
	}
}

func prepare(id int64, table uint64, label string) Change {
	return Change{Prepare: &Prepared{ID: id, Table: table, Label: label, Rows: adding(table, label)}}
}

func TestPreparedLoads(t *testing.T) {
	s, table := oneTable(t)
	finish := func(id int64, label string) Change {
		return write(adding(table, label), Load{ID: id, Label: label, Prepared: true})
	}
	abort := func(id int64) Change { return Change{AbortPrepared: &AbortPrepared{ID: id, Reason: "why"}} }
	refused := func(c Change, want error) {
		t.Helper()
		if _, err := apply(s, c); !errors.Is(err, want) && !reflect.DeepEqual(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
	has := func(label string, want LoadStatus) {
		t.Helper()
		if db := s.Database("d"); db.RecentLabel(label) != want || db.RecentLoad(want.ID) != want {
			t.Errorf("%s is %+v and %+v, want %+v", label, db.RecentLabel(label), db.RecentLoad(want.ID), want)
		}
	}
	s = must(t, s, prepare(1, table, "a"), prepare(2, table, "b"), prepare(3, table, "c"))
	refused(load(table, "a", "x"), &LabelUsedError{Label: "a", TxnID: 1, Prepared: true})
	refused(prepare(9, table, "a"), &LabelUsedError{Label: "a", TxnID: 1, Prepared: true})
	stale := prepare(9, table, "z")
	stale.Prepare.Rows.Schema = 1
	refused(stale, ErrStale)
	if got := s.TableByID(table); got.Version != 1 || got.Rows != 0 || len(s.AllPrepared()) != 3 {
		t.Errorf("got %+v", got)
	}

	s = must(t, s, finish(1, "a"), abort(2))
	has("a", LoadStatus{State: LoadVisible, ID: 1})
	has("b", LoadStatus{State: LoadAborted, ID: 2, Reason: "why"})
	for _, c := range []Change{finish(1, "a"), abort(1), finish(2, "b"), abort(2), finish(9, "z")} {
		refused(c, ErrNotPrepared)
	}
	s = must(t, s, prepare(4, table, "b"))
	has("b", LoadStatus{State: LoadPrepared, ID: 4})

	// The label stays in its database when the table leaves.
	s = must(t, s, createDB("e"), Change{RenameTables: &RenameTables{[][2]Name{{{"d", "t"}, {"e", "t"}}}}}, finish(4, "b"))
	has("b", LoadStatus{State: LoadVisible, ID: 4})
	s = must(t, s, Change{DropDatabase: &DropDatabase{Name: "e"}})
	has("c", LoadStatus{State: LoadAborted, ID: 3, Reason: "the table was dropped"})
	if s.AllPrepared() != nil {
		t.Error("a dropped table has a prepared load")
	}
}

func TestLabelsMustBeCheckedWhereAndSinceTheyMoved(t *testing.T) {
	s, table := oneTable(t)
	db := s.Database("d").ID
	s = must(t, s, load(table, "old", "a"), load(table, "new", "b"), Change{Fold: &Fold{Labels: &Labels{Through: 3}}})
	if d := s.Database("d"); d.RecentLabel("old").State != LoadUnknown || d.RecentLabel("new").State == LoadUnknown {
		t.Error("the wrong labels left memory")
	}
	for checked, want := range map[Checked]error{{}: ErrLabelsMoved, {2, db}: ErrLabelsMoved, {3, db + 1}: ErrLabelsMoved, {3, db}: nil} {
		for _, c := range []Change{load(table, "l", "c"), prepare(1, table, "l")} {
			if _, err := s.Apply(&Commit{Checked: checked, Change: c}); !errors.Is(err, want) {
				t.Errorf("%v: got %v, want %v", checked, err, want)
			}
		}
	}
}

func TestImageCoversEveryField(t *testing.T) {
	// A field that JSON passes over must be added to image, to the state below, and then here.
	for typ, want := range map[reflect.Type]string{
		reflect.TypeFor[State]():    "[Seq Time Format lastID databaseIDs databases tables accounts roles accountEdits groups failedZones jobs lastJob prepared dropped labels folds]",
		reflect.TypeFor[Database](): "[tables labels loads]",
		reflect.TypeFor[Table]():    "[edited history stats]",
		reflect.TypeFor[history]():  "[root last memo chapters forgotten]",
		reflect.TypeFor[link]():     "[previous step contents stored]",
		reflect.TypeFor[Dropped]():  "[Table]",
		reflect.TypeFor[Step]():     "[]", reflect.TypeFor[Edit](): "[]", reflect.TypeFor[Prepared](): "[]",
		reflect.TypeFor[Account](): "[]", reflect.TypeFor[View](): "[]", reflect.TypeFor[types.Schema](): "[]",
	} {
		var got []string
		for f := range typ.Fields() {
			if !f.IsExported() || f.Tag.Get("json") == "-" || typ == reflect.TypeFor[State]() {
				got = append(got, f.Name)
			}
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%v has the fields %v, and a checkpoint knows of %s", typ, got, want)
		}
	}

	s, table := oneTable(t)
	edit := adding(table, "b")
	edit.Base, edit.Stats = 2, Stats{1: {Min: types.IntValue(1), Max: types.IntValue(2), Sketch: []uint8{1, 0}}}
	chapter := Chapter{Name: "c", First: Mark{1, 2, time.Unix(5, 0).UTC()}, Last: 2, Full: true}
	s = must(t, s, load(table, "l", "a"), write(edit), prepare(7, table, "p"), createTable("d", "u"),
		Change{DropTables: &DropTables{Names: []Name{{"d", "u"}}}},
		Change{CreateAccount: &CreateAccount{Account: NewAccount("u", "p")}},
		Change{EditAccounts: &EditAccounts{Revision: 1, PutRoles: []Role{{Name: "r", Grants: Grants{{On: Target{Database: "d"}, Privileges: MaySelect}}}}}},
		Change{CreateView: &CreateView{Name: Name{"d", "v"}, View: View{Text: "SELECT 1"}}},
		Change{Forget: &Forget{Table: table}}, Change{RaiseFormat: &RaiseFormat{To: 2}},
		Change{Fold: &Fold{
			Tables: []Folded{{Table: table, Oldest: 1, Version: 2, Chapters: []Chapter{chapter}, Contents: &Object{Name: "o"}}},
			Labels: &Labels{Through: 1, Runs: []Run{{Count: 1, Parts: []RunPart{{Name: "r", First: []byte{0xff}}}}}},
		}})
	data, err := s.Encode()
	if err != nil {
		t.Fatal(err)
	}
	back, err := DecodeState(data)
	if err != nil {
		t.Fatal(err)
	}
	if got, want := flatten(back), flatten(s); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v\nwant %+v", got, want)
	}
}

// flatten lists all that s holds, with no trees or chains.
func flatten(s *State) []any {
	all := []any{s.Seq, s.Time, s.lastID, s.folds, s.labels, s.accounts.values(), s.prepared.values(), s.databaseIDs.values()}
	for _, db := range s.Databases() {
		all = append(all, db.ID, db.Name, db.Properties, maps.Collect(db.labels.all), maps.Collect(db.loads.all), len(db.Tables()))
	}
	for _, d := range s.AllDropped() {
		all = append(all, d.Database, d.At, d.Seq, d.Retention)
	}
	for _, t := range s.AllTables() {
		bare := *t
		bare.history = history{chapters: t.history.chapters, forgotten: t.history.forgotten}
		all = append(all, bare, t.history.root.step, t.history.root.stored, t.RecentSteps(0))
	}
	return all
}
