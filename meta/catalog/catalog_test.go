package catalog

import (
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/RoaringBitmap/roaring/v2"

	"github.com/cistern-db/cistern/sql/types"
)

func apply(s *State, c Change) (*State, error) {
	commit, err := NewCommit(int64(s.Seq)+1, c)
	if err != nil {
		return nil, err
	}
	return s.Next(time.Now().UTC().Round(0)).Apply(commit)
}

func must(t *testing.T, s *State, changes ...Change) *State {
	t.Helper()
	for _, c := range changes {
		var err error
		if s, err = apply(s, c); err != nil {
			t.Fatal(err)
		}
	}
	return s
}

func createDB(name string) Change { return Change{CreateDatabase: &CreateDatabase{Name: name}} }

func createTable(db, name string) Change {
	return Change{CreateTable: &CreateTable{Database: db, Name: name}}
}

func write(w *Write, loads ...Load) Change {
	return Change{Writes: &Writes{Tables: []*Write{w}, Loads: loads}}
}

func adding(table uint64, segment string) *Write {
	return &Write{Table: table, Added: 2, Bytes: 10, Delta: &Delta{Add: []Segment{{Name: segment, Rows: 2, Size: 10}}}}
}

func load(table uint64, label, segment string) Change {
	return write(adding(table, segment), Load{ID: 6, Label: label})
}

func names(t *testing.T, table *Table) string {
	t.Helper()
	segments, err := table.Contents(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	var all []string
	for _, s := range segments {
		all = append(all, s.Name)
	}
	return strings.Join(all, " ")
}

func TestConflicts(t *testing.T) {
	account := Change{CreateAccount: &CreateAccount{Account: NewAccount("u", "p")}}
	s := must(t, new(State), createDB("d"), createTable("d", "t"), account)
	for _, c := range []struct {
		change Change
		want   error
	}{
		{createDB("d"), ErrDatabaseExists},
		{createDB("D"), nil},
		{createTable("d", "t"), ErrTableExists},
		{createTable("d", "T"), nil},
		{createTable("e", "t"), ErrNoDatabase},
		{Change{DropDatabase: &DropDatabase{Name: "e"}}, ErrNoDatabase},
		{Change{DropTables: &DropTables{Names: []Name{{"d", "t"}, {"e", "t"}}}}, ErrNoTable},
		{Change{DropTables: &DropTables{Names: []Name{{"d", "u"}}}}, ErrNoTable},
		{load(99, "", "a"), ErrNoTable},
		{account, ErrAccountExists},
	} {
		if _, err := apply(s, c.change); !errors.Is(err, c.want) {
			t.Errorf("%+v: got %v, want %v", c.change, err, c.want)
		}
	}
}

func TestMalformedChanges(t *testing.T) {
	comment := createTable("d", "t")
	comment.CreateTable.Schema.Columns = []types.Column{{Name: "c", Comment: "caf\xe9"}}
	for i, c := range []Change{
		{},
		{CreateDatabase: &CreateDatabase{Name: "d"}, DropDatabase: &DropDatabase{Name: "d"}},
		{CreateDatabase: &CreateDatabase{Name: "d"}, Writes: &Writes{Loads: []Load{{Label: "l"}}}},
		createDB("\xff"),
		load(1, "\xff", "a"),
		comment,
	} {
		if _, err := NewCommit(1, c); err == nil {
			t.Errorf("change %d was accepted", i)
		}
	}
}

func TestLabelsBelongToADatabaseID(t *testing.T) {
	s := must(t, new(State), createDB("d"), createTable("d", "t"), createTable("d", "u"), createDB("e"), createTable("e", "t"))
	id := func(db, table string) uint64 { return s.Database(db).Table(table).ID }
	first := id("d", "t")
	s = must(t, s, load(first, "l", "a"), load(id("e", "t"), "l", "b"), Change{DropTables: &DropTables{Names: []Name{{"d", "t"}}}})
	var used *LabelUsedError
	if _, err := apply(s, load(id("d", "u"), "l", "c")); !errors.As(err, &used) || *used != (LabelUsedError{Label: "l", TxnID: 6}) {
		t.Fatalf("got %v", err)
	}
	second := id("d", "u")
	s = must(t, s, Change{DropDatabase: &DropDatabase{Name: "d"}}, createDB("d"), createTable("d", "t"))
	if s.TableByID(first) != nil || s.TableByID(second) != nil {
		t.Error("a dropped table is still there, or its id was reused")
	}
	s = must(t, s, load(id("d", "t"), "l", "d"), load(id("d", "t"), "", "e"), load(id("d", "t"), "", "f"))
	if got := s.Database("d").Table("t"); got.Version != 4 || got.Rows != 6 || got.Bytes != 30 {
		t.Errorf("got %+v", got)
	}
}

// Writers fork states to check commits, so versions form a tree.
func TestEveryVersionKeepsItsOwnContents(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 2))
	base := must(t, new(State), createDB("d"), createTable("d", "t"))
	id := base.Database("d").Table("t").ID
	states, want := []*State{base}, [][]string{nil}
	verify := func(i int) {
		t.Helper()
		if got := names(t, states[i].TableByID(id)); got != strings.Join(want[i], " ") {
			t.Fatalf("version %d has %q, want %q", i, got, want[i])
		}
		label := fmt.Sprint(rng.IntN(len(states)))
		if used := states[i].Database("d").RecentLabel(label).State != LoadUnknown; used != slices.Contains(want[i], label) {
			t.Fatalf("version %d: label %s used is %v", i, label, used)
		}
	}
	for i := range 1000 {
		from, name := len(states)-1-rng.IntN(min(len(states), 3)), fmt.Sprint(i)
		states = append(states, must(t, states[from], load(id, name, name)))
		want = append(want, append(slices.Clone(want[from]), name))
		if rng.IntN(3) == 0 {
			verify(len(states) - 1 - rng.IntN(min(len(states), 8)))
		}
	}
	for i := range states {
		verify(i)
	}
}

func TestFailedFetchIsTriedAgain(t *testing.T) {
	s := must(t, new(State), createDB("d"), createTable("d", "t"))
	id := s.Database("d").Table("t").ID
	s = must(t, s, load(id, "", "a"), write(&Write{Table: id, Stored: &Object{Name: "b"}}), load(id, "", "c"))
	failure := errors.New("no store")
	for _, want := range []error{failure, nil} {
		_, err := s.TableByID(id).Contents(t.Context(), func(_ context.Context, o Object) (*Delta, error) {
			return &Delta{Add: []Segment{{Name: o.Name}}}, want
		})
		if !errors.Is(err, want) {
			t.Fatalf("got %v, want %v", err, want)
		}
	}
	if got := names(t, s.TableByID(id)); got != "a b c" {
		t.Errorf("got %q", got)
	}
}

func TestCostOfACommitHardlyGrows(t *testing.T) {
	cost := func(size int) uint64 {
		s := must(t, new(State), createDB("d"), createTable("d", "t"))
		id := s.Database("d").Table("t").ID
		for i := range size {
			s = must(t, s, createTable("d", fmt.Sprint(i)), load(id, fmt.Sprint(i), "s"))
		}
		names(t, s.TableByID(id))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		for i := range 1000 {
			s = must(t, s, load(id, fmt.Sprint("x", i), "s"))
			if _, err := s.TableByID(id).Contents(t.Context(), nil); err != nil {
				t.Fatal(err)
			}
		}
		runtime.ReadMemStats(&after)
		return (after.TotalAlloc - before.TotalAlloc) / 1000
	}
	if small, large := cost(1000), cost(10_000); large > 2*small {
		t.Errorf("a commit allocates %d bytes, and %d in a catalog ten times the size", small, large)
	}
}

func TestTimeNeverDecreases(t *testing.T) {
	now := time.Now()
	if s := new(State).Next(now).Next(now.Add(-time.Hour)); !s.Time.Equal(now) || s.Seq != 2 {
		t.Errorf("got record %d at %v", s.Seq, s.Time)
	}
}

func sameRows(a, b *Delta) bool {
	return fmt.Sprint(a.Drop, a.Moves, a.Delete) == fmt.Sprint(b.Drop, b.Moves, b.Delete)
}

func TestDeltaKeepsEveryValue(t *testing.T) {
	values := []types.Value{
		{}, types.NullValue(), types.IntValue(-1), types.IntValue(math.MinInt64), types.IntValue(math.MaxInt64),
		{Int: types.Pow10(38)}, {Int: types.Pow10(38).Neg()}, {Int: types.Int128{Hi: 1}}, {Int: types.Int128{Hi: -1}},
		{Int: types.Int128{Lo: 1 << 63}}, {Float: -0.1}, {Float: math.MaxFloat64}, {Text: "caf\xc3"}, {Text: "\x00"},
	}
	full := Segment{Name: "full", Size: 1 << 40, Rows: 7, FooterSize: 99, IndexSize: 5, Partition: "p", Tombstones: true, Stats: map[int32]types.Stats{}}
	want := &Delta{
		Drop: []string{"gone"}, Add: []Segment{{Name: "bare"}, full},
		Moves:  []Move{{From: []Source{{Name: "a", Rows: 3}, {Name: "b", Rows: 9, Skipped: roaring.BitmapOf(1, 8)}}, To: []Segment{{Name: "ab", Rows: 10}}}},
		Delete: Rows{"bare": roaring.BitmapOf(0, 1<<20)},
	}
	for i, v := range values {
		full.Stats[int32(i+1)] = types.Stats{Min: v, Max: values[len(values)-1-i], Rows: int64(i), Nulls: 3}
	}
	data := want.Encode()
	if got, err := DecodeDelta(data); err != nil || !reflect.DeepEqual(got.Add, want.Add) || !sameRows(got, want) {
		t.Fatalf("got %+v, %v", got, err)
	}
	for n := range data {
		if _, err := DecodeDelta(data[:n]); err == nil {
			t.Fatalf("the first %d bytes were accepted", n)
		}
	}
	data[0] = 9
	if _, err := DecodeDelta(data); err == nil || !strings.Contains(err.Error(), "format 9") {
		t.Errorf("got %v", err)
	}
}

func TestAccount(t *testing.T) {
	a := NewAccount("u", "mypass")
	// The example of PASSWORD('mypass') in MySQL's manual.
	if got := hex.EncodeToString(a.NativeHash); got != "6c8989366eaf75bb670ad8ea7a7fc1176a95cef4" {
		t.Errorf("native hash is %s", got)
	}
	if !a.Check("mypass") || a.Check("Mypass") || a.Check("") || (*Account)(nil).Check("") {
		t.Error("Check is wrong")
	}
}
