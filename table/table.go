// Package table writes rows into segments, and scans the segments of a table at
// one snapshot. Package segment has the format of the files.
package table

import (
	"github.com/cistern-db/cistern/cache/disk"
	"github.com/cistern-db/cistern/cache/memory"
)

// GroupRows is the most rows in a row group, and so in a morsel.
const GroupRows = 128 << 10

// Storage is a node's way to the object store.
type Storage struct {
	Disk   *disk.Cache
	Memory *memory.Cache
}
