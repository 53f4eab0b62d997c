package slab

import "syscall"

// adviseHuge is only advice, so a kernel that refuses it changes nothing.
// Go starts an allocation of this size on a page.
func adviseHuge(memory []byte) { _ = syscall.Madvise(memory, syscall.MADV_HUGEPAGE) }
