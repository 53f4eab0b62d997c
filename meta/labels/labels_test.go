package labels

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/cistern-db/cistern/meta/catalog"
	"github.com/cistern-db/cistern/store"
	"github.com/cistern-db/cistern/store/storetest"
)

func TestRunsMatchAMap(t *testing.T) {
	s, bucket := new(catalog.State), store.NewMetered(storetest.NewMemory())
	apply := func(c catalog.Change) {
		var err error
		if s, err = s.Next(time.Now()).Apply(&catalog.Commit{Change: c}); err != nil {
			t.Fatal(err)
		}
	}
	apply(catalog.Change{CreateDatabase: &catalog.CreateDatabase{Name: "d"}})
	rng, want, objects := rand.New(rand.NewPCG(1, 1)), map[Key]catalog.LoadStatus{}, 0
	for round := range 40 {
		batch := map[Key]catalog.LoadStatus{}
		size := 1 + rng.IntN(500)
		if round == 20 {
			size = 2 * partEntries
		}
		for range size {
			batch[ByLabel(1, fmt.Sprint(rng.IntN(4*size+2000)))] = catalog.LoadStatus{State: catalog.LoadAborted, ID: rng.Int64(), Reason: fmt.Sprint(round)}
		}
		var recent []Entry
		for key, status := range batch {
			recent, want[key] = append(recent, Entry{key, status}), status
		}
		moved, err := Move(t.Context(), bucket, func() string { objects++; return fmt.Sprint(objects) }, s, recent)
		if err != nil || len(moved.Runs) > bits.Len(uint(len(want)))/2+1 {
			t.Fatalf("%d runs of %d labels, %v", len(moved.Runs), len(want), err)
		}
		apply(catalog.Change{Fold: &catalog.Fold{After: s.Folds(), Labels: &moved}})
	}
	f := Finder{Bucket: bucket}
	check := func(key Key) {
		if got, err := f.Find(t.Context(), s.Labels(), key); err != nil || got != want[key] {
			t.Fatalf("%q is %+v, want %+v: %v", key, got, want[key], err)
		}
	}
	for i := range 2000 {
		check(ByLabel(1, fmt.Sprint(i)))
		check(ByLabel(1, fmt.Sprint(rng.IntN(8*partEntries))))
	}
	before := bucket.Stats().Total().Requests
	for i := range 10_000 {
		check(ByLabel(1, fmt.Sprint(i, "-new")))
	}
	if n := bucket.Stats().Total().Requests - before; n > 30 {
		t.Errorf("10,000 new labels cost %d requests", n)
	}
}
