package transformer

import (
	"context"

	"github.com/rowmill/rowmill/rows"
)

// A Mapper calls a function on each row. See [Map].
type Mapper struct {
	f        func(rows.Row) (rows.Row, error)
	parallel bool
}

// Map replaces each row with what f returns. An error fails that row.
// f is called from one goroutine at a time, in order. The output's schema is open.
func Map(f func(rows.Row) (rows.Row, error)) Mapper { return Mapper{f: f} }

// Parallel lets f be called from several goroutines at once. The rows keep their order.
func (m Mapper) Parallel() Mapper {
	m.parallel = true
	return m
}

func (Mapper) String() string { return "Map(func)" }

// Bind implements [Transformer].
func (m Mapper) Bind(rows.Schema) (Operator, error) {
	return Operator{
		Schema: rows.OpenSchema(), Parallel: m.parallel, OneToOne: true,
		Apply: func(ctx context.Context, in rows.Rows, out Output) error {
			return emitMapped(ctx, in, out, m.f)
		},
	}, nil
}

func emitMapped(ctx context.Context, in rows.Rows, out Output, f func(rows.Row) (rows.Row, error)) error {
	built := rowEmitter{in: in, out: out}
	for i := range in.Len() {
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		row, err := f(in.Row(i))
		if err != nil {
			row, err = retry(out, err, in.Row(i), f)
		}
		if err == nil {
			err = built.append(row, i)
		}
		if err != nil && !out.Fail(i, err) {
			break
		}
		if err := built.emitIfFull(); err != nil {
			return err
		}
	}
	return built.emit()
}

func retry[In, Out any](out Output, failure error, in In, f func(In) (Out, error)) (result Out, err error) {
	err = out.Retry(failure, func() (err error) {
		result, err = f(in)
		return err
	})
	return result, err
}

// A rowEmitter gathers rows that were made from those of a chunk, and emits them as chunks.
type rowEmitter struct {
	in      rows.Rows
	out     Output
	builder rows.Builder
	from    []int32
}

const maxBuiltRows = 1 << 15

func (e *rowEmitter) append(row rows.Row, from int) error {
	if err := e.builder.Append(row); err != nil {
		return err
	}
	if e.from == nil {
		e.from = make([]int32, 0, e.in.Len()-from)
	}
	e.from = append(e.from, int32(from))
	return nil
}

func (e *rowEmitter) emitIfFull() error {
	if len(e.from) < maxBuiltRows && !e.builder.Sparse() {
		return nil
	}
	return e.emit()
}

func (e *rowEmitter) emit() error {
	if len(e.from) == 0 {
		return nil
	}
	chunk := e.builder.Rows().MadeFrom(e.in, e.from)
	e.from = e.from[:0]
	return e.out.Emit(chunk)
}

// Func replaces each chunk with what f returns. An error fails the run. f is called from one
// goroutine at a time, in order, with chunks of no fixed size. The output's schema is open.
func Func(f func(ctx context.Context, chunk rows.Rows) (rows.Rows, error)) Transformer {
	apply := func(ctx context.Context, in rows.Rows, out Output) error {
		chunk, err := f(ctx, in)
		if err != nil {
			if chunk, err = retry(out, err, in, func(in rows.Rows) (rows.Rows, error) { return f(ctx, in) }); err != nil {
				return err
			}
		}
		from := make([]int32, chunk.Len()) // f may reorder, so this only keeps the rows within the chunk's records
		for i := range from {
			from[i] = int32(min(i, in.Len()-1))
		}
		return out.Emit(chunk.MadeFrom(in, from))
	}
	return described{"Func(func)", func(rows.Schema) (Operator, error) {
		return Operator{Schema: rows.OpenSchema(), Apply: apply}, nil
	}}
}
