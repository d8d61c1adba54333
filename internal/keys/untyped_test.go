package keys

import (
	"bytes"
	"math"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

func TestFastPathsEncodeAsSingleValuesDo(t *testing.T) {
	for _, list := range [][]any{
		{0, nil, -1, -1 << 53, 1<<53 - 1}, {1<<53 + 1, 1}, {math.MinInt64, math.MaxInt64},
		{0.5, nil, math.NaN(), math.Copysign(0, -1)}, {"", nil, "a text of more than one block"}, {"\x00", "a"},
		{1, "a", nil, 1.5, true, []int{1}},
	} {
		values := make([]entry.Value, len(list))
		for i := range list {
			values[i], _ = rows.ValueOf(list[i])
		}
		c := rows.ColumnOf(nil, values)
		got, want := encodeUntyped(nil, &c), encodeValues(nil, &c)
		for i := range list {
			if !bytes.Equal(got.Bytes(i), want.Bytes(i)) {
				t.Errorf("%v is %x, want %x", list[i], got.Bytes(i), want.Bytes(i))
			}
		}
	}
}
