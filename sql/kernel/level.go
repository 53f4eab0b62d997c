package kernel

// Level names a set of vector instructions. Each includes those below it.
type Level uint8

// The levels, lowest first.
const (
	Generic Level = iota
	AVX2
	AVX512
)

var level = Best()

func (l Level) String() string { return [...]string{"generic", "avx2", "avx512"}[l] }

// Best returns the highest level that this CPU runs, which is the default.
func Best() Level { return Generic }

// Use makes the kernels run at l until restore is called. It is for tests: no
// kernel may be running meanwhile, and a level above Best panics.
func Use(l Level) (restore func()) {
	if l > Best() {
		panic("kernel: this CPU lacks " + l.String())
	}
	old := level
	level = l
	return func() { level = old }
}
