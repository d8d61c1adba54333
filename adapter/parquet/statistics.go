package parquet

import (
	"bytes"
	"math"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/rows"
)

// maxBound keeps long text out of the footer.
const maxBound = 128

// statistics lets readers skip the row group whose whole column the stretch is.
func (s *stretch) statistics(l *leaf) statistics {
	stats := statistics{NullCount: thrift.New(s.nulls)}
	if s.unbounded || len(s.bounds) == 0 {
		return stats
	}
	all := buffer{leaf: l, count: len(s.bounds), offsets: []int32{0}}
	for _, bound := range s.bounds {
		all.data = append(all.data, bound...)
		all.offsets = append(all.offsets, int32(len(all.data)))
	}
	if bounds := all.bounds(nil, nil); max(len(bounds[0]), len(bounds[1])) <= maxBound {
		stats.MinValue, stats.MaxValue = bounds[0], bounds[1]
	}
	return stats
}

// bounds returns the least and the greatest of the values, or of those at the given positions.
// It returns nil if they have no order that readers agree on.
func (b *buffer) bounds(a *rows.Arena, at []int32) [][]byte {
	switch kind, physical := b.leaf.Type.Kind, b.leaf.physical; {
	case kind == entry.KindJSON || kind == entry.KindDecimal && b.leaf.width == 16:
		return nil
	case physical == format.Boolean:
		return numberBounds[uint8](a, b.data, at)
	case physical == format.Int32 && kind.IsUnsigned():
		return numberBounds[uint32](a, b.data, at)
	case physical == format.Int32:
		return numberBounds[int32](a, b.data, at)
	case physical == format.Int64 && kind.IsUnsigned():
		return numberBounds[uint64](a, b.data, at)
	case physical == format.Int64:
		return numberBounds[int64](a, b.data, at)
	case physical == format.Float:
		return numberBounds[float32](a, b.data, at)
	case physical == format.Double:
		return numberBounds[float64](a, b.data, at)
	}
	return b.textBounds(a, at)
}

// numberBounds gives no bounds if there is a NaN.
func numberBounds[T uint8 | int32 | uint32 | int64 | uint64 | float32 | float64](a *rows.Arena, data []byte, distinct []int32) [][]byte {
	values := unsafecast.Slice[T](data)
	if distinct != nil {
		values = rows.Gather(a, values, distinct)
	}
	low, high := values[0], values[0]
	for _, v := range values {
		if !(v >= low) || v > high { //nolint:staticcheck // unlike v < low, it holds for NaN
			if math.IsNaN(float64(v)) {
				return nil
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
	return [][]byte{unsafecast.Slice[byte]([]T{low}), unsafecast.Slice[byte]([]T{high})}
}

// textBounds cuts a long bound down to one byte more than a footer takes, which keeps its order among those that fit.
func (b *buffer) textBounds(a *rows.Arena, at []int32) [][]byte {
	values := b.texts(a, 0, b.count)
	if at != nil {
		values = values.Take(a, at)
	}
	starts := keys.Starts(a, &values)
	least, most, low, high := values.Bytes(0), values.Bytes(0), starts[0], starts[0]
	for i, start := range starts {
		switch {
		case low < start && start < high: // most values, at a glance
		case bytes.Compare(values.Bytes(i), least) < 0:
			least, low = values.Bytes(i), start
		case bytes.Compare(values.Bytes(i), most) > 0:
			most, high = values.Bytes(i), start
		}
	}
	cut := func(bound []byte) []byte { return append([]byte{}, bound[:min(len(bound), maxBound+1)]...) }
	return [][]byte{cut(least), cut(most)}
}
