package parquet

import (
	"errors"
	"fmt"
	"math"
	"unicode/utf8"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/decimal"
	"github.com/rowmill/rowmill/internal/utf8check"
	"github.com/rowmill/rowmill/rows"
)

// fromStored gives the leaf's type to what [leaf.decodeValues] returned.
func (l *leaf) fromStored(a *rows.Arena, c rows.Column) (rows.Column, error) {
	t, kind := l.Type, l.Type.Kind
	if l.physical == format.FixedLenByteArray && (kind.IsBinary() || kind == entry.KindDecimal) {
		c.Offsets = evenOffsets(a, c.Len, l.width)
	}
	switch c.Type = t; {
	case kind == entry.KindNull:
		return rows.Column{Len: c.Len}, nil
	case kind == entry.KindString:
		return c, checkText(&c)
	case kind == entry.KindJSON:
		c.Type = entry.BytesType
		return cast.All(a, &c, t)
	case kind == entry.KindDecimal:
		return l.decimals(a, &c)
	case l.physical == format.Int96:
		return convert(a, &c, t, func(v [3]int32) (int64, bool) { return fromInt96(v, t.Scale) })
	case kind == entry.KindTime && l.width == 4:
		return convert(a, &c, t, func(v int32) (int64, bool) { return rescale(int64(v), l.ticks, entry.Nanos) })
	case kind == entry.KindTime || kind == entry.KindDuration:
		return rescaled(a, &c, l.ticks, entry.Nanos)
	case kind.IsTimestamp():
		return rescaled(a, &c, l.ticks, t.Scale)
	case kind == entry.KindFloat32 && l.width == 2:
		return convert(a, &c, t, func(v uint16) (float32, bool) { return fromFloat16(v), true })
	case kind.Width() == 1 || kind.Width() == 2:
		c.Type = entry.Int32Type
		return cast.All(a, &c, t)
	}
	return c, nil
}

func evenOffsets(a *rows.Arena, n, width int) []int32 {
	offsets := rows.Alloc[int32](a, n+1)
	for i := range offsets {
		offsets[i] = int32(i * width)
	}
	return offsets
}

// convert maps fixed-width values, none of them null.
func convert[From, To any](a *rows.Arena, c *rows.Column, t entry.Type, f func(From) (To, bool)) (rows.Column, error) {
	out := rows.Alloc[To](a, c.Len)
	for i, v := range rows.Values[From](c) {
		var ok bool
		if out[i], ok = f(v); !ok {
			return rows.Column{}, fmt.Errorf("the stored value %v does not fit in %v", v, t)
		}
	}
	return rows.FixedColumn(t, out, nil), nil
}

func checkText(c *rows.Column) error {
	text := c.Data[:c.Offsets[c.Len]]
	valid := utf8check.Valid(text)
	for _, start := range c.Offsets {
		if int(start) < len(text) && !utf8.RuneStart(text[start]) {
			valid = false
		}
	}
	for i := 0; !valid && i < c.Len; i++ {
		if !utf8.Valid(c.Bytes(i)) {
			return &rows.ValueError{Text: string(c.Bytes(i)), Err: errors.New("not UTF-8 text")}
		}
	}
	return nil
}

// rescale counts a time in other ticks, if they hold it exactly.
func rescale(n int64, from, to uint8) (int64, bool) {
	v, ok := entry.Fixed(&entry.Type{Kind: entry.KindDateTime, Scale: from}, uint64(n), 0).AtScale(to)
	return v.Int(), ok
}

func rescaled(a *rows.Arena, c *rows.Column, from, to uint8) (rows.Column, error) {
	if from == to {
		return *c, nil
	}
	return convert(a, c, c.Type, func(v int64) (int64, bool) { return rescale(v, from, to) })
}

// fromInt96 reads the nanoseconds of a day and its Julian number.
func fromInt96(v [3]int32, scale uint8) (int64, bool) {
	const (
		microsPerDay = 86_400_000_000
		epoch        = 2_440_588 * microsPerDay
		mostDays     = math.MaxInt64/microsPerDay - 1
	)
	nanos, days := int64(v[1])<<32|int64(uint32(v[0])), int64(v[2])
	if max(days, -days) > mostDays || nanos/1000/microsPerDay != 0 {
		return 0, false
	}
	// Spark's sum wraps for the last years that microseconds reach, and this difference wraps back.
	ticks, ok := rescale(days*microsPerDay+nanos/1000-epoch, entry.Micros, scale)
	if rest := nanos % 1000; rest != 0 {
		return ticks + rest, ok && scale == entry.Nanos && (ticks+rest > ticks) == (rest > 0)
	}
	return ticks, ok
}

func fromFloat16(bits uint16) float32 {
	exponent, fraction := int(bits>>10&31), float64(bits&1023)
	size := math.Ldexp(1024+fraction, exponent-25)
	switch {
	case exponent == 0:
		size = math.Ldexp(fraction, -24)
	case exponent == 31 && fraction == 0:
		size = math.Inf(1)
	case exponent == 31:
		size = math.NaN()
	}
	return float32(math.Copysign(size, float64(int16(bits))))
}

func (l *leaf) decimals(a *rows.Arena, c *rows.Column) (rows.Column, error) {
	t := l.Type
	widen := func(v int64) (decimal.Num, bool) {
		n := decimal128.FromI64(v)
		return n, decimal.Fits(n, t.Precision)
	}
	switch l.physical {
	case format.Int32:
		return convert(a, c, t, func(v int32) (decimal.Num, bool) { return widen(int64(v)) })
	case format.Int64:
		return convert(a, c, t, widen)
	}
	out := rows.Alloc[decimal.Num](a, c.Len)
	for i := range out {
		digits := c.Bytes(i)
		var hi int64
		if len(digits) > 0 {
			hi = int64(int8(digits[0]) >> 7)
		}
		lo, fits := uint64(hi), true
		for _, b := range digits {
			fits = fits && hi<<8>>8 == hi
			hi, lo = hi<<8|int64(lo>>56), lo<<8|uint64(b)
		}
		if out[i] = decimal128.New(hi, lo); !fits || !decimal.Fits(out[i], t.Precision) {
			return rows.Column{}, fmt.Errorf("the stored value %#x does not fit in %v", digits, t)
		}
	}
	return rows.FixedColumn(t, out, nil), nil
}
