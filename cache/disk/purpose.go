package disk

import (
	"context"

	"github.com/cistern-db/cistern/store"
)

// Purpose is why a block is used. A block stands for the highest purpose that it has served.
type Purpose uint8

// The purposes, from the first to be evicted to the last.
const (
	Rewrite   Purpose = iota // one pass over rows that are being replaced, as by compaction
	LargeScan                // a query that would push out much of the cache
	Load                     // written through, or read to find keys
	warmUp                   // what would be Query, but in the background
	Query                    // all else
)

func (p Purpose) queries() bool { return p == LargeScan || p == Query }

type purposeKey struct{}

// For gives a purpose to the reads made under ctx. Without one they are a query's or, under
// store.Background, a warm-up's: cached like a query's, but not Hot.
func For(ctx context.Context, p Purpose) context.Context {
	return context.WithValue(ctx, purposeKey{}, p)
}

// PurposeOf returns that of the reads made under ctx.
func PurposeOf(ctx context.Context) Purpose {
	if p, ok := ctx.Value(purposeKey{}).(Purpose); ok {
		return p
	}
	if store.IsBackground(ctx) {
		return warmUp
	}
	return Query
}
