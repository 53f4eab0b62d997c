package member

import (
	"fmt"
	"regexp"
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
