package catalog

import (
	"crypto/sha1"
	"crypto/sha256"
	"crypto/subtle"
)

// Account is a login. It holds what MySQL's two password exchanges need to
// verify a client, and never the password.
type Account struct {
	Name       string `json:"name"`
	NativeHash []byte `json:"native_hash"` // SHA1(SHA1(password))
	SHA2Hash   []byte `json:"sha2_hash"`   // SHA256(SHA256(password))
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
