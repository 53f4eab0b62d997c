// Package admin creates a warehouse's first account, and resets its password.
//
// A random password is durable in its file before the account is committed, and
// the next start takes it from there, so no crash can lock the owner out.
package admin

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/cistern-db/cistern/fe/access"
	"github.com/cistern-db/cistern/meta/catalog"
)

// User is the name of the first account.
const User = access.Admin

// Warehouse is the part of meta.Warehouse that Ensure needs.
type Warehouse interface {
	Snapshot(context.Context) (*catalog.State, error)
	Commit(context.Context, catalog.Change) error
}

// Login is what this process knows of the account's password.
type Login struct {
	Password string // empty if it is not known here
	File     string // the file that holds it, if one does
	// Created means that this call made the account.
	Created bool
	// GivenIsWrong means that the account already had another password.
	GivenIsWrong bool
}

// Ensure creates the account unless it exists: with the given password, or if
// that is empty with a random one that is kept in file. Any number of front
// ends may call it at once.
func Ensure(ctx context.Context, w Warehouse, given, file string) (Login, error) {
	state, err := w.Snapshot(ctx)
	if err != nil {
		return Login{}, err
	}
	var login Login
	wroteFile := false
	if state.Account(User) == nil {
		password := given
		if given == "" {
			if password, wroteFile, err = readOrMake(file); err != nil {
				return Login{}, fmt.Errorf("keeping the password of %s: %w", User, err)
			}
		}
		err = w.Commit(ctx, catalog.Change{CreateAccount: &catalog.CreateAccount{Account: catalog.NewAccount(User, password)}})
		if err != nil && !errors.Is(err, catalog.ErrAccountExists) {
			return Login{}, fmt.Errorf("creating the account %s: %w", User, err)
		}
		login.Created = err == nil
		if state, err = w.Snapshot(ctx); err != nil {
			return Login{}, err
		}
	}

	account := state.Account(User)
	if kept, err := read(file); err == nil && account.Check(kept) {
		login.Password, login.File = kept, file
	} else if wroteFile {
		_ = os.Remove(file) // another front end won; at worst a useless file stays
	}
	if given != "" {
		if login.GivenIsWrong = !account.Check(given); !login.GivenIsWrong {
			login.Password = given
		}
	}
	return login, nil
}

func read(file string) (string, error) {
	info, err := os.Stat(file)
	if err != nil {
		return "", err
	}
	if info.Mode().Perm()&0o077 != 0 {
		return "", fmt.Errorf("%s is open to other users: delete it, or chmod it to 600", file)
	}
	content, err := os.ReadFile(file)
	password := strings.TrimRight(string(content), "\r\n")
	if err == nil && password == "" {
		return "", fmt.Errorf("%s is empty: delete it", file)
	}
	return password, err
}

func readOrMake(file string) (password string, made bool, err error) {
	if _, err := os.Lstat(file); errors.Is(err, fs.ErrNotExist) {
		err = writeNew(file, rand.Text()+"\n")
		if made = err == nil; !made && !errors.Is(err, fs.ErrExist) {
			return "", false, err
		}
	}
	if password, err = read(file); err != nil {
		return "", false, err
	}
	// Whoever linked the file may not have lived to make its name durable.
	dir, err := os.Open(filepath.Dir(file))
	if err != nil {
		return "", false, err
	}
	defer dir.Close()
	return password, made, dir.Sync()
}

// writeNew makes file appear whole, with mode 0600. Unlike a rename, a link
// never replaces a file that another front end has just made.
func writeNew(file, content string) error {
	temp, err := os.CreateTemp(filepath.Dir(file), "."+filepath.Base(file))
	if err != nil {
		return err
	}
	defer os.Remove(temp.Name())
	_, err = temp.WriteString(content)
	if err := errors.Join(err, temp.Sync(), temp.Close()); err != nil {
		return err
	}
	return os.Link(temp.Name(), file)
}
