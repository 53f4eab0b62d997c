package member

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// A group's name is typed after USE @, sent in a header and names a folder.
var groupName = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9_]{0,63}$`)

// CheckGroup returns an error if name cannot be that of a compute group.
func CheckGroup(name string) error {
	if !groupName.MatchString(name) {
		return fmt.Errorf("bad compute group name %q: use a letter, then up to 63 letters, digits or underscores", name)
	}
	return nil
}

// CheckCase returns an error if name is new, and differs only in case from that of a group
// that exists. Some file systems would give both one cache folder.
func CheckCase(name string, existing []string) error {
	at := slices.IndexFunc(existing, func(other string) bool { return strings.EqualFold(other, name) })
	if at < 0 || slices.Contains(existing, name) {
		return nil
	}
	return fmt.Errorf("the name '%s' differs only in case from that of compute group '%s'", name, existing[at])
}
