// Package store keeps immutable objects in S3 or in a directory.
//
// Every Bucket is strongly consistent: once Put or Delete has returned, every
// later call sees its effect, from any process. A Put that returns an error may
// still take effect, even later, but never in part.
package store

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

var (
	// ErrNotFound marks a read of an object that does not exist.
	ErrNotFound = errors.New("no such object")
	// ErrRange marks a read of bytes that lie outside the object.
	ErrRange = errors.New("range lies outside the object")
	// ErrName marks a name that CheckName refuses.
	ErrName = errors.New("invalid object name")
)

// Bucket is a set of named objects, safe for concurrent use. Names satisfy
// CheckName, and no object's name is the folder of another.
type Bucket interface {
	// Put is atomic, and durable when it returns. It does not keep data.
	Put(ctx context.Context, name string, data []byte) error
	// Get returns the whole object. The caller owns the result.
	Get(ctx context.Context, name string) ([]byte, error)
	// ReadAt fills p or fails. An empty p reads nothing and succeeds.
	ReadAt(ctx context.Context, name string, p []byte, off int64) error
	// Delete succeeds if the object is already gone.
	Delete(ctx context.Context, name string) error
	// List yields the objects whose names begin with prefix, and ends after an
	// error. Those of one folder come in byte order; S3 servers disagree on
	// where a subfolder sorts.
	List(ctx context.Context, prefix string) iter.Seq2[Object, error]
}

// Object is one entry of a listing.
type Object struct {
	Name string
	Size int64
}

const (
	maxName    = 1024 // S3's limit
	maxElement = 255  // that of file systems
)

// CheckName accepts the names that mean the same in every bucket: non-empty
// elements joined by '/'. No element begins with a dot, which keeps a name
// below the root and apart from temporary files.
func CheckName(name string) error {
	if len(name) > maxName {
		return fmt.Errorf("%w: longer than %d bytes", ErrName, maxName)
	}
	if !utf8.ValidString(name) || strings.ContainsRune(name, '\\') || strings.ContainsFunc(name, unicode.IsControl) {
		return fmt.Errorf("%w: it must be UTF-8 with no backslash or control character", ErrName)
	}
	for element := range strings.SplitSeq(name, "/") {
		if element == "" || element[0] == '.' || len(element) > maxElement {
			return fmt.Errorf("%w: each part must have 1 to %d bytes and not begin with a dot", ErrName, maxElement)
		}
	}
	return nil
}

// CheckPrefix accepts what some valid name could begin with.
func CheckPrefix(prefix string) error {
	if prefix == "" {
		return nil
	}
	return CheckName(strings.TrimSuffix(prefix, "/"))
}

// call runs one operation on one object, and names both in its error.
func call(ctx context.Context, op Op, name string, do func() error) error {
	err := ctx.Err()
	if err == nil {
		err = CheckName(name)
	}
	if err == nil {
		err = do()
	}
	return describe(op, name, err)
}

// listing turns walk, which stops when visit returns false, into List's result.
func listing(ctx context.Context, prefix string, walk func(visit func(Object) bool) error) iter.Seq2[Object, error] {
	return func(yield func(Object, error) bool) {
		more := true
		err := CheckPrefix(prefix)
		if err == nil {
			err = walk(func(o Object) bool {
				if ctx.Err() != nil {
					return false
				}
				more = yield(o, nil)
				return more
			})
		}
		if err == nil {
			err = ctx.Err() // a cancelled walk must not pass for a complete one
		}
		if more && err != nil {
			yield(Object{}, describe(OpList, prefix, err))
		}
	}
}

func describe(op Op, name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("store: %s %q: %w", op, name, err)
}
