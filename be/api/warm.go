package api

// Extent is bytes of a segment. Without a Segment it stands for the table's list of them.
type Extent struct {
	Table        uint64
	Segment      string
	Offset, Size int64
}

// WarmRequest is for Node.Warm. What comes first is kept, if not all fits.
type WarmRequest struct {
	Extents []Extent
	// From, if set, adds what is hot on those nodes of a group that answer. No detour is followed.
	From string
	// Written says that the extents are new, and not known to be wanted by queries.
	Written bool
}
