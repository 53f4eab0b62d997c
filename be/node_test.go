package be

import (
	"context"
	"errors"
	"io"
	"strings"
	"sync/atomic"
	"testing"
	"testing/iotest"
	"time"

	"github.com/cistern-db/cistern/be/api"
	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/sqlerr"
	"github.com/cistern-db/cistern/sql/types"
	"github.com/cistern-db/cistern/sql/vector"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

// fixture is a node with room for one big load, and the table d.t (s STRING).
type fixture struct {
	*Node
	t     *testing.T
	store *storetest.Faulty
	table uint64
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	conn := must(etcd.Embed(t.TempDir()))
	conn.Timeout = 3 * time.Second // a commit in doubt waits for three of these
	t.Cleanup(func() { conn.Close() })
	f := &fixture{t: t, store: storetest.NewFaulty(storetest.NewMemory())}
	f.Node = must(Open(t.Context(), Config{
		Etcd: conn, Bucket: f.store, Group: "g", CacheDir: t.TempDir(), CacheBytes: 64 << 20, MemoryBytes: 256 << 20,
	}))
	t.Cleanup(f.Close)
	schema := types.Schema{Columns: []types.Column{{ID: 1, Name: "s", Type: types.Of(types.String)}}}
	f.change(catalog.Change{CreateDatabase: &catalog.CreateDatabase{Name: "d"}})
	f.change(catalog.Change{CreateTable: &catalog.CreateTable{Database: "d", Name: "t", Schema: schema}})
	f.table = must(f.warehouse.Snapshot(t.Context())).Database("d").Table("t").ID
	return f
}

func (f *fixture) seq() uint64 { return f.warehouse.Latest().Seq }

func (f *fixture) change(c catalog.Change) {
	if err := f.warehouse.Commit(f.t.Context(), c); err != nil {
		f.t.Error(err)
	}
}

func (f *fixture) load(label string, body io.Reader) (api.LoadResult, error) {
	return f.Load(f.t.Context(), &api.LoadRequest{Table: f.table, Label: label}, body)
}

var column = []plan.Column{{ID: 1, Name: "s", Type: types.Of(types.String)}}

func (f *fixture) scan(emit func(*vector.Batch) error) error {
	return f.Query(f.t.Context(), &api.QueryRequest{Seq: f.seq(), Plan: &plan.Scan{Table: f.table, Columns: column, Fields: []int32{1}}}, emit)
}

func (f *fixture) wantRows(want int) {
	f.t.Helper()
	rows := 0
	if err := f.scan(func(b *vector.Batch) error { rows += b.Len; return nil }); err != nil || rows != want {
		f.t.Errorf("the table has %d rows, want %d; %v", rows, want, err)
	}
}

func (f *fixture) wantSegments(want int) {
	f.t.Helper()
	segments := 0
	for object, err := range f.store.List(f.t.Context(), "") {
		if strings.HasSuffix(must(object, err).Name, ".parquet") {
			segments++
		}
	}
	if segments != want {
		f.t.Errorf("the store has %d segments, want %d", segments, want)
	}
}

// onUpload runs do once, while the next segment is on its way to the store.
func (f *fixture) onUpload(fault storetest.Fault, do func()) {
	var done atomic.Bool
	f.store.SetRule(func(op store.Op, name string) storetest.Fault {
		if op != store.OpPut || !strings.HasSuffix(name, ".parquet") || done.Swap(true) {
			return storetest.Pass
		}
		do()
		return fault
	})
}

func lines(n int) io.Reader { return strings.NewReader(strings.Repeat("a line of text\n", n)) }

func TestInsertsAndLoadsShareLabels(t *testing.T) {
	f := newFixture(t)
	row := &plan.Values{Columns: column, Rows: [][]*plan.Expr{{plan.Const(column[0].Type, types.Value{Text: "x"})}}}
	inserted := must(f.Write(t.Context(), &api.WriteRequest{Seq: f.seq(), Table: f.table, Write: plan.Write{Rows: row}, Label: "insert"}))
	empty := must(f.load("empty", lines(0)))
	for label, first := range map[string]api.LoadResult{"insert": inserted, "empty": empty} {
		if again := must(f.load(label, lines(5))); first.Duplicate || !again.Duplicate || again.TxnID != first.TxnID {
			t.Errorf("%s: first %+v, then %+v", label, first, again)
		}
	}
	if inserted.Loaded != 1 {
		t.Errorf("the insert reports %+v", inserted)
	}
	f.wantRows(1)
}

func TestCutBodyLoadsNothing(t *testing.T) {
	f := newFixture(t)
	for _, cause := range []error{io.ErrUnexpectedEOF, io.ErrClosedPipe} {
		result, err := f.load("a", io.MultiReader(lines(10), iotest.ErrReader(cause)))
		if !errors.Is(err, cause) || errors.Is(err, api.ErrOutcomeUnknown) || result.Loaded != 0 {
			t.Errorf("got %+v, %v", result, err)
		}
	}
	must(f.load("a", lines(3)))
	f.wantRows(3)
}

func TestFailedUploadIsDeleted(t *testing.T) {
	f := newFixture(t)
	f.onUpload(storetest.FailAfter, func() {})
	if _, err := f.load("", lines(3)); !errors.Is(err, storetest.ErrInjected) {
		t.Errorf("got %v", err)
	}
	f.wantSegments(0)
}

func TestLoserOfALabelIsDeleted(t *testing.T) {
	f := newFixture(t)
	winner := make(chan api.LoadResult, 1)
	f.onUpload(storetest.Pass, func() { winner <- must(f.load("a", lines(1))) })
	if loser := must(f.load("a", lines(3))); !loser.Duplicate || loser.TxnID != (<-winner).TxnID || loser.Loaded != 0 {
		t.Errorf("the loser got %+v", loser)
	}
	f.wantSegments(1)
	f.wantRows(1)
}

func TestTableDroppedDuringALoad(t *testing.T) {
	f := newFixture(t)
	f.onUpload(storetest.Pass, func() {
		f.change(catalog.Change{DropTables: &catalog.DropTables{Names: []catalog.Name{{Database: "d", Name: "t"}}}})
	})
	for range 2 {
		if _, err := f.load("", lines(3)); sqlerr.CodeOf(err) != sqlerr.UnknownTable {
			t.Errorf("got %v", err)
		}
	}
	f.wantSegments(0)
}

func TestUnknownOutcomeDeletesNothing(t *testing.T) {
	f := newFixture(t)
	f.onUpload(storetest.Pass, func() { f.config.Etcd.Close() })
	if _, err := f.load("", lines(3)); !errors.Is(err, api.ErrOutcomeUnknown) {
		t.Errorf("got %v", err)
	}
	f.wantSegments(1)
}

type readFunc func([]byte) (int, error)

func (f readFunc) Read(p []byte) (int, error) { return f(p) }

func TestPanicFailsOneRequest(t *testing.T) {
	f := newFixture(t)
	if _, err := f.load("a", readFunc(func([]byte) (int, error) { panic("a bug") })); err == nil || !strings.Contains(err.Error(), "a bug") {
		t.Errorf("a load gave %v", err)
	}
	must(f.load("a", lines(3)))
	if err := f.scan(func(*vector.Batch) error { panic("a bug") }); err == nil || !strings.Contains(err.Error(), "a bug") {
		t.Errorf("a query gave %v", err)
	}
	f.wantRows(3)
}

func TestBigLoadsTakeTurns(t *testing.T) {
	f := newFixture(t)
	const big = smallLoad / 10
	stalled, resume, ended := make(chan struct{}), make(chan struct{}), make(chan error)
	go func() {
		_, err := f.load("", io.MultiReader(lines(big), readFunc(func([]byte) (int, error) {
			close(stalled)
			<-resume
			return 0, io.EOF
		})))
		ended <- err
	}()
	<-stalled

	must(f.load("", lines(1)))
	ctx, cancel := context.WithTimeout(t.Context(), time.Second)
	defer cancel()
	if _, err := f.Load(ctx, &api.LoadRequest{Table: f.table}, lines(big)); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("a second big load did not wait: %v", err)
	}
	close(resume)
	if err := <-ended; err != nil {
		t.Error(err)
	}
	must(f.load("", lines(big)))
	f.wantRows(2*big + 1)
}
