package transformer

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/rows"
)

// Offset leaves out the first n rows.
func Offset(n int) Transformer {
	apply := func(_ context.Context, in rows.Rows, out Output) error {
		seen, _ := out.Seen()
		from := min(max(int64(n)-seen, 0), int64(in.Len()))
		return out.Emit(in.Slice(int(from), in.Len()))
	}
	return described{fmt.Sprintf("Offset(%d)", n), func(in rows.Schema) (Operator, error) {
		if n < 0 {
			return Operator{}, errNegativeCount
		}
		return Operator{Schema: in, Apply: apply, Pure: true, Positional: true, Passes: unchanged}, nil
	}}
}

// Until keeps the rows before the first for which the condition is true, and stops the source
// there unless a loader before it needs the rest.
func Until(condition expr.Expr) Transformer {
	return described{fmt.Sprintf("Until(%s)", condition), func(in rows.Schema) (Operator, error) {
		bound, op, err := bindCondition(condition, in)
		op.Positional = true
		op.Apply = func(_ context.Context, in rows.Rows, out Output) error {
			if seen, kept := out.Seen(); seen > kept {
				return nil
			}
			failures := map[int]error{} // count only before the end, which is not yet known
			met := bound.Match(in, func(row int, err error) bool {
				failures[row] = err
				return true
			})
			end := 0
			for end < in.Len() && !met.Get(end) {
				end++
			}
			kept := in.Slice(0, end)
			failed := rows.NewFailures(kept, out.Fail)
			for _, row := range slices.Sorted(maps.Keys(failures)) {
				if row >= end || !failed.Fail(row, failures[row]) {
					break
				}
			}
			if end < in.Len() {
				out.Stop(end + 1)
			}
			return out.Emit(failed.Without(kept))
		}
		return op, err
	}}
}

// Sample keeps each row with a probability of fraction. Which rows it keeps depends on the seed
// and on their numbers alone, and a larger fraction keeps all that a smaller one does.
func Sample(fraction float64, seed uint64) Transformer {
	const bits = 53
	key := xxh3.HashString(fmt.Sprint(seed)) // so that near seeds give unrelated samples
	apply := func(_ context.Context, in rows.Rows, out Output) error {
		seen, _ := out.Seen()
		keep, bound := rows.NewBitmap(in.Arena(), in.Len(), false), uint64(fraction*(1<<bits))
		for i := range in.Len() {
			var number [8]byte
			if binary.LittleEndian.PutUint64(number[:], uint64(seen)+uint64(i)); xxh3.HashSeed(number[:], key)>>(64-bits) < bound {
				keep.Set(i)
			}
		}
		return out.Emit(in.Filter(keep))
	}
	return described{fmt.Sprintf("Sample(%v, %d)", fraction, seed), func(in rows.Schema) (Operator, error) {
		if fraction >= 0 && fraction <= 1 {
			return Operator{Schema: in, Apply: apply, Pure: true, Positional: true, Passes: unchanged}, nil
		}
		return Operator{}, errors.New("the fraction must be from 0 to 1")
	}}
}
