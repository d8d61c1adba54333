package flow

import (
	"context"
	"crypto/rand"
	"errors"

	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/replay"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A Cache is a flow that starts at rows which were computed once. Any number of runs may read
// it, also at the same time. A [Job] restarts from any cache that holds the same rows.
type Cache struct {
	Flow
	held *replay.Cache
}

// Close frees the rows. Runs that have begun still get them all.
func (c Cache) Close() error {
	if c.held == nil {
		return nil
	}
	return c.held.Close(context.Background())
}

const defaultCacheMemory = 64 << 20

// Cache runs the flow and keeps its rows for later flows: up to a quarter of [MemoryLimit] in
// memory, or 64 MiB without one, and the rest on disk. Like [Flow.Fetch], it refuses [Job].
func (f Flow) Cache(ctx context.Context, options ...Option) (Cache, error) {
	o, err := newOptions(options)
	if err != nil {
		return Cache{}, err
	}
	env := barrier.Env{Memory: defaultCacheMemory, Store: o.SpillStore, Folder: o.SpillFolder}
	if o.Memory > 0 {
		env.Memory = o.Memory / 4
	}
	var c Cache
	var abandoned error // from the attempts before a start over
	t := &terminal{
		name: "Cache()", traits: loader.Traits{Staged: true, Borrows: true},
		reset: func(setup loader.Setup) {
			env.Setup = loader.Setup{Schema: setup.Schema, Run: rand.Text(), Partitions: setup.Partitions}
			abandoned, c.held = errors.Join(abandoned, c.Close()), replay.NewCache(env)
		},
		encode: func(partition int, chunk rows.Rows, _ rows.Fail) (loader.Commit, error) {
			kept, err := rows.Concat(chunk)
			return func(ctx context.Context, _ loader.Receipt) error { return c.held.Add(ctx, partition, kept) }, err
		},
	}
	if err = f.then(plan.Node{Loader: t}).deliver(ctx, t, options); err == nil {
		err = c.held.Seal()
	}
	if err != nil || abandoned != nil {
		return Cache{}, errors.Join(err, abandoned, c.Close())
	}
	c.last = &plan.Node{Site: plan.Caller(0), Extractor: c.held}
	return c, nil
}
