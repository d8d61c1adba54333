package flow

import (
	"context"
	"iter"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/rows"
)

// Structs is like [Flow.All], with each row decoded into a T as by [rows.ToStructs].
// Of a closed schema it reads only the columns that T has.
func Structs[T any](ctx context.Context, f Flow, options ...Option) iter.Seq2[T, error] {
	return iterate(ctx, f, options, "Structs()", func(t *terminal) converter[T] {
		var decoder rows.StructDecoder[T]
		spares := sync.Pool{New: func() any { return new([]T) }} // the caller gets only copies
		t.traits.Borrows = true
		t.bind = func(in rows.Schema) (_ barrier.Input, err error) {
			decoder, err = rows.NewStructDecoder[T](in)
			return barrier.Input{Passes: func(rows.ColumnSet) rows.ColumnSet { return fieldColumns(in, decoder) }}, err
		}
		return func(chunk rows.Rows, fail rows.Fail) iter.Seq[T] {
			good, skipped := chunk.Len(), 0
			items := spares.Get().(*[]T)
			*items = decoder.DecodeInto(*items, chunk, func(row int, err error) bool {
				if !fail(row, err) {
					good = min(good, row)
					return false
				}
				skipped++
				return true
			})
			return func(yield func(T) bool) {
				for i := range good - skipped {
					if !yield((*items)[i]) {
						return
					}
				}
				spares.Put(items)
			}
		}
	})
}

func fieldColumns[T any](in rows.Schema, decoder rows.StructDecoder[T]) rows.ColumnSet {
	if in.IsOpen() {
		return rows.ColumnSet{}
	}
	return rows.Only(slices.DeleteFunc(in.Names(), func(name string) bool { return !decoder.Wants(name) })...)
}
