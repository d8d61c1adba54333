package cast

import (
	"math"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/decimal"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/order"
	"github.com/rowmill/rowmill/rows"
)

// number widens to int64, uint64, float64 or decimal, crosses to the target's family, and narrows.
func number(j *job) rows.Column {
	c := widen(j.arena, j.from)
	switch kind := j.to.Kind; {
	case c.Type.Equal(j.to):
		return c
	case kind == entry.KindDecimal:
		return toDecimal(j, &c, j.to)
	case kind == entry.KindFloat64:
		return toFloat(j, &c)
	case kind == entry.KindFloat32:
		return each(j, new(toFloat(j, &c)), j.to, narrowFloat)
	case kind == entry.KindUint64 && c.Type.Kind == entry.KindFloat64:
		return each(j, &c, j.to, func(f float64) (uint64, bool) { return uint64(f), f == math.Trunc(f) && 0 <= f && f < 1<<64 })
	case kind == entry.KindUint64:
		return each(j, new(toDecimal(j, &c, wholeDecimal)), j.to, func(n decimal.Num) (uint64, bool) { return n.LowBits(), n.HighBits() == 0 })
	}
	c = toInt(j, &c)
	if narrow, ok := narrowers[j.to.Kind]; ok {
		return narrow(j, &c)
	}
	return c
}

var wholeDecimal = entry.DecimalType(entry.MaxPrecision, 0)

var widenToInt = map[entry.Kind]func(*rows.Arena, *rows.Column, entry.Type) rows.Column{
	entry.KindInt8: kernel.Convert[int8, int64], entry.KindUint8: kernel.Convert[uint8, int64],
	entry.KindInt16: kernel.Convert[int16, int64], entry.KindUint16: kernel.Convert[uint16, int64],
	entry.KindInt32: kernel.Convert[int32, int64], entry.KindUint32: kernel.Convert[uint32, int64],
	entry.KindBool: func(a *rows.Arena, c *rows.Column, to entry.Type) rows.Column {
		out := rows.Alloc[int64](a, c.Len)
		for i := range out {
			out[i] = int64(kernel.Bit(rows.Bitmap(c.Data).Get(i)))
		}
		return rows.FixedColumn(to, out, nil)
	},
}

func widen(a *rows.Arena, c *rows.Column) rows.Column {
	if convert, ok := widenToInt[c.Type.Kind]; ok {
		return convert(a, c, entry.Int64Type)
	}
	if c.Type.Kind == entry.KindFloat32 {
		return kernel.Convert[float32, float64](a, c, entry.Float64Type)
	}
	return *c
}

var narrowers = map[entry.Kind]func(*job, *rows.Column) rows.Column{
	entry.KindInt8: narrowInt[int8], entry.KindUint8: narrowInt[uint8],
	entry.KindInt16: narrowInt[int16], entry.KindUint16: narrowInt[uint16],
	entry.KindInt32: narrowInt[int32], entry.KindUint32: narrowInt[uint32],
	entry.KindBool: func(j *job, c *rows.Column) rows.Column {
		flags := each(j, c, entry.Uint8Type, func(n int64) (byte, bool) { return byte(n), n == 0 || n == 1 })
		return kernel.Bools(kernel.Pack(j.arena, flags.Data), c.Len)
	},
}

func narrowInt[T kernel.Primitive](j *job, c *rows.Column) rows.Column {
	return each(j, c, j.to, func(n int64) (T, bool) { return T(n), int64(T(n)) == n })
}

func narrowFloat(f float64) (float32, bool) {
	narrow := float32(f)
	if float64(narrow) == f || math.IsNaN(f) {
		return narrow, true
	}
	spelt, _ := strconv.ParseFloat(strconv.FormatFloat(float64(narrow), 'e', -1, 32), 64)
	return narrow, spelt == f && f != math.Trunc(f) // a whole number must stay that very number
}

func toInt(j *job, c *rows.Column) rows.Column {
	switch c.Type.Kind {
	case entry.KindInt64:
		return *c
	case entry.KindUint64:
		return each(j, c, entry.Int64Type, func(n uint64) (int64, bool) { return int64(n), n <= math.MaxInt64 })
	case entry.KindFloat64:
		return each(j, c, entry.Int64Type, func(f float64) (int64, bool) {
			return int64(f), f == math.Trunc(f) && -1<<63 <= f && f < 1<<63
		})
	}
	return each(j, new(toDecimal(j, c, wholeDecimal)), entry.Int64Type, decimal.Int64)
}

func toFloat(j *job, c *rows.Column) rows.Column {
	switch c.Type.Kind {
	case entry.KindFloat64:
		return *c
	case entry.KindInt64:
		return each(j, c, entry.Float64Type, func(n int64) (float64, bool) {
			return float64(n), order.IntFloat(n, float64(n)) == 0
		})
	case entry.KindUint64:
		return each(j, c, entry.Float64Type, func(n uint64) (float64, bool) {
			return float64(n), float64(n) < 1<<64 && uint64(float64(n)) == n
		})
	}
	const alwaysSpelt = 15 // digits
	return each(j, c, entry.Float64Type, func(n decimal.Num) (float64, bool) {
		d := entry.Dec{Unscaled: n, Scale: c.Type.Scale}
		f := decimal.Float(d)
		return f, decimal.Fits(n, alwaysSpelt) || decimal.CompareFloat(d, f) == 0
	})
}

func toDecimal(j *job, c *rows.Column, to entry.Type) rows.Column {
	fit := func(n decimal.Num, scale uint8) (decimal.Num, bool) {
		n, ok := decimal.Shift(n, int(to.Scale)-int(scale), decimal.Exact)
		return n, ok && decimal.Fits(n, to.Precision)
	}
	switch from := c.Type; {
	case from.Kind == entry.KindInt64:
		return each(j, c, to, func(n int64) (decimal.Num, bool) { return fit(decimal128.FromI64(n), 0) })
	case from.Kind == entry.KindUint64:
		return each(j, c, to, func(n uint64) (decimal.Num, bool) { return fit(decimal128.FromU64(n), 0) })
	case from.Kind == entry.KindFloat64:
		return each(j, c, to, func(f float64) (decimal.Num, bool) {
			n, ok := decimal.ScaleFloat(f, to.Scale)
			return n, ok && decimal.Fits(n, to.Precision)
		})
	case from.Scale == to.Scale && from.Precision <= to.Precision:
		return rows.FixedColumn(to, rows.Values[decimal.Num](c), nil)
	}
	return each(j, c, to, func(n decimal.Num) (decimal.Num, bool) { return fit(n, c.Type.Scale) })
}
