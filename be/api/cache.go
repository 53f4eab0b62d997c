package api

import "github.com/cistern-db/cistern/cache/usage"

// CacheRequest is for Node.Cache.
type CacheRequest struct {
	Seq   uint64 // the cache first takes up the settings of this snapshot, which the front end has pinned
	Spots bool
}

// CacheReport is what a node's cache holds.
type CacheReport struct {
	Disk, Memory CacheStatus
	// The disk tier's bytes in each class.
	Pinned, TTL, Normal, Disposable int64
	Reads                           usage.Reads
	Spots                           []CacheSpot // if they were asked for
}

// CacheSpot is a table or a partition that is cached, or that queries have read lately. A query
// counts only on the node that received it, so that the nodes of a group add up.
type CacheSpot struct {
	usage.Spot
	usage.Heat
	Cached int64 // bytes in the disk tier
}
