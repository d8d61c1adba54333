package replay

import (
	"context"
	"errors"
	"sync"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
)

// A Cache is filled once and then read, as an extractor, by any number of runs.
type Cache struct {
	schema rows.Schema
	space  *spill.Space
	writer *spill.Writer
	piles  []spill.Pile // by partition

	mu      sync.Mutex
	digest  *uint64 // once a job has needed it
	readers int
	closed  bool
}

// NewCache returns an empty cache for rows of env's schema, of which env.Memory bytes stay in memory.
func NewCache(env barrier.Env) *Cache {
	space := spill.Open(env, env.Memory)
	return &Cache{schema: env.Schema, space: space, writer: space.NewWriter(), piles: make([]spill.Pile, env.Partitions)}
}

// Add keeps a chunk, which must share no memory, as the next of its partition.
func (c *Cache) Add(ctx context.Context, partition int, chunk rows.Rows) error {
	return c.writer.Append(ctx, &c.piles[partition], chunk)
}

// Seal follows the last Add.
func (c *Cache) Seal() error { return c.writer.Flush() }

// Close frees the rows, as soon as no run is reading them.
func (c *Cache) Close(ctx context.Context) error {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.closed = true
	return c.freeIfUnused(ctx)
}

func (c *Cache) freeIfUnused(ctx context.Context) error {
	if !c.closed || c.readers > 0 || c.space == nil {
		return nil
	}
	err := errors.Join(c.writer.Close(), c.space.Close(ctx, false))
	c.space = nil
	return err
}

func (*Cache) String() string { return "cache" }

var digestFormat = stored.Format[uint64]{Name: "digest of a cache", Version: 1}

// Open implements [extractor.Extractor].
func (c *Cache) Open(ctx context.Context, saved []byte) (extractor.Source, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.closed {
		return nil, errors.New("the cache is closed")
	}
	if saved != nil {
		was, err := digestFormat.Decode(saved)
		if err != nil {
			return nil, err
		}
		if is, err := c.sum(ctx); err != nil {
			return nil, err
		} else if is != was {
			return nil, extractor.ErrChanged
		}
	}
	c.readers++
	return cacheSource{c}, nil
}

// sum adds up a hash of each value with its column and row, so that the chunks do not matter.
func (c *Cache) sum(ctx context.Context) (sum uint64, err error) {
	if c.digest != nil {
		return *c.digest, nil
	}
	var scratch rows.Arena
	var n uint64
	err = c.space.Read(c.piles...).Each(ctx, func(chunk rows.Rows) error {
		for k, f := range chunk.Schema().Fields() {
			scratch.Reset()
			column, seed := chunk.Column(k), xxh3.HashString(f.Name)+n
			encoded := keys.Encode(&scratch, chunk.Len(), []keys.Field{{Type: entry.AnyType}}, []rows.Column{*column})
			for i := range chunk.Len() {
				if !column.IsNull(i) {
					sum += xxh3.HashSeed(encoded.Bytes(i), seed+uint64(i))
				}
			}
		}
		n += uint64(chunk.Len())
		return nil
	})
	if err != nil {
		return 0, err
	}
	c.digest = new(sum + n)
	return *c.digest, nil
}

type cacheSource struct{ cache *Cache }

func (s cacheSource) Schema() rows.Schema { return s.cache.schema }

func (s cacheSource) Scan(ctx context.Context, scan extractor.Scan) (extractor.Cutter, error) {
	c := s.cache
	return barrier.Results(c.String(), c.schema, c.space.Read(c.piles...).NextBatch).Scan(ctx, scan)
}

func (s cacheSource) State() ([]byte, error) {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	sum, err := s.cache.sum(context.Background())
	return digestFormat.Encode(sum), err
}

func (s cacheSource) Close(ctx context.Context) error {
	s.cache.mu.Lock()
	defer s.cache.mu.Unlock()
	s.cache.readers--
	return s.cache.freeIfUnused(ctx)
}
