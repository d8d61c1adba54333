package transformer

import (
	"context"
	"errors"
	"fmt"
	"slices"

	lru "github.com/hashicorp/golang-lru/v2"

	"github.com/rowmill/rowmill/rows"
)

// A Finder adds columns that a function looks up. See [Lookup].
type Finder[K comparable, V any] struct {
	column    string
	find      func(context.Context, []K) (map[K]V, error)
	chunkSize int
	cacheSize int
	required  bool
}

// Lookup adds the fields of the struct that find gives for each row's key, named as
// [rows.SchemaOf] says. They are null for a key that find leaves out, and for a null key.
// A field named as the key's column is left out, and any other clash of names is an error.
//
// find is asked for several distinct keys at once, from one goroutine at a time, and its answers,
// the absent ones too, are remembered during the run. An error from it fails the run.
func Lookup[K comparable, V any](column string, find func(ctx context.Context, keys []K) (map[K]V, error)) Finder[K, V] {
	return Finder[K, V]{column: column, find: find, chunkSize: 1000, cacheSize: 100_000}
}

// ChunkSize sets the most keys in one call. The default is 1,000.
func (f Finder[K, V]) ChunkSize(n int) Finder[K, V] {
	f.chunkSize = n
	return f
}

// CacheSize sets how many of the keys last used are remembered. The default is 100,000.
func (f Finder[K, V]) CacheSize(n int) Finder[K, V] {
	f.cacheSize = n
	return f
}

// Required fails each row for which nothing is found, with [ErrNotFound].
func (f Finder[K, V]) Required() Finder[K, V] {
	f.required = true
	return f
}

// ErrNotFound is the failure of a row whose key a required [Lookup] did not find.
var ErrNotFound = errors.New("the lookup found nothing for the key")

func (f Finder[K, V]) String() string {
	text := fmt.Sprintf("Lookup(%q, %T)", f.column, map[K]V(nil))
	if f.required {
		text += ".Required()"
	}
	return text
}

// Bind implements [Transformer].
func (f Finder[K, V]) Bind(in rows.Schema) (Operator, error) {
	if f.find == nil {
		return Operator{}, errNilFunc
	}
	if f.chunkSize < 1 || f.cacheSize < 1 {
		return Operator{}, errors.New("ChunkSize and CacheSize must be at least 1")
	}
	asked := f.column
	f.column = in.Resolve(asked)
	if _, err := in.Type(f.column); err != nil {
		return Operator{}, err
	}
	found, err := rows.SchemaOf[V]()
	if err != nil {
		return Operator{}, err
	}
	added := found.Keep(func(name string) bool { return name != asked && name != f.column })
	cache, _ := lru.New[K, *V](f.cacheSize) // the size is positive
	l := lookup[K, V]{f, added.Names(), cache}
	out, err := adding(in, added.Fields()...)
	return Operator{
		Schema: out, OneToOne: true, Reads: []string{f.column}, Apply: l.apply,
		Passes: func(wanted rows.ColumnSet) rows.ColumnSet { return wanted.With(l.names...) }, // a clash must show
	}, err
}

// A lookup is a finder in one run.
type lookup[K comparable, V any] struct {
	Finder[K, V]
	names []string
	cache *lru.Cache[K, *V] // nil stands for a key that was not found
}

func (l lookup[K, V]) apply(ctx context.Context, in rows.Rows, out Output) error {
	failed := rows.NewFailures(in, out.Fail)
	for _, name := range l.names {
		failWithKey(in, name, failed.Fail)
	}
	keys, at := l.distinctKeys(in, failed.Fail)
	answers, err := l.answers(ctx, keys, out)
	if err != nil {
		return err
	}
	var values []V
	position := make([]int32, len(answers))
	for k, answer := range answers {
		if position[k] = -1; answer != nil {
			position[k], values = int32(len(values)), append(values, *answer)
		}
	}
	found, err := rows.FromStructs(values)
	if err != nil {
		return err
	}
	key := in.ColumnOrNull(l.column)
	for i := range at {
		if at[i] >= 0 {
			at[i] = position[at[i]]
		}
		if at[i] < 0 && l.required {
			failed.Fail(i, valueError(l.column, &key, i, ErrNotFound))
		}
	}
	for _, name := range l.names {
		in = in.With(name, new(found.ColumnOrNull(name)).TakeOrNull(in.Arena(), at))
	}
	return out.Emit(failed.Without(in))
}

// distinctKeys returns the chunk's keys, and for each row which it has, or -1.
func (l lookup[K, V]) distinctKeys(in rows.Rows, fail rows.Fail) (keys []K, at []int32) {
	in, at = in.Select(l.column), make([]int32, in.Len())
	index := map[K]int32{}
	for i := range at {
		if at[i] = -1; in.Column(0).IsNull(i) {
			continue
		}
		key, err := rows.Value[K](in.Row(i), l.column)
		if err != nil {
			fail(i, err)
			continue
		}
		k, seen := index[key]
		if !seen {
			key, _ = rows.Value[K](in.Row(i).Clone(), l.column) // so that the cache keeps no chunk alive
			k, keys = int32(len(keys)), append(keys, key)
			index[key] = k
		}
		at[i] = k
	}
	return keys, at
}

func (l lookup[K, V]) answers(ctx context.Context, keys []K, out Output) ([]*V, error) {
	answers := make([]*V, len(keys))
	var unknown []int
	for k, key := range keys {
		var known bool
		if answers[k], known = l.cache.Get(key); !known {
			unknown = append(unknown, k)
		}
	}
	ask := func(batch []int) (map[K]V, error) {
		asked := make([]K, len(batch)) // find's to keep or change
		for i, k := range batch {
			asked[i] = keys[k]
		}
		return l.find(ctx, asked)
	}
	for batch := range slices.Chunk(unknown, l.chunkSize) {
		found, err := ask(batch)
		if err != nil {
			if found, err = retry(out, err, batch, ask); err != nil {
				return nil, err
			}
		}
		for _, k := range batch {
			if value, ok := found[keys[k]]; ok {
				answers[k] = &value
			}
			l.cache.Add(keys[k], answers[k])
		}
	}
	return answers, nil
}
