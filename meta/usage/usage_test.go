package usage_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	clientv3 "go.etcd.io/etcd/client/v3"
	"golang.org/x/sync/errgroup"

	"github.com/cistern-db/cistern/meta/etcd"
	"github.com/cistern-db/cistern/meta/usage"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestLedger(t *testing.T) {
	conn, err := etcd.Embed(t.TempDir())
	check(t, err)
	defer conn.Close()
	ctx, ledger, now := t.Context(), usage.Ledger{Conn: conn}, time.Now().UTC().Truncate(time.Hour)
	times := func(n int64) usage.Amounts {
		d := time.Duration(n)
		return usage.Amounts{Node: d * time.Second, CPU: 2 * d, SharedCPU: d, BytesRead: 3 * n, BytesWritten: 4 * n, Requests: 5 * n}
	}
	want := func(when string, rows ...usage.Row) {
		t.Helper()
		got, err := ledger.Rows(ctx)
		if check(t, err); !reflect.DeepEqual(got, rows) {
			t.Errorf("%s: got %v, want %v", when, got, rows)
		}
	}
	keys := func() int64 {
		resp, err := conn.Get(ctx, etcd.Prefix, clientv3.WithPrefix(), clientv3.WithCountOnly())
		check(t, err)
		return resp.Count
	}

	var nodes errgroup.Group
	for node := range 4 {
		nodes.Go(func() error {
			for _, n := range []int64{1, 2, 2, 7, 10, 10} { // some are sent again
				if err := ledger.Report(ctx, fmt.Sprint(node), usage.Row{Group: "a", Hour: now, Amounts: times(n)}); err != nil {
					return err
				}
			}
			return nil
		})
	}
	check(t, nodes.Wait())
	earlier, other := usage.Row{Group: "a", Hour: now.Add(-time.Hour), Amounts: times(1)}, usage.Row{Group: "b", Hour: now, Amounts: times(3)}
	check(t, ledger.Report(ctx, "0", earlier))
	check(t, ledger.Report(ctx, "9", other))
	// Its receipt may have gone, so it could count twice.
	check(t, ledger.Report(ctx, "0", usage.Row{Group: "a", Hour: now.Add(-48 * time.Hour), Amounts: times(1)}))
	sum := usage.Row{Group: "a", Hour: now, Amounts: times(40)}
	want("at first", earlier, sum, other)

	check(t, ledger.Expire(ctx, now.Add(72*time.Hour)))
	if want("after three days", earlier, sum, other); keys() != 3 {
		t.Errorf("three hours take %d keys", keys())
	}
	check(t, ledger.Expire(ctx, now.Add(usage.Retention)))
	want("when one has expired", sum, other)
	check(t, ledger.Expire(ctx, now.Add(usage.Retention+time.Hour)))
	if want("when all have"); keys() != 0 {
		t.Errorf("%d keys are left", keys())
	}
}
