package kernel

// Between keeps in mask the rows with lo <= v <= hi.
func Between[T Number](mask []uint64, v []T, lo, hi T) { between(mask, v, lo, hi, 0) }

// NotBetween keeps in mask the rows with v < lo or v > hi.
func NotBetween[T Number](mask []uint64, v []T, lo, hi T) { between(mask, v, lo, hi, ^uint64(0)) }

// Less keeps in mask the rows with a < b.
func Less[T Wide](mask []uint64, a, b []T) { less(mask, a, b, 0) }

// LessEqual keeps in mask the rows with a <= b.
func LessEqual[T Wide](mask []uint64, a, b []T) { less(mask, b, a, ^uint64(0)) }

// Equal keeps in mask the rows with a == b.
func Equal[T Wide](mask []uint64, a, b []T) { equal(mask, a, b, 0) }

// NotEqual keeps in mask the rows with a != b.
func NotEqual[T Wide](mask []uint64, a, b []T) { equal(mask, a, b, ^uint64(0)) }

func between[T Number](mask []uint64, v []T, lo, hi T, flip uint64) {
	checkMask(mask, len(v))
	for w, m := range mask[:words(len(v))] {
		if m == 0 {
			continue
		}
		v := blockOf(v, w)
		var hits uint64
		for i := len(v) - 1; i >= 0; i-- {
			hits = hits*2 + bit(v[i] >= lo)&bit(v[i] <= hi)
		}
		mask[w] = m & (hits ^ flip | ^first(len(v)))
	}
}

func less[T Wide](mask []uint64, a, b []T, flip uint64) {
	checkRows(len(a), len(b))
	checkMask(mask, len(a))
	for w, m := range mask[:words(len(a))] {
		a, b := blockOf(a, w), blockOf(b, w)
		var hits uint64
		for i := len(a) - 1; i >= 0; i-- {
			hits = hits*2 + bit(a[i] < b[i])
		}
		mask[w] = m & (hits ^ flip | ^first(len(a)))
	}
}

func equal[T Wide](mask []uint64, a, b []T, flip uint64) {
	checkRows(len(a), len(b))
	checkMask(mask, len(a))
	for w, m := range mask[:words(len(a))] {
		a, b := blockOf(a, w), blockOf(b, w)
		var hits uint64
		for i := len(a) - 1; i >= 0; i-- {
			hits = hits*2 + bit(a[i] == b[i])
		}
		mask[w] = m & (hits ^ flip | ^first(len(a)))
	}
}
