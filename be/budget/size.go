// Package budget turns sizes as users type them into bytes, and keeps the
// process within its memory.
package budget

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/KimMachineGun/automemlimit/memlimit"
	"github.com/dustin/go-humanize"
	"golang.org/x/sys/unix"
)

// Size is a number of bytes, such as 10GB or 512MiB, or a share, such as 80%.
type Size struct {
	bytes   int64
	percent float64
}

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Size) UnmarshalText(text []byte) error {
	if number, ok := strings.CutSuffix(string(text), "%"); ok {
		percent, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
		if inRange := percent > 0 && percent <= 100; err != nil || !inRange {
			return fmt.Errorf("%q is not a share above 0%% and up to 100%%", text)
		}
		*s = Size{percent: percent}
		return nil
	}
	n, err := humanize.ParseBytes(string(text))
	if err != nil || n > math.MaxInt64 {
		return fmt.Errorf("%q is not a size such as 10GB, 512MiB or 80%%", text)
	}
	*s = Size{bytes: int64(n)}
	return nil
}

// OfMemory returns s in bytes. A share is of the machine's memory, or of the
// cgroup's limit if that is lower.
func (s Size) OfMemory() (int64, error) {
	return s.of(func() (uint64, error) {
		total, err := memlimit.FromSystem()
		if limit, err := memlimit.FromCgroup(); err == nil {
			total = min(total, limit)
		}
		return total, err
	})
}

// OfDisk returns s in bytes. A share is of the file system that holds dir.
func (s Size) OfDisk(dir string) (int64, error) {
	return s.of(func() (uint64, error) {
		var fs unix.Statfs_t
		err := unix.Statfs(dir, &fs)
		return fs.Blocks * uint64(fs.Bsize), err
	})
}

func (s Size) of(whole func() (uint64, error)) (int64, error) {
	if s.percent == 0 {
		return s.bytes, nil
	}
	total, err := whole()
	if err != nil {
		return 0, fmt.Errorf("finding what %g%% is a share of: %w", s.percent, err)
	}
	return int64(float64(total) * s.percent / 100), nil
}
