// Package member lists the live compute nodes. The list is outside the commit
// log: each entry is a key under its node's lease.
package member

import "time"

// Node is a compute node.
type Node struct {
	ID    uint64 `json:"id"`
	Group string `json:"group"`
	Zone  string `json:"zone,omitempty"`
	// Addr is where it listens. It is empty for a node that only its own process calls.
	Addr        string    `json:"addr,omitempty"`
	Version     string    `json:"version,omitempty"`
	Started     time.Time `json:"started"`
	Cores       int       `json:"cores"`
	MemoryBytes int64     `json:"memory_bytes"`
	CacheBytes  int64     `json:"cache_bytes"`
}
