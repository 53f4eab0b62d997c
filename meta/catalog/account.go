package catalog

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"fmt"
	"slices"
)

// ErrAccountsChanged says that an account or a role was altered after the change was worked out.
var ErrAccountsChanged = errors.New("the accounts were altered meanwhile")

// Account is a login. It holds what MySQL's two password exchanges need to
// verify a client, and never the password.
type Account struct {
	Name       string `json:"name"`
	NativeHash []byte `json:"native_hash"` // SHA1(SHA1(password))
	SHA2Hash   []byte `json:"sha2_hash"`   // SHA256(SHA256(password))

	// ID tells it from earlier accounts of its name. The catalog sets it.
	ID           int64    `json:"id,omitempty"`
	Host         string   `json:"host,omitempty"` // the addresses that it may log in from; "" for all
	Comment      string   `json:"comment,omitempty"`
	Roles        []string `json:"roles,omitempty"` // sorted
	Grants       Grants   `json:"grants,omitempty"`
	DefaultGroup string   `json:"default_group,omitempty"`
}

// Role is privileges that accounts share.
type Role struct {
	Name    string `json:"name"`
	Comment string `json:"comment,omitempty"`
	Grants  Grants `json:"grants,omitempty"`
}

// NewAccount hashes a password.
func NewAccount(name, password string) Account {
	native, sha2 := sha1.Sum([]byte(password)), sha256.Sum256([]byte(password))
	native, sha2 = sha1.Sum(native[:]), sha256.Sum256(sha2[:])
	return Account{Name: name, NativeHash: native[:], SHA2Hash: sha2[:]}
}

// Check reports whether password is the account's. No password fits a nil account.
func (a *Account) Check(password string) bool {
	given := NewAccount("", password)
	return a != nil && subtle.ConstantTimeCompare(a.SHA2Hash, given.SHA2Hash) == 1
}

// Accounts returns the accounts, sorted by name.
func (s *State) Accounts() []*Account { return s.accounts.values() }

// Role returns the named role, or nil.
func (s *State) Role(name string) *Role { return s.roles.get(name) }

// Roles returns the roles, sorted by name.
func (s *State) Roles() []*Role { return s.roles.values() }

func (a *CreateAccount) apply(s *State, c *Commit) error {
	if s.Account(a.Account.Name) != nil {
		return fmt.Errorf("%w: %s", ErrAccountExists, a.Account.Name)
	}
	return (&EditAccounts{Revision: s.accountEdits, Put: []Account{a.Account}}).apply(s, c)
}

// EditAccounts replaces and removes accounts and roles, all or none. They share one Revision,
// because whether a change is allowed depends on its author's account and on any role.
type EditAccounts struct {
	Revision  uint64    `json:"revision"`
	Put       []Account `json:"put,omitempty"`
	Drop      []string  `json:"drop,omitempty"`
	PutRoles  []Role    `json:"put_roles,omitempty"`
	DropRoles []string  `json:"drop_roles,omitempty"` // their members lose them
}

// EditAccounts returns an empty change, which applies for as long as accounts and roles stay as they are in s.
func (s *State) EditAccounts() *EditAccounts { return &EditAccounts{Revision: s.accountEdits} }

func (*EditAccounts) kind() Kind { return KindAccount }

func (a *EditAccounts) text(visit func(...string)) {
	for _, account := range a.Put {
		visit(account.Name, account.Host, account.Comment, account.DefaultGroup)
		account.Grants.text(visit)
	}
	for _, role := range a.PutRoles {
		visit(role.Name, role.Comment)
		role.Grants.text(visit)
	}
}

func (a *EditAccounts) apply(s *State, c *Commit) error {
	if a.Revision != s.accountEdits {
		return ErrAccountsChanged
	}
	s.accountEdits++
	for _, name := range a.Drop {
		s.accounts = s.accounts.without(name)
	}
	for _, account := range a.Put {
		account.ID = c.ID
		if old := s.Account(account.Name); old != nil {
			account.ID = old.ID
		}
		s.accounts = s.accounts.with(account.Name, &account)
	}
	for _, role := range a.PutRoles {
		s.roles = s.roles.with(role.Name, &role)
	}
	for _, name := range a.DropRoles {
		s.dropRole(name)
	}
	return nil
}

func (s *State) dropRole(name string) {
	s.roles = s.roles.without(name)
	for _, account := range s.Accounts() {
		if at := slices.Index(account.Roles, name); at >= 0 {
			member := *account
			member.Roles = slices.Concat(account.Roles[:at], account.Roles[at+1:])
			s.accounts = s.accounts.with(member.Name, &member)
		}
	}
}

// forgetGroup takes away the grants and defaults that name a compute group, so a later one does not inherit them.
func (s *State) forgetGroup(name string) {
	on := Target{Group: name}
	s.accountEdits++
	for _, old := range s.Accounts() {
		if account := *old; account.DefaultGroup == name || account.Grants.On(on) != 0 {
			if account.Grants = account.Grants.With(on, 0); account.DefaultGroup == name {
				account.DefaultGroup = ""
			}
			s.accounts = s.accounts.with(account.Name, &account)
		}
	}
	for _, old := range s.Roles() {
		if role := *old; role.Grants.On(on) != 0 {
			role.Grants = role.Grants.With(on, 0)
			s.roles = s.roles.with(role.Name, &role)
		}
	}
}
