package convert

import (
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	_ "time/tzdata" // a name must work on every node, whatever is installed there
)

var offsetPattern = regexp.MustCompile(`^([+-])(\d\d?):([0-5]\d)$`)

// Zone returns the time zone of a name or an offset. Its String finds it again.
func Zone(name string) (*time.Location, error) {
	switch strings.ToUpper(name) {
	case "", "Z", "UTC", "SYSTEM":
		return time.UTC, nil
	}
	if m := offsetPattern.FindStringSubmatch(name); m != nil {
		hours, _ := strconv.Atoi(m[1] + m[2])
		minutes, _ := strconv.Atoi(m[1] + m[3])
		if offset := hours*60 + minutes; offset > -14*60 && offset <= 14*60 {
			return time.FixedZone(name, offset*60), nil
		}
	} else if zone, err := time.LoadLocation(name); err == nil && name != "Local" {
		return zone, nil
	}
	return nil, fmt.Errorf("%.64q is no time zone: use an offset from -13:59 to +14:00, or a name such as Europe/Paris", name)
}
