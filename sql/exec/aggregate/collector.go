package aggregate

import (
	"slices"

	"github.com/cistern-db/cistern/sql/memory"
	"github.com/cistern-db/cistern/sql/plan"
	"github.com/cistern-db/cistern/sql/spill"
	"github.com/cistern-db/cistern/sql/vector"
)

const (
	partBits  = 6
	partCount = 1 << partBits

	// sampleGroups is enough groups to judge whether searching pays, and few
	// enough to stay in a core's own cache.
	sampleGroups = 1 << 15
	// hashedGroups is the most that are searched by hash, and stateBytes the most
	// that any state holds. Past them, cache misses cost more than partitioning.
	hashedGroups = 1 << 18
	stateBytes   = 128 << 20
	// listBytes replaces stateBytes if a call keeps all its values, which grouping does not shrink.
	listBytes = 4 << 20
	// blindFlushes is how long a collector does without searching before it tries again.
	blindFlushes = 64
	// collidingGroups keeps searches short when every hash collides.
	collidingGroups = 128
)

// A collector is one worker's share of some rows: a state, and the partial rows
// that were flushed from it, in parts by the hash of their keys.
type collector struct {
	*state
	level int          // which bits of the hash choose a part
	parts *spill.Parts // nil before the first flush
	hold  memory.Hold
	most  int64 // bytes of state

	// Since the last flush: the rows, and the runs of neighbours with one key.
	seen, runs int
	blind      int // flushes to go before searching again

	hashes []uint64
	order  []int32
}

func newCollector(h *shape, level int) *collector {
	c := &collector{state: newState(h), level: level, hold: h.Memory.Hold(), most: stateBytes}
	if slices.ContainsFunc(h.calls, func(call plan.Call) bool { return call.Func == plan.Percentile || call.Func == plan.Concat }) {
		c.most = listBytes
	}
	return c
}

// begin assigns the rows of b to groups. Add or merge them, then call end.
func (c *collector) begin(b *vector.Batch) { c.assign(b, c.blind == 0) }

func (c *collector) end() error {
	if c.full() {
		c.flush()
	}
	return c.fit()
}

func (c *collector) absorb(partial *vector.Batch) error {
	c.begin(partial)
	c.merge(partial)
	return c.end()
}

// full reports whether to flush, and decides whether to search afterwards.
func (c *collector) full() bool {
	groups := c.len()
	if c.Collide && groups >= collidingGroups {
		c.blind ^= 1
		return true
	}
	if c.blind > 0 {
		if groups < sampleGroups {
			return false
		}
		c.blind--
		return true
	}
	if c.seen += c.rows.count; len(c.rows.counts) > 0 {
		c.runs += c.rows.count
		return false
	}
	if c.runs += countRuns(c.rows.groups); groups < sampleGroups {
		return false
	}
	// A search has paid when it found a group for a run. In a sample, 4% of runs
	// do so among 400,000 equally likely keys. Direct searches cost too little to
	// give up on early, unless runs already do their work. Nor do those that save
	// writing a shared text for every group.
	missed := float64(groups) / float64(c.runs)
	direct, clustered := c.table.Direct(), 3*c.runs < 2*c.seen
	if c.phase == plan.Final && groups >= hashedGroups/4 { // its runs were joined before it saw them
		clustered = true
	}
	if (direct || groups < hashedGroups) && (missed < 0.96 || direct && !clustered || c.table.SharesText()) {
		return false
	}
	if missed > 0.7 {
		c.blind = blindFlushes
	}
	return true
}

func countRuns(groups []int32) (runs int) {
	last := int32(-1)
	for _, g := range groups {
		if g != last {
			runs++
		}
		last = g
	}
	return runs
}

// fit accounts for c's memory, and spills if it is refused.
func (c *collector) fit() error {
	// A flush briefly holds a state twice, so a state takes no more than is spare.
	if c.size() > min(c.most, c.Memory.Spare()) {
		c.shed()
	}
	if c.hold.Fit(c.held()) {
		return nil
	}
	if c.Disk != nil && c.held() > 2*c.size() {
		if err := c.parts.Spill(); err != nil || c.hold.Fit(c.held()) {
			return err
		}
	}
	return c.seal(true)
}

func (c *collector) held() int64 {
	if c.parts == nil {
		return c.size()
	}
	return c.size() + c.parts.Size()
}

// shed flushes, and gives up the state's memory.
func (c *collector) shed() {
	c.flush()
	c.state, c.hashes, c.order = newState(c.shape), nil, nil
}

// flush moves every group to its part.
func (c *collector) flush() {
	if c.parts == nil {
		c.parts = spill.NewParts(c.Disk, c.partial, partCount)
	}
	if c.table == nil {
		c.hashes = append(c.hashes[:0], 0)
	} else {
		c.hashes = c.table.Hashes(c.hashes)
	}
	// A large state goes in slices, so that gathering a part's groups stays in the cache.
	for from := 0; from < len(c.hashes); from += 2 * sampleGroups {
		c.scatter(from, c.hashes[from:min(from+2*sampleGroups, len(c.hashes))])
	}
	c.reset()
	c.seen, c.runs = 0, 0
}

func (c *collector) scatter(first int, hashes []uint64) {
	shift := uint(64-partBits*(c.level+1)) & 63
	var ends [partCount]int32
	for _, hash := range hashes {
		ends[hash>>shift%partCount]++
	}
	start := int32(0)
	for part, n := range ends {
		ends[part], start = start, start+n
	}
	order := vector.Resize(c.order, len(hashes))
	for g, hash := range hashes {
		end := &ends[hash>>shift%partCount]
		order[*end] = int32(first + g)
		*end++
	}
	c.order, start = order, 0
	for part, end := range ends {
		for groups := range slices.Chunk(order[start:end], vector.BatchRows) {
			c.parts.Write(part, c.save(groups))
			_ = c.Pause() // a flush is too short to be worth cancelling
		}
		start = end
	}
}

// seal leaves all of c in its parts, and those on disk if asked.
func (c *collector) seal(toDisk bool) error {
	c.shed()
	if c.Disk != nil && (toDisk || !c.hold.Try(c.held())) {
		if err := c.parts.Spill(); err != nil {
			return err
		}
	}
	return c.hold.Need(c.held())
}

func (c *collector) spilled() bool { return c.parts != nil && c.parts.Spilled() }

func (c *collector) close() {
	if c.parts != nil {
		c.parts.Close()
	}
	c.state, c.parts, c.hashes, c.order = nil, nil, nil, nil
	c.hold.Release()
}
