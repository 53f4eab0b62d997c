package store

import (
	"context"

	"github.com/cistern-db/cistern/store/limit"
)

// A context says how its requests are treated under a limit. One that says nothing is foreground.
type urgencyKey struct{}

type marker struct {
	limit.Urgency
	errand bool // Hurry may raise it
}

var foreground = mark(limit.Foreground)

func mark(class limit.Class) *marker {
	m := new(marker)
	m.Raise(class)
	return m
}

func markerOf(ctx context.Context) *marker {
	if m, ok := ctx.Value(urgencyKey{}).(*marker); ok {
		return m
	}
	return foreground
}

// Background marks the requests made under ctx as work that nobody waits for. Under a limit they give way to the others.
func Background(ctx context.Context) context.Context {
	return context.WithValue(ctx, urgencyKey{}, mark(limit.Background))
}

// ClassOf returns how urgent the requests made under ctx are now.
func ClassOf(ctx context.Context) limit.Class { return markerOf(ctx).Class() }

// IsBackground reports whether the requests made under ctx give way.
func IsBackground(ctx context.Context) bool { return ClassOf(ctx) == limit.Background }

// IsUrgent reports whether other groups wait for the requests made under ctx, so that they should join no queue.
func IsUrgent(ctx context.Context) bool { return ClassOf(ctx) > limit.Foreground }

// Duty marks work for the whole warehouse, which the limit of the group that happens to do it must not delay.
func Duty(ctx context.Context) context.Context {
	return context.WithValue(ctx, urgencyKey{}, mark(limit.Duty))
}

// Shared returns a context for work on behalf of several callers. Its requests, also those
// that already wait, are as urgent as the most urgent caller that was passed to join.
func Shared(ctx context.Context) (_ context.Context, join func(caller context.Context)) {
	m := new(marker)
	return context.WithValue(ctx, urgencyKey{}, m), func(caller context.Context) { m.Raise(markerOf(caller).Class()) }
}

// Errand returns a context for one piece of work, which Hurry can speed up.
func Errand(ctx context.Context) context.Context {
	m := mark(markerOf(ctx).Class())
	m.errand = true
	return context.WithValue(ctx, urgencyKey{}, m)
}

// Hurry says that other groups now wait for the Errand that ctx belongs to, if any. From
// here on its requests go at once, and the group makes up for them afterwards.
func Hurry(ctx context.Context) {
	if m := markerOf(ctx); m.errand {
		m.Raise(limit.Blocking)
	}
}
