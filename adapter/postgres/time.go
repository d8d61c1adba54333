package postgres

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/rows"
)

// The server counts from 2000, and its largest and smallest integers are the infinities.
const (
	epochDays    = 10957
	microsPerDay = 24 * 60 * 60 * 1_000_000
	epochMicros  = epochDays * microsPerDay
)

// The server's calendar, in days from 1970.
const firstDay, lastDay = -2440588, 2145042905

// The server's last timestamps do not fit in microseconds since 1970. They are spelt and read as
// so many whole cycles of the calendar earlier.
const (
	farYears  = 730 * 400
	farMicros = 730 * 146097 * microsPerDay
)

func readTime(raw []byte) (int64, bool) { return int64(be.Uint64(raw)) * 1000, true }

func readDate(raw []byte) (int32, bool) {
	days := int32(be.Uint32(raw))
	return days + epochDays, days != math.MinInt32 && days != math.MaxInt32
}

func readTimestamp(raw []byte) (int64, bool) {
	micros := int64(be.Uint64(raw))
	return micros + epochMicros, micros != math.MinInt64 && micros <= math.MaxInt64-epochMicros
}

// oddMoment spells a date or a timestamp that type t has no room for.
func oddMoment(raw []byte, t entry.Type) entry.Value {
	text := "infinity"
	if int8(raw[0]) < 0 {
		text = "-infinity"
	} else if t.Kind != entry.KindDate && be.Uint64(raw) != math.MaxInt64 {
		near := entry.Fixed(&t, be.Uint64(raw)-farMicros+epochMicros, 0)
		text = fmt.Sprint("+", near.Time().Year()+farYears, near.String()[len("2006"):])
	}
	return entry.String("", text).Value
}

// readOddMoment returns the binary form of what [oddMoment] spells, or nil for any other value.
func readOddMoment(v entry.Value, t pgType, holder entry.Type) []byte {
	if v.Kind() != entry.KindString || t.oid != pgtype.DateOID && !holder.Kind.IsTimestamp() {
		return nil
	}
	switch v.Text() {
	case "infinity":
		return be.AppendUint64(nil, math.MaxInt64)[:holder.Kind.Width()]
	case "-infinity":
		return be.AppendUint64(nil, 1<<63)[:holder.Kind.Width()]
	}
	digits, rest, _ := strings.Cut(v.Text(), "-")
	year, _ := strconv.Atoi(digits)
	if t.oid == pgtype.DateOID || year < 294247 || year > 294276 {
		return nil
	}
	near, err := cast.Value(entry.String("", fmt.Sprint(year-farYears, "-", rest)).Value, holder)
	if err != nil || near.Int()%t.tick() != 0 {
		return nil
	}
	return be.AppendUint64(nil, uint64(near.Int()-epochMicros+farMicros))
}

// tick returns the microseconds to which a time, a timestamp or an interval is rounded.
func (t pgType) tick() int64 {
	return int64(math.Pow10(entry.Micros - min(int(uint16(t.mod)), entry.Micros))) // an interval's fields are in the high bits
}

func encodeTime(c *rows.Column, t pgType) encoder {
	values, tick := rows.Values[time.Duration](c), time.Duration(t.tick())*time.Microsecond
	return func(dst []byte, i int) ([]byte, error) {
		if values[i]%tick != 0 {
			return dst, errRounded
		}
		return be.AppendUint64(dst, uint64(values[i].Microseconds())), nil
	}
}

func encodeDate(c *rows.Column, _ pgType) encoder {
	values := rows.Values[int32](c)
	return func(dst []byte, i int) ([]byte, error) {
		if values[i] < firstDay || values[i] > lastDay {
			return dst, strconv.ErrRange
		}
		return be.AppendUint32(dst, uint32(values[i]-epochDays)), nil
	}
}

func encodeTimestamp(c *rows.Column, t pgType) encoder {
	values, tick := rows.Values[int64](c), t.tick()
	return func(dst []byte, i int) ([]byte, error) {
		switch {
		case values[i] < firstDay*microsPerDay:
			return dst, strconv.ErrRange
		case tick > 1 && values[i]%tick != 0:
			return dst, errRounded
		}
		return be.AppendUint64(dst, uint64(values[i]-epochMicros)), nil
	}
}
