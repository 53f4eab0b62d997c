package e2e

import (
	"fmt"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// noise is a table that does not compress. Its query reads every byte of it.
type noise struct{ name, answer string }

const noiseBytes = 2_100_000 // at least, as a segment

func (s *site) loadNoise(number int) noise {
	random := rand.New(rand.NewPCG(uint64(number), 0))
	var csv strings.Builder
	sum, matches := 0, 0
	for range noiseBytes / 128 {
		k, text := random.IntN(1000), ""
		for range 8 {
			text += fmt.Sprintf("%016x", random.Uint64())
		}
		fmt.Fprintf(&csv, "%d,%s\n", k, text)
		if strings.Contains(text, "ab") {
			sum, matches = sum+k, matches+1
		}
	}
	n := noise{"noise" + itoa(number), fmt.Sprint(matches, sum)}
	s.front().create(n.name + " (k INT, s STRING)")
	s.front().load("cluster_1", n.name, csv.String())
	return n
}

// cost checks a table's answer, and returns the requests that the store got meanwhile.
func (s *site) cost(group string, n noise) int64 {
	s.t.Helper()
	before := s.store.Traffic().Requests
	s.front().want(group, "SELECT COUNT(*), SUM(k) FROM "+n.name+" WHERE s LIKE '%ab%'", n.answer)
	return s.store.Traffic().Requests - before
}

func (s *site) wantCached(when, group string, n noise, want bool) {
	s.t.Helper()
	if requests := s.cost(group, n); (requests == 0) != want {
		s.t.Errorf("%s, %s on %s sent the store %d requests", when, n.name, group, requests)
	}
}

func (s *site) restart(group string) {
	s.t.Helper()
	check(s.t, s.Nodes[group].Stop())
	check(s.t, s.Nodes[group].Start())
}

func repeatedQuery(t *testing.T, deploy deployment) {
	s := deploy(t)
	n := s.loadNoise(0)
	s.wantCached("on the group that loaded it", "cluster_1", n, true)
	s.wantCached("at first", "cluster_2", n, false)
	s.wantCached("when repeated", "cluster_2", n, true)
	s.restart("cluster_2")
	s.wantCached("after a restart", "cluster_2", n, true)

	s.wantCached("at first", "cluster_3", n, false)
	s.Nodes["cluster_3"].Kill()
	check(t, s.Nodes["cluster_3"].Start())
	s.wantCached("after kill -9", "cluster_3", n, true)
}

func (s *site) cacheFiles(group string) map[string]int64 {
	sizes := map[string]int64{}
	check(s.t, filepath.WalkDir(s.CacheDir(group), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			if info, err := entry.Info(); err == nil {
				sizes[path] = info.Size()
			}
		}
		return err
	}))
	return sizes
}

func moreDataThanCache(t *testing.T, deploy deployment) {
	const capBytes = 8_000_000 // three tables fit, and four do not
	s := deploy(t, "--cache-size=8MB")
	wantUnderCap := func(group string) {
		t.Helper()
		var used int64
		for _, size := range s.cacheFiles(group) {
			used += size
		}
		if used > capBytes || used < noiseBytes {
			t.Fatalf("the cache of %s holds %d bytes", group, used)
		}
	}
	var tables []noise
	for len(tables)*noiseBytes < 10*capBytes {
		n := s.loadNoise(len(tables))
		tables = append(tables, n)
		wantUnderCap("cluster_1")
		s.wantCached("at first", "cluster_2", n, false)
		wantUnderCap("cluster_2")
	}

	// Restarts empty the memory tier, so that the disk must answer.
	oldest, newer := tables[len(tables)-3], tables[len(tables)-2]
	s.restart("cluster_2")
	s.wantCached("as one of the last three", "cluster_2", oldest, true)
	s.wantCached("long after its use", "cluster_2", tables[0], false)
	s.wantCached("long after its use", "cluster_2", tables[1], false)
	s.restart("cluster_2")
	for _, n := range []noise{oldest, tables[0], tables[1]} {
		s.wantCached("as one of the last three used", "cluster_2", n, true)
	}
	s.wantCached("fetched later but used earlier", "cluster_2", newer, false)
	wantUnderCap("cluster_2")
}

func hotTable(t *testing.T, deploy deployment) {
	s := deploy(t, "--cache-size=8MB")
	hot := s.loadNoise(0)
	s.wantCached("at first", "cluster_2", hot, false)
	for i := range 7 {
		s.wantCached("at first", "cluster_2", s.loadNoise(i+1), false)
		s.wantCached("between cold tables", "cluster_2", hot, true)
	}
	s.restart("cluster_2")
	s.wantCached("after a restart", "cluster_2", hot, true)
}

func flippedByte(t *testing.T, deploy deployment) {
	s := deploy(t)
	n, node := s.loadNoise(0), s.Nodes["cluster_1"]
	for _, place := range []float64{0.1, 0.5, 0.999} {
		check(t, node.Stop())
		for path, size := range s.cacheFiles("cluster_1") {
			if content := must(os.ReadFile(path)); size > 0 {
				content[int(place*float64(size))] ^= 1
				check(t, os.WriteFile(path, content, 0o600))
			}
		}
		check(t, node.Start())
		s.wantCached("with a byte flipped in every file", "cluster_1", n, false)
		if s.metric("cluster_1", "cache_damaged_total", `tier="disk"`) == 0 {
			t.Error("the damage was not counted")
		}
	}
	s.restart("cluster_1")
	s.wantCached("once fetched again", "cluster_1", n, true)
}
