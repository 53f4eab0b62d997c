package budget

import (
	"math"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"
)

func parse(t *testing.T, text string) Size {
	t.Helper()
	var s Size
	if err := s.UnmarshalText([]byte(text)); err != nil {
		t.Fatal(err)
	}
	return s
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]int64{
		"10GB": 10e9, "10gb": 10e9, "1.5 GiB": 3 << 29, "512M": 512e6, "4096": 4096, "80%": 800, "12.5 %": 125, "100%": 1000,
	} {
		if got, err := parse(t, text).of(func() (uint64, error) { return 1000, nil }); got != want || err != nil {
			t.Errorf("%s of 1000 is %d, %v; want %d", text, got, err, want)
		}
	}
	for _, text := range []string{"", "%", "0%", "101%", "NaN%", "-1GB", "lots", "10 parsecs", "9EiB"} {
		if new(Size).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func TestSharesOfThisMachine(t *testing.T) {
	if n, err := parse(t, "50%").OfMemory(); n < 1<<20 || err != nil {
		t.Errorf("half of memory is %d, %v", n, err)
	}
	if n, err := parse(t, "50%").OfDisk(t.TempDir()); n < 1<<20 || err != nil {
		t.Errorf("half of the disk is %d, %v", n, err)
	}
}

func TestGarbageDoesNotGrowWithTheHeap(t *testing.T) {
	t.Setenv("GOGC", "")
	Enforce(math.MaxInt64)
	for _, size := range []int{1 << 30, 2 << 30} {
		cached := make([]byte, size) // never touched, so never resident
		heap := []metrics.Sample{{Name: "/gc/heap/goal:bytes"}, {Name: "/gc/heap/live:bytes"}}
		for deadline := time.Now().Add(10 * time.Second); ; time.Sleep(10 * time.Millisecond) {
			runtime.GC()
			metrics.Read(heap)
			room := heap[0].Value.Uint64() - heap[1].Value.Uint64()
			if room > garbageBytes/2 && room < garbageBytes*11/10 {
				break
			}
			if time.Now().After(deadline) {
				t.Fatalf("a heap of %d bytes may grow by %d", size, room)
			}
		}
		runtime.KeepAlive(cached)
	}
}
