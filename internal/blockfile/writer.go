package blockfile

import (
	"context"
	"fmt"
	"slices"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/frame"
	"github.com/rowmill/rowmill/internal/variants"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

type writer[S any] struct {
	*target[S]
	done    part[S]
	out     *storage.Appender
	failure error // of a write, some of which may be out already, so that none can follow
}

func (w *writer[S]) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	if w.deferred {
		return w.keep(chunk, scratch, fail)
	}
	for _, name := range chunk.Keys() {
		if !w.schema.IsOpen() && w.schema.Index(name) < 0 {
			return nil, fmt.Errorf("the rows have a column %q that their schema lacks", name)
		}
	}
	data, n, summary := w.format.Encode(scratch, chunk, w.schema.Fields(), fail)
	return func(_ context.Context, receipt loader.Receipt) error {
		return w.commit(receipt, w.schema, data, n, summary)
	}, nil
}

// keep stages a chunk as it is. It encodes it too, so that a row fails while its place is known.
func (w *writer[S]) keep(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	failures := rows.NewFailures(chunk.In(scratch), fail)
	w.format.Encode(scratch, chunk, columnsOf(chunk), failures.Fail)
	if chunk = failures.Without(chunk); chunk.Len() == 0 {
		return func(context.Context, loader.Receipt) error { return nil }, nil
	}
	var data []byte
	err := frame.With(chunk, func(encoded []byte) error {
		data = rows.Clone(scratch, encoded)
		return nil
	})
	columns := columnsOf(chunk)
	return func(_ context.Context, receipt loader.Receipt) error {
		w.done.Seen = unite(w.done.Seen, columns)
		return w.commit(receipt, w.done.Seen, data, chunk.Len(), *new(S))
	}, err
}

func (w *writer[S]) commit(receipt loader.Receipt, columns rows.Schema, data []byte, n int, summary S) error {
	var err error
	if columns.Len() > 0 { // else they may yet come
		err = w.format.Check(columns.Fields(), w.done.Rows+int64(n))
	}
	if err == nil {
		err = w.write(data, n, summary)
	}
	if err == nil {
		receipt.Written(n)
	}
	return err
}

func (w *writer[S]) write(data []byte, n int, summary S) error {
	if w.failure == nil {
		_, w.failure = w.out.Write(data)
		w.done.Rows, w.done.Summary = w.done.Rows+int64(n), w.format.Join(w.done.Summary, summary)
	}
	return w.failure
}

func (w *writer[S]) Checkpoint(context.Context) (loader.Position, error) {
	return w.position(w.out.Checkpoint())
}

func (w *writer[S]) Finish(context.Context) (loader.Position, error) {
	return w.position(w.out.Finish())
}

func (w *writer[S]) position(content storage.Content, err error) (loader.Position, error) {
	if err != nil {
		return nil, err
	}
	p := w.done
	p.Content = content
	return partFormat[S]().Encode(p), nil
}

func (w *writer[S]) Close() error { return w.out.Close() }

// columnsOf returns a chunk's keys, each with a type that holds its values. Nulls alone have the null type.
func columnsOf(chunk rows.Rows) (columns []entry.Field) {
	for _, name := range chunk.Keys() {
		c := chunk.ColumnOrNull(name)
		t, ok := cast.CommonOf(&c)
		if c.Valid != nil && c.Valid.Count(c.Len) == 0 {
			t = entry.NullType
		} else if !ok {
			t = entry.JSONType
		}
		columns = append(columns, variants.Own(entry.Field{Name: name, Type: t}))
	}
	return columns
}

// unite adds columns, and widens those that are known: to JSON if no other type holds both.
func unite(known rows.Schema, more []entry.Field) rows.Schema {
	var all variants.Catalog
	for _, f := range slices.Concat(known.Fields(), more) {
		if all.Names = append(all.Names, f.Name); !f.Type.Holds(entry.KindAny) { // else the chunks tell
			all.Variants = append(all.Variants, variants.Variant{Field: f})
		}
	}
	return rows.NewSchema(variants.Unite(all)...)
}
