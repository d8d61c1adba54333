// Package order compares single values.
package order

import (
	"cmp"
	"math"
	"math/big"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/decimal"
)

// IntFloat orders n and f exactly. NaN is greatest.
func IntFloat(n int64, f float64) int {
	switch near := float64(n); {
	case near > f:
		return 1
	case near != f || f >= 1<<63:
		return -1
	}
	return cmp.Compare(n, int64(f))
}

// Compare orders two values as SQL does, with null last. It is not ok if their types have no order.
func Compare(v, w entry.Value) (order int, ok bool) {
	switch a, b := v.Kind(), w.Kind(); {
	case v.IsNull() && w.IsNull():
		return 0, true
	case v.IsNull():
		return 1, true
	case w.IsNull():
		return -1, true
	case a.IsNumber() && b.IsNumber():
		return compareNumbers(v, w), true
	case a != b:
		return 0, false
	case a.IsTimestamp():
		return v.Time().Compare(w.Time()), true
	case a.IsBinary():
		return strings.Compare(v.Text(), w.Text()), true
	case a == entry.KindUUID:
		x, y := v.UUID(), w.UUID()
		return slices.Compare(x[:], y[:]), true
	case a.IsNested():
		ok = slices.Equal(v.Names(), w.Names())
		order = slices.CompareFunc(v.Items(), w.Items(), func(v, w entry.Value) int {
			order, ordered := Compare(v, w)
			ok = ok && ordered
			return order
		})
		return order, ok
	}
	return cmp.Compare(v.Int(), w.Int()), true
}

func compareNumbers(v, w entry.Value) int {
	switch a, b := v.Kind(), w.Kind(); {
	case a.IsFloat() && b.IsFloat():
		return -cmp.Compare(-v.Float(), -w.Float()) // cmp puts NaN first
	case a.IsFloat():
		return -compareNumbers(w, v)
	case !b.IsFloat():
		return decimal.Compare(exact(v), exact(w))
	case a.IsSigned():
		return IntFloat(v.Int(), w.Float())
	case a.IsUnsigned() && !math.IsNaN(w.Float()):
		return new(big.Float).SetUint64(v.Uint()).Cmp(big.NewFloat(w.Float()))
	}
	return decimal.CompareFloat(exact(v), w.Float())
}

func exact(v entry.Value) entry.Dec {
	switch {
	case v.Kind().IsSigned():
		return entry.Dec{Unscaled: decimal128.FromI64(v.Int())}
	case v.Kind().IsUnsigned():
		return entry.Dec{Unscaled: decimal128.FromU64(v.Uint())}
	}
	return v.Dec()
}
