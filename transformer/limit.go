package transformer

import (
	"context"
	"errors"
	"fmt"

	"github.com/rowmill/rowmill/rows"
)

var errNegativeCount = errors.New("the number of rows is negative")

// Limit keeps the first n rows, and stops the source unless a loader before it needs the rest.
func Limit(n int) Transformer {
	apply := func(_ context.Context, in rows.Rows, out Output) error {
		_, kept := out.Seen()
		if left := int64(n) - kept; left <= int64(in.Len()) {
			out.Stop(int(left))
			in = in.Slice(0, int(left))
		}
		return out.Emit(in)
	}
	return described{fmt.Sprintf("Limit(%d)", n), func(in rows.Schema) (Operator, error) {
		if n < 0 {
			return Operator{}, errNegativeCount
		}
		return Operator{Schema: in, Apply: apply, Pure: true, Positional: true, Limit: int64(max(n, 1)), Passes: unchanged}, nil
	}}
}
