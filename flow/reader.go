package flow

import (
	"context"
	"errors"
	"io"
	"runtime"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
)

// Reader makes a chunk step's reader of an extractor. T is [rows.Row], or a struct that is filled as
// by [rows.ToStructs]. A bad record is the error of one item, so the step can skip it.
// After a restart the reader goes on where it was, if the source is resumable, and refuses otherwise.
func Reader[T any](source extractor.Extractor) batch.Reader[T] { return &itemReader[T]{from: source} }

type itemReader[T any] struct {
	from   extractor.Extractor
	source extractor.Source
	cutter extractor.Cutter
	decode func(rows.Rows, rows.Fail) []T
	// Structs are copies, so their chunks can be built in an arena: one for the piece in hand, and one for the next.
	held, spare *rows.Arena
	scratch     rows.Arena

	state    []byte
	position []byte          // at which the scan started
	piece    extractor.Piece // in hand
	taken    int             // of its records, or of those from it on that an earlier run took
	items    []readItem[T]
	fault    error // that follows the items
}

type readItem[T any] struct {
	value T
	err   error
}

func savedBytes(c batch.ExecutionContext, key string) []byte {
	if !c.Has(key) {
		return nil
	}
	return c.Bytes(key)
}

func setBytes(c *batch.ExecutionContext, key string, value []byte) {
	if c.Delete(key); value != nil {
		c.SetBytes(key, value)
	}
}

func (r *itemReader[T]) Open(ctx context.Context, _ *batch.StepExecution, saved batch.ExecutionContext) (err error) {
	*r = itemReader[T]{from: r.from, position: savedBytes(saved, "position"), taken: int(saved.IntOr("taken", 0))}
	if (r.taken > 0 || r.position != nil) && !saved.Has("source") {
		return errors.New(r.from.String() + " cannot go on from the middle")
	}
	if r.source, err = r.from.Open(ctx, savedBytes(saved, "source")); err != nil {
		return err
	}
	if err := r.scan(ctx); err != nil {
		return errors.Join(err, r.Close())
	}
	return nil
}

func (r *itemReader[T]) scan(ctx context.Context) (err error) {
	if guesser, ok := r.source.(extractor.Guesser); ok && guesser.Guessing() {
		if err := guesser.Survey(ctx, extractor.Scan{}, runtime.GOMAXPROCS(0)); err != nil {
			return err
		}
	}
	if resumable, ok := r.source.(extractor.Resumable); ok {
		if r.state, err = resumable.State(); err != nil {
			return err
		}
	}
	var isRow bool
	if r.decode, isRow = any(listRows).(func(rows.Rows, rows.Fail) []T); !isRow {
		decoder, err := rows.NewStructDecoder[T](r.source.Schema())
		if err != nil {
			return err
		}
		r.decode, r.held, r.spare = decoder.Decode, new(rows.Arena), new(rows.Arena)
	}
	cutter, err := r.source.Scan(ctx, extractor.Scan{From: r.position})
	if err == nil {
		r.cutter = cutter
	}
	return err
}

func listRows(chunk rows.Rows, _ rows.Fail) []rows.Row {
	list := make([]rows.Row, chunk.Len())
	for i := range list {
		list[i] = chunk.Row(i)
	}
	return list
}

func (r *itemReader[T]) Read(ctx context.Context) (zero T, _ error) {
	for r.taken >= len(r.items) {
		if r.fault != nil {
			return zero, r.fault
		}
		if r.scratch.Reset(); r.spare != nil {
			r.spare.Reset()
		}
		piece, err := r.cutter.Cut(ctx, extractor.Memory{Chunks: r.spare, Scratch: &r.scratch})
		if err == io.EOF || batch.IsTransient(err) { //nolint:errorlint // a wrapped EOF is a failure
			return zero, err
		} else if err != nil {
			r.fault = batch.Fatal(err)
			continue
		}
		r.piece, r.taken = piece, r.taken-len(r.items)
		r.held, r.spare = r.spare, r.held
		r.load(piece)
	}
	r.taken++
	return r.items[r.taken-1].value, r.items[r.taken-1].err
}

// load makes an item of each of a piece's records.
func (r *itemReader[T]) load(piece extractor.Piece) {
	decoded, fault := piece.Decode()
	r.items, r.fault = append(r.items[:0], make([]readItem[T], decoded.Len())...), batch.Fatal(fault)
	for _, failure := range decoded.Failures {
		r.items[failure.Record].err = rows.Locate(failure.Err, failure.Err.Place)
	}
	for _, chunk := range decoded.Chunks {
		values := r.decode(chunk, func(row int, err error) bool {
			r.items[chunk.Record(row)].err = rows.Locate(err, chunk.Place(row))
			return true
		})
		for i := range chunk.Len() {
			if item := &r.items[chunk.Record(i)]; item.err == nil {
				item.value, values = values[0], values[1:]
			}
		}
	}
}

func (r *itemReader[T]) Save(_ context.Context, c *batch.ExecutionContext) error {
	setBytes(c, "source", r.state)
	position, taken := r.position, r.taken
	switch {
	case r.piece != nil && taken > 0:
		position, taken = extractor.Resume(r.piece, taken)
	case r.piece != nil:
		position = r.piece.Position()
	}
	setBytes(c, "position", position)
	c.SetInt("taken", int64(taken))
	return nil
}

func (r *itemReader[T]) Close() (err error) {
	if r.cutter != nil {
		err = r.cutter.Close()
	}
	return errors.Join(err, r.source.Close(context.Background()))
}
