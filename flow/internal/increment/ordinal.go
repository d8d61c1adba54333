package increment

import (
	"errors"
	"math"
	"strconv"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
)

// An ordinal is a cursor's value as a whole number, or as microseconds since 1970. It is rounded
// down, which keeps the order and at worst makes more ties.
type ordinal int64

const (
	none ordinal = math.MinInt64
	null ordinal = math.MaxInt64 // stands for a null cursor, which never leaves the overlap
	day          = ordinal(24 * time.Hour / time.Microsecond)

	millisecond = ordinal(time.Millisecond / time.Microsecond)
)

// A unit is what ordinals count.
type unit string

const (
	numbers unit = "numbers"
	times   unit = "times"
)

var errNoCursor = errors.New("a cursor must be a number within 64 bits, a date or a timestamp, or text that spells one")

func isCursorKind(k entry.Kind) bool {
	return k.IsNumber() || k.IsTimestamp() || k == entry.KindDate || k == entry.KindString || k == entry.KindAny || k == entry.KindNull
}

// ordinalOf returns no unit for a null.
func ordinalOf(v entry.Value) (ordinal, unit, error) {
	const lastYear = 200_000
	switch kind := v.Kind(); {
	case v.IsNull():
		return null, "", nil
	case kind.IsSigned() && ordinal(v.Int()) != null && ordinal(v.Int()) != none:
		return ordinal(v.Int()), numbers, nil
	case kind.IsTimestamp() || kind == entry.KindDate:
		if t := v.Time(); -lastYear < t.Year() && t.Year() < lastYear {
			return ordinal(t.UnixMicro()), times, nil
		}
	case kind.IsNumber() || kind == entry.KindString:
		if n, err := strconv.ParseInt(v.String(), 10, 64); err == nil && !kind.IsSigned() {
			return ordinalOf(entry.Int("", n).Value)
		}
		if f, err := strconv.ParseFloat(v.String(), 64); err == nil && math.Abs(f) < 1<<52 {
			return ordinal(math.Floor(f)), numbers, nil
		}
		for _, scale := range []uint8{entry.Micros, entry.Nanos} {
			if t, err := cast.Value(v, entry.TimestampType(scale, "UTC")); err == nil && kind == entry.KindString {
				return ordinalOf(t)
			}
		}
	}
	return none, "", errNoCursor
}

func (o ordinal) value(u unit) entry.Value {
	switch {
	case o == none:
		return entry.Value{}
	case u == numbers:
		return entry.Int("", o).Value
	}
	return entry.Timestamp("", time.UnixMicro(int64(o)).UTC()).Value
}

// bound returns a constant, at most o, that compares exactly with the values of a column.
func (o ordinal) bound(u unit, column entry.Kind) entry.Value {
	t := time.UnixMicro(int64(o)).UTC().Truncate(time.Second)
	switch {
	case u == numbers:
		return o.value(u)
	case column == entry.KindDate:
		return entry.Date("", t).Value
	case column == entry.KindDateTime:
		return entry.DateTime("", t).Value
	}
	return entry.Timestamp("", t).Value
}

func (o ordinal) minus(n int64) ordinal { return max(o, none+ordinal(n)) - ordinal(n) }

// down rounds down to a multiple.
func (o ordinal) down(step ordinal) ordinal { return o.minus(int64((o%step + step) % step)) }
