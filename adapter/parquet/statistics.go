package parquet

import (
	"bytes"
	"cmp"
	"math"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/keys"
)

// maxBound keeps long text out of the footer.
const maxBound = 128

// statistics lets readers skip a row group. distinct is nil, or where each value first appears.
func (b *buffer) statistics(distinct []int32) statistics {
	s := statistics{NullCount: thrift.New(int64(b.entries - b.count))}
	kind, physical := b.leaf.Type.Kind, b.leaf.physical
	switch {
	case b.count == 0 || kind == entry.KindJSON || kind == entry.KindDecimal && b.leaf.width == 16:
	case physical == format.Boolean:
		s.MinValue, s.MaxValue = numberBounds[uint8](b.data, nil)
	case physical == format.Int32 && kind.IsUnsigned():
		s.MinValue, s.MaxValue = numberBounds[uint32](b.data, distinct)
	case physical == format.Int32:
		s.MinValue, s.MaxValue = numberBounds[int32](b.data, distinct)
	case physical == format.Int64 && kind.IsUnsigned():
		s.MinValue, s.MaxValue = numberBounds[uint64](b.data, distinct)
	case physical == format.Int64:
		s.MinValue, s.MaxValue = numberBounds[int64](b.data, distinct)
	case physical == format.Float:
		s.MinValue, s.MaxValue = numberBounds[float32](b.data, distinct)
	case physical == format.Double:
		s.MinValue, s.MaxValue = numberBounds[float64](b.data, distinct)
	default:
		s.MinValue, s.MaxValue = b.textBounds(distinct)
	}
	return s
}

// numberBounds gives no bounds if there is a NaN, which readers do not agree on.
func numberBounds[T uint8 | int32 | uint32 | int64 | uint64 | float32 | float64](data []byte, distinct []int32) (least, most []byte) {
	values := unsafecast.Slice[T](data)
	if distinct != nil {
		picked := make([]T, len(distinct))
		for k, i := range distinct {
			picked[k] = values[i]
		}
		values = picked
	}
	low, high := values[0], values[0]
	for _, v := range values {
		if !(v >= low) || v > high { //nolint:staticcheck // unlike v < low, it holds for NaN
			if math.IsNaN(float64(v)) {
				return nil, nil
			}
			low, high = min(low, v), max(high, v)
		}
	}
	var zero T // of floats, the bounds must cover both zeros
	if low == 0 {
		low = -zero
	}
	if high == 0 {
		high = zero
	}
	return unsafecast.Slice[byte]([]T{low}), unsafecast.Slice[byte]([]T{high})
}

func (b *buffer) textBounds(distinct []int32) (least, most []byte) {
	least, most = b.value(0), b.value(0)
	low, high := keys.WordAt(least), keys.WordAt(most)
	for i := range cmp.Or(len(distinct), b.count) {
		if distinct != nil {
			i = int(distinct[i])
		}
		v := b.value(i)
		switch start := keys.WordAt(v); {
		case low < start && start < high: // most values, at a glance
		case bytes.Compare(v, least) < 0:
			least, low = v, start
		case bytes.Compare(v, most) > 0:
			most, high = v, start
		}
	}
	if max(len(least), len(most)) > maxBound {
		return nil, nil
	}
	return append([]byte{}, least...), append([]byte{}, most...)
}
