// Package label is the name that makes a write safe to repeat, in Doris's form.
package label

import (
	"fmt"
	"regexp"
)

var pattern = regexp.MustCompile(`^[-_A-Za-z0-9:]{1,128}$`)

// Check returns an error if name cannot be a label.
func Check(name string) error {
	if !pattern.MatchString(name) {
		return fmt.Errorf("bad label %.140q: use 1 to 128 letters, digits, '-', '_' or ':'", name)
	}
	return nil
}

// Used says that an earlier write has the label. Connectors match this text.
func Used(name string, txn int64) string { return taken(name, txn, "VISIBLE") }

// Prepared is Used for a two-phase load that is yet to be committed.
func Prepared(name string, txn int64) string { return taken(name, txn, "PRECOMMITTED") }

func taken(name string, txn int64, status string) string {
	return fmt.Sprintf("errCode = 2, detailMessage = Label [%s] has already been used, relate to txn [%d], status [%s].", name, txn, status)
}
