package transformer

import (
	"context"

	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// FlatMap replaces each row with the rows that f returns, which may be none. An error fails
// that row, and none of its results goes on. f is called as for [Map]. The output's schema is open.
func FlatMap(f func(rows.Row) ([]rows.Row, error)) Transformer {
	checked := func(row rows.Row) ([]rows.Row, error) {
		results, err := f(row)
		for i := 0; i < len(results) && err == nil; i++ {
			err = results[i].Err()
		}
		return results, err
	}
	apply := func(ctx context.Context, in rows.Rows, out Output) error {
		built, size := rowEmitter{in: in, out: out}, 0
		sizes := kernel.RowSizes(in.Arena(), in)
		for i := range in.Len() {
			if ctx.Err() != nil {
				return context.Cause(ctx)
			}
			results, err := checked(in.Row(i))
			if err != nil {
				results, err = retry(out, err, in.Row(i), checked)
			}
			if err != nil {
				if !out.Fail(i, err) {
					break
				}
				continue
			}
			for _, row := range results {
				if err := built.append(row, i); err != nil {
					return err
				}
				emit := built.emitIfFull
				if size += sizes[i]; size > maxBuiltBytes {
					size, emit = 0, built.emit
				}
				if err := emit(); err != nil {
					return err
				}
			}
		}
		return built.emit()
	}
	return described{"FlatMap(func)", func(rows.Schema) (Operator, error) {
		if f == nil {
			return Operator{}, errNilFunc
		}
		return Operator{Schema: rows.OpenSchema(), Apply: apply}, nil
	}}
}
