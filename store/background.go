package store

import "context"

type backgroundKey struct{}

// Background marks the requests made under ctx as work that nobody waits for. Under a limit they give way to the others.
func Background(ctx context.Context) context.Context {
	return context.WithValue(ctx, backgroundKey{}, true)
}

// IsBackground reports whether ctx comes from Background.
func IsBackground(ctx context.Context) bool { return ctx.Value(backgroundKey{}) != nil }
