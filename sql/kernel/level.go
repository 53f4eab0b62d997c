package kernel

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// Level names a set of vector instructions. Each includes those below it.
type Level uint8

// The levels, lowest first.
const (
	Generic Level = iota
	AVX2
	AVX512 // F, BW and DQ
)

var level = Best()

func (l Level) String() string { return [...]string{"generic", "avx2", "avx512"}[l] }

// Best returns the highest level that this CPU runs, which is the default.
// GODEBUG=cpu.avx512f=off or cpu.avx2=off lowers it.
func Best() Level {
	x := &cpu.X86
	switch {
	case runtime.GOARCH != "amd64" || !x.HasAVX2:
		return Generic
	case x.HasAVX512F && x.HasAVX512BW && x.HasAVX512DQ:
		return AVX512
	}
	return AVX2
}

// Use makes the kernels run at l until restore is called. It is for tests: no
// kernel may be running meanwhile, and a level above Best panics.
func Use(l Level) (restore func()) {
	if l > Best() {
		panic("kernel: this CPU lacks the level")
	}
	old := level
	level = l
	return func() { level = old }
}
