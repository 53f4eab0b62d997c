package kernel

// Widen sets dst = base + v, wrapping.
func Widen[T Int](dst []int64, v []T, base int64) {
	checkRows(len(dst), len(v))
	for i, x := range v {
		dst[i] = base + int64(x)
	}
}

// Add sets dst = a + b, wrapping. dst may be a or b.
func Add(dst, a, b []int64) {
	for i := range dst {
		dst[i] = a[i] + b[i]
	}
}

// Sub sets dst = a - b, wrapping. dst may be a or b.
func Sub(dst, a, b []int64) {
	for i := range dst {
		dst[i] = a[i] - b[i]
	}
}

// Mul32 sets dst to the product of the low signed 32 bits of a and b. dst may be a or b.
func Mul32(dst, a, b []int64) {
	for i := range dst {
		dst[i] = int64(int32(a[i])) * int64(int32(b[i]))
	}
}

// Fill sets every row of dst to n.
func Fill(dst []int64, n int64) {
	for i := range dst {
		dst[i] = n
	}
}
