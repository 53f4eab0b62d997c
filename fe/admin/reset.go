package admin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"

	"github.com/cistern-db/cistern/fe/access"
	"github.com/cistern-db/cistern/meta/catalog"
)

// Reset gives the account another password, which is random if given is empty, and returns it.
func Reset(ctx context.Context, w Warehouse, given string) (password string, _ error) {
	if password = given; given == "" {
		password = rand.Text()
	}
	for {
		state, err := w.Snapshot(ctx)
		if err != nil {
			return "", err
		}
		if state.Account(User) == nil {
			return "", fmt.Errorf("there is no account %s yet: the first front end to start makes it", User)
		}
		edit := state.EditAccounts()
		edit.Put = []catalog.Account{*state.Account(User)}
		if err := access.SetPassword(&edit.Put[0], password); err != nil {
			return "", err
		}
		if err := w.Commit(ctx, catalog.Change{EditAccounts: edit}); !errors.Is(err, catalog.ErrAccountsChanged) {
			return password, err
		}
	}
}
