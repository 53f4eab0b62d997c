// Package slab allocates the large pointer-free arrays of hash tables and sorts.
package slab

import "unsafe"

// hugeFrom is the size from which an array asks for huge pages. Random access
// to small pages spends about as long on TLB misses as on cache misses.
const hugeFrom = 4 << 20

// Make returns n zero elements.
func Make[T any](n int) []T {
	s := make([]T, n)
	var zero T
	if size := n * int(unsafe.Sizeof(zero)); size >= hugeFrom {
		adviseHuge(unsafe.Slice((*byte)(unsafe.Pointer(&s[0])), size))
	}
	return s
}

// Grow makes room for n more elements by doubling. Append alone grows large
// slices by a quarter, and so copies each element four times as often.
func Grow[T any](s []T, n int) []T {
	if len(s)+n <= cap(s) {
		return s
	}
	return append(Make[T](max(2*cap(s), len(s)+n))[:0], s...)
}

// Size returns the bytes that s keeps alive.
func Size[T any](s []T) int64 {
	var zero T
	return int64(cap(s)) * int64(unsafe.Sizeof(zero))
}
