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
	Phase       Phase     `json:"phase,omitempty"`
}

// Phase is how far a node has come in joining or leaving its group.
type Phase string

// The phases. Work goes to the nodes that are Serving or Leaving. A node fetches the share
// that it has among itself and those that are Serving, which holds its share whoever else comes or goes.
const (
	Serving Phase = ""
	Warming Phase = "warming" // it fetches the hot part of its share
	Leaving Phase = "leaving" // the others fetch the hot part of its share
)

// TakesWork reports whether the node has a share of its group's queries and loads.
func (n Node) TakesWork() bool { return n.Phase != Warming }
