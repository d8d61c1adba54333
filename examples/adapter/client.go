// Package adapter is the example of docs/adapters.md: an extractor and a loader for a key-value store.
package adapter

import "context"

// A Pair is one record of the store.
type Pair struct {
	Key   string  `rowmill:"key"`
	Value *string `rowmill:"value"`
}

// A Client is what the store's own library offers.
type Client interface {
	// List returns a page of the pairs whose keys are above after, in order.
	List(ctx context.Context, after string) ([]Pair, error)
	Put(ctx context.Context, pairs []Pair) error
}
