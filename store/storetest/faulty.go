package storetest

import (
	"bytes"
	"context"
	"errors"
	"iter"
	"sync"

	"github.com/cistern-db/cistern/store"
)

// ErrInjected is the error of every injected fault.
var ErrInjected = errors.New("injected store fault")

// Fault is what happens to one call.
type Fault uint8

const (
	// Pass lets the call through.
	Pass Fault = iota
	// FailBefore fails the call with no effect.
	FailBefore
	// FailAfter fails the call after it has taken effect.
	FailAfter
	// ActLate fails the call now; a Put or Delete takes effect in Settle.
	ActLate
)

// Rule picks the fault of a call; List passes its prefix as the name. It runs
// on the caller's goroutine with no lock held, so it may block to delay a call.
type Rule func(op store.Op, name string) Fault

// Faulty is a Bucket that fails as its rule says.
type Faulty struct {
	bucket store.Bucket

	mu   sync.Mutex
	rule Rule
	late []func(context.Context) error
}

// NewFaulty wraps b, and passes every call until SetRule.
func NewFaulty(b store.Bucket) *Faulty { return &Faulty{bucket: b} }

// SetRule replaces the rule. Nil passes every call.
func (f *Faulty) SetRule(rule Rule) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.rule = rule
}

// Settle applies the calls that ActLate held back, in order.
func (f *Faulty) Settle(ctx context.Context) error {
	f.mu.Lock()
	late := f.late
	f.late = nil
	f.mu.Unlock()
	var err error
	for _, act := range late {
		err = errors.Join(err, act(ctx))
	}
	return err
}

func (f *Faulty) pick(op store.Op, name string) Fault {
	f.mu.Lock()
	rule := f.rule
	f.mu.Unlock()
	if rule == nil {
		return Pass
	}
	return rule(op, name)
}

func (f *Faulty) write(ctx context.Context, fault Fault, act func(context.Context) error) error {
	switch fault {
	case Pass:
		return act(ctx)
	case FailAfter:
		return errors.Join(ErrInjected, act(ctx))
	case ActLate:
		f.mu.Lock()
		defer f.mu.Unlock()
		f.late = append(f.late, act)
	}
	return ErrInjected
}

// Put implements store.Bucket.
func (f *Faulty) Put(ctx context.Context, name string, data []byte) error {
	fault := f.pick(store.OpPut, name)
	if fault == ActLate {
		data = bytes.Clone(data)
	}
	return f.write(ctx, fault, func(ctx context.Context) error { return f.bucket.Put(ctx, name, data) })
}

// Delete implements store.Bucket.
func (f *Faulty) Delete(ctx context.Context, name string) error {
	return f.write(ctx, f.pick(store.OpDelete, name), func(ctx context.Context) error { return f.bucket.Delete(ctx, name) })
}

// Get implements store.Bucket.
func (f *Faulty) Get(ctx context.Context, name string) ([]byte, error) {
	if f.pick(store.OpGet, name) != Pass {
		return nil, ErrInjected
	}
	return f.bucket.Get(ctx, name)
}

// ReadAt implements store.Bucket. FailAfter fills half of p first.
func (f *Faulty) ReadAt(ctx context.Context, name string, p []byte, off int64) error {
	switch f.pick(store.OpReadAt, name) {
	case Pass:
		return f.bucket.ReadAt(ctx, name, p, off)
	case FailAfter:
		return errors.Join(ErrInjected, f.bucket.ReadAt(ctx, name, p[:len(p)/2], off))
	}
	return ErrInjected
}

// List implements store.Bucket. FailAfter yields every object first.
func (f *Faulty) List(ctx context.Context, prefix string) iter.Seq2[store.Object, error] {
	return func(yield func(store.Object, error) bool) {
		fault := f.pick(store.OpList, prefix)
		if fault == Pass || fault == FailAfter {
			for o, err := range f.bucket.List(ctx, prefix) {
				if !yield(o, err) || err != nil {
					return
				}
			}
		}
		if fault != Pass {
			yield(store.Object{}, ErrInjected)
		}
	}
}
