package exec_test

import (
	"context"
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/cistern-db/cistern/sql/exec/exectest"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/source"
	"github.com/cistern-db/cistern/sql/vector"
)

// dividedRows returns a table of 20,000 rows a morsel, whose scan is divided.
func dividedRows(morsels int) *keyed {
	k := newKeyed(20_000*morsels, func(i int) int64 { return int64(i*7919) % 50_021 })
	k.scan.Divided = true
	return k
}

func (k *keyed) shuffled(input plan.Node, by int) *plan.Exchange {
	return &plan.Exchange{Input: input, Kind: plan.Shuffle, Keys: []*plan.Expr{k.scan.Columns[by].Ref()}}
}

var wideModes = []exectest.Mode{{Name: "one worker", Workers: 1}, {Name: "four workers", Workers: 4, BatchRows: 500}}

// Each node may be only one message ahead, so every sender is held back again and again.
func TestExchangesDeliverEachRowOnce(t *testing.T) {
	k := dividedRows(10)
	for name, root := range map[string]*plan.Exchange{
		"in order": {Input: k.scan, Ordered: true},
		"shuffled": {Input: k.shuffled(k.shuffled(k.scan, 1), 2)},
		"through a broadcast": {
			Input: &plan.Exchange{Input: k.scan, Kind: plan.Broadcast, Ordered: true}, FromFirst: true, Ordered: true,
		},
	} {
		for _, m := range wideModes {
			var ids []int64
			profile, err := m.RunOn(t.Context(), 3, root, k.Share, func(b *vector.Batch) error {
				for row := range b.Len {
					id := b.Columns[2].Int(row)
					if ids = append(ids, id); b.Columns[0].Int(row) != k.keys[id] || id%64 == 0 && string(b.Columns[1].Text(row)) != keyText(k.keys[id]) {
						return errors.New("a row has changed")
					}
				}
				return nil
			})
			if err != nil || root.Ordered && !slices.IsSorted(ids) || len(ids) != len(k.keys) {
				t.Fatalf("%s, %s: %d rows, sorted: %t, %v", name, m.Name, len(ids), slices.IsSorted(ids), err)
			}
			if slices.Sort(ids); len(slices.Compact(ids)) != len(k.keys) {
				t.Errorf("%s, %s: rows came twice", name, m.Name)
			}
			if peak := profile[0].PeakBytes; !root.FromFirst && (peak == 0 || peak > 32<<20 || profile[0].SentBytes == 0) {
				t.Errorf("%s, %s: %+v", name, m.Name, profile[0])
			}
		}
	}
}

func TestALimitStopsAllNodes(t *testing.T) {
	k := dividedRows(45)
	for name, c := range map[string]struct {
		input *plan.Exchange
		most  int64
	}{
		"told beforehand": {&plan.Exchange{Input: k.scan, Ordered: true, Limit: 10}, 3},
		"dropped":         {&plan.Exchange{Input: k.scan, Ordered: true}, 21},
		"past a shuffle":  {&plan.Exchange{Input: k.shuffled(k.scan, 0)}, 21},
	} {
		for _, m := range wideModes {
			k.Opened.Store(0)
			rows := 0
			_, err := m.RunOn(t.Context(), 3, &plan.Limit{Input: c.input, Count: 10}, k.Share, func(b *vector.Batch) error { rows += b.Len; return nil })
			if err != nil || rows != 10 || k.Opened.Load() > c.most {
				t.Errorf("%s, %s: %d rows of %d morsels, %v", name, m.Name, rows, k.Opened.Load(), err)
			}
		}
	}
}

func TestASlowReaderHoldsBackAllNodes(t *testing.T) {
	k, stop := dividedRows(45), errors.New("the client has gone")
	for _, root := range []*plan.Exchange{{Input: k.scan, Ordered: true}, {Input: k.shuffled(k.scan, 0)}} {
		k.Opened.Store(0)
		_, err := wideModes[0].RunOn(t.Context(), 3, root, k.Share, func(*vector.Batch) error {
			time.Sleep(100 * time.Millisecond)
			return stop
		})
		if !errors.Is(err, stop) || k.Opened.Load() > 9 {
			t.Errorf("%d morsels were read, %v", k.Opened.Load(), err)
		}
	}
}

type brokenTables struct{ err error }

func (b brokenTables) Scan(context.Context, source.Request) (source.Scan, error) { return nil, b.err }

func TestANodesFailureIsNoEnd(t *testing.T) {
	k, broken := dividedRows(6), errors.New("the disk is broken")
	root := k.grouped()
	root.Input = &plan.Exchange{Input: k.shuffled(k.scan, 0)}
	for failing := range 3 {
		tables := func(self, nodes int) source.Tables {
			if self == failing {
				return brokenTables{broken}
			}
			return k.Share(self, nodes)
		}
		_, err := wideModes[1].RunOn(t.Context(), 3, root, tables, func(*vector.Batch) error {
			t.Error("a result came of some of the rows")
			return nil
		})
		if !errors.Is(err, broken) {
			t.Errorf("node %d: %v", failing, err)
		}
	}
}
