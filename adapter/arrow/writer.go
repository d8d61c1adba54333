package arrow

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/frame"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A writer stages one partition, a batch for each chunk.
type writer struct {
	*target
	catalog     variants.Catalog
	byName      map[string][]int // positions in the catalog's variants
	data, index *storage.Appender
}

func (t *target) Open(ctx context.Context, _ int, from loader.Position) (_ loader.Writer, err error) {
	var earlier part
	if from != nil {
		if earlier, err = t.part(from); err != nil {
			return nil, err
		}
	} else if t.loose {
		earlier.Catalog = variants.Declared(t.schema)
	}
	w := &writer{target: t, byName: map[string][]int{}}
	w.note(earlier.Catalog)
	if w.data, err = t.staging.Append(ctx, earlier.Data); err != nil {
		return nil, err
	}
	if w.index, err = t.staging.Append(ctx, earlier.Index); err != nil {
		return nil, errors.Join(err, w.data.Close())
	}
	if from == nil && t.whole {
		if _, err := w.data.Write(t.head(t.schema)); err != nil {
			return nil, errors.Join(err, w.Close())
		}
	}
	return w, nil
}

func (w *writer) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (_ loader.Commit, err error) {
	var (
		data   []byte
		header int64
		seen   variants.Catalog
	)
	failures := rows.NewFailures(chunk, fail)
	if failNullKeys(chunk, failures.Fail); !w.loose {
		chunk = cast.Chunk(chunk.In(scratch), w.schema, failures.Fail)
	}
	if chunk = failures.Without(chunk); !w.loose {
		data, header, err = w.message(scratch, chunk)
	} else if seen, err = catalogOf(chunk, scratch); err == nil {
		err = frame.With(chunk, func(frame []byte) error {
			data = rows.Clone(scratch, frame)
			return nil
		})
	}
	return func(_ context.Context, receipt loader.Receipt) error {
		w.note(seen)
		if _, err := w.index.Write(block{w.data.Size(), header, int64(len(data)) - header}.append(nil)); err != nil {
			return err
		}
		if _, err := w.data.Write(data); err != nil {
			return err
		}
		receipt.Written(chunk.Len())
		return nil
	}, err
}

func catalogOf(chunk rows.Rows, scratch *rows.Arena) (c variants.Catalog, _ error) {
	c.Names = chunk.Keys()
	for _, name := range c.Names {
		split, err := variants.Split(scratch, chunk.ColumnOrNull(name))
		if err != nil {
			return c, &rows.ValueError{Column: name, Err: err}
		}
		for _, v := range split {
			c.Variants = append(c.Variants, variants.Variant{Field: entry.Field{Name: name, Type: v.Type}, Filled: v.Valid == nil || v.Valid.Count(v.Len) > 0})
		}
	}
	return c, nil
}

func (w *writer) note(seen variants.Catalog) {
	all := &w.catalog
	for _, name := range seen.Names {
		if _, known := w.byName[name]; !known {
			name = strings.Clone(name)
			all.Names, w.byName[name] = append(all.Names, name), nil
		}
	}
	for _, v := range seen.Variants {
		same := w.byName[v.Name]
		if i := slices.IndexFunc(same, func(k int) bool { return all.Variants[k].Type.Equal(v.Type) }); i >= 0 {
			all.Variants[same[i]].Filled = all.Variants[same[i]].Filled || v.Filled
			continue
		}
		v.Field = variants.Own(v.Field)
		all.Variants, w.byName[v.Name] = append(all.Variants, v), append(same, len(all.Variants))
	}
}

func (w *writer) Checkpoint(context.Context) (_ loader.Position, err error) {
	p := part{Catalog: w.catalog, Schema: w.schema}
	if p.Index, err = w.index.Checkpoint(); err == nil {
		p.Data, err = w.data.Checkpoint()
	}
	return partFormat.Encode(p), err
}

func (w *writer) Finish(ctx context.Context) (_ loader.Position, err error) {
	p := part{Catalog: w.catalog, Schema: w.schema}
	if p.Index, err = w.index.Finish(); err == nil && w.whole {
		var batches []block
		if batches, err = w.blocks(ctx, p); err == nil {
			_, err = w.data.Write(w.tail(w.schema, batches))
		}
	}
	if err == nil {
		p.Data, err = w.data.Finish()
	}
	return partFormat.Encode(p), err
}

func (w *writer) Close() error { return errors.Join(w.data.Close(), w.index.Close()) }
