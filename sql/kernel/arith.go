package kernel

// Widen sets dst = base + v, wrapping.
func Widen[T Int](dst []int64, v []T, base int64) {
	checkRows(len(dst), len(v))
	for n := span(len(v)); n > 0; n = span(len(v)) {
		widenBlocks(uint8(level), laneOf[T](), n, &dst[0], raw(&v[0]), raw(&base))
		dst, v = dst[n:], v[n:]
	}
	for i, x := range v[:len(dst)] {
		dst[i] = base + int64(x)
	}
}

// Add sets dst = a + b, wrapping. dst may be a or b.
func Add(dst, a, b []int64) {
	checkRows(len(dst), len(a))
	checkRows(len(dst), len(b))
	for n := span(len(dst)); n > 0; n = span(len(dst)) {
		addBlocks(uint8(level), laneOf[int64](), n, &dst[0], &a[0], &b[0])
		dst, a, b = dst[n:], a[n:], b[n:]
	}
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

// Sub sets dst = a - b, wrapping. dst may be a or b.
func Sub(dst, a, b []int64) {
	checkRows(len(dst), len(a))
	checkRows(len(dst), len(b))
	for n := span(len(dst)); n > 0; n = span(len(dst)) {
		subBlocks(uint8(level), laneOf[int64](), n, &dst[0], &a[0], &b[0])
		dst, a, b = dst[n:], a[n:], b[n:]
	}
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

// Mul32 sets dst to the product of the low signed 32 bits of a and b. dst may be a or b.
func Mul32(dst, a, b []int64) {
	checkRows(len(dst), len(a))
	checkRows(len(dst), len(b))
	for n := span(len(dst)); n > 0; n = span(len(dst)) {
		mul32Blocks(uint8(level), laneOf[int64](), n, &dst[0], &a[0], &b[0])
		dst, a, b = dst[n:], a[n:], b[n:]
	}
	a, b = a[:len(dst)], b[:len(dst)]
	for i := range dst {
		dst[i] = int64(int32(a[i])) * int64(int32(b[i]))
	}
}

// Fill sets every row of dst to x.
func Fill(dst []int64, x int64) {
	for n := span(len(dst)); n > 0; n = span(len(dst)) {
		fillBlocks(uint8(level), laneOf[int64](), n, &dst[0], raw(&x))
		dst = dst[n:]
	}
	for i := range dst {
		dst[i] = x
	}
}
