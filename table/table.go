// Package table writes rows into segments, and scans the segments of a table at
// one snapshot. Package segment has the format of the files.
package table

import (
	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/cache/memory"
	"github.com/cistern-db/cistern/cache/place"
)

// GroupRows is the most rows in a row group, and so in a morsel.
const GroupRows = 128 << 10

// Storage is a node's way to the object store.
type Storage struct {
	Disk   *disk.Cache
	Memory *memory.Cache
	// Share is the part of each table that a scan yields.
	Share place.Share
	// Splinters, if set, is the least number of row groups that the rows of a write are cut
	// into. It lets tests spread small tables over many nodes.
	Splinters int
}
