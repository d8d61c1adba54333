package expr

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

var utcType = entry.TimestampType(entry.Micros, "UTC")

// Now is the instant at which the expression is bound, in UTC: the same for every row.
func Now() Expr {
	e := newExpr(formCall, "now", func(_ Expr, in rows.Schema, _ []*node) (*node, error) {
		return Lit(time.Now().UTC().Truncate(time.Microsecond)).bind(in)
	})
	return e.changing()
}

// Year is the year of a date or a timestamp. Like the other functions of time, it reads a
// timestamp in its type's zone, and text as a timestamp in UTC.
func (e Expr) Year() Expr { return datePart("year", time.Time.Year, e) }

// Quarter is the quarter of the year, from 1 to 4.
func (e Expr) Quarter() Expr {
	return datePart("quarter", func(t time.Time) time.Month { return (t.Month() + 2) / 3 }, e)
}

// Month is the month, from 1 to 12.
func (e Expr) Month() Expr { return datePart("month", time.Time.Month, e) }

// Week is the week of the year as ISO 8601 counts it, from 1 to 53.
func (e Expr) Week() Expr {
	return datePart("week", func(t time.Time) int {
		_, week := t.ISOWeek()
		return week
	}, e)
}

// Day is the day of the month.
func (e Expr) Day() Expr { return datePart("day", time.Time.Day, e) }

// YearDay is the day of the year, from 1 to 366.
func (e Expr) YearDay() Expr { return datePart("year_day", time.Time.YearDay, e) }

// Weekday is the day of the week, from 1 for Monday to 7 for Sunday.
func (e Expr) Weekday() Expr { return datePart("weekday", weekday, e) }

func weekday(t time.Time) int { return int(t.Weekday()+6)%7 + 1 }

// Hour is the hour of a timestamp or a time of day.
func (e Expr) Hour() Expr { return clockPart("hour", time.Time.Hour, e) }

// Minute is the minute of the hour.
func (e Expr) Minute() Expr { return clockPart("minute", time.Time.Minute, e) }

// Second is the whole seconds of the minute.
func (e Expr) Second() Expr { return clockPart("second", time.Time.Second, e) }

// Nanosecond is the fraction of the second, in nanoseconds.
func (e Expr) Nanosecond() Expr { return clockPart("nanosecond", time.Time.Nanosecond, e) }

func datePart[T ~int](name string, part func(time.Time) T, e Expr) Expr {
	return try1(name, func(t time.Time) (int64, error) { return int64(part(t)), nil }).byDay().of(e)
}

func clockPart(name string, part func(time.Time) int, e Expr) Expr {
	return try1(name, func(t clock) (int64, error) { return int64(part(time.Time(t))), nil }).of(e)
}

func same[T any](v T) T { return v }

// Date is the calendar day of a timestamp.
func (e Expr) Date() Expr { return map1("date", same[time.Time]).giving(entry.DateType).of(e) }

// TimeOfDay is what the clock reads, without the date.
func (e Expr) TimeOfDay() Expr {
	return map1("time_of_day", func(t time.Time) time.Duration {
		wall := kernel.Wall(t)
		return wall.Sub(wall.Truncate(24 * time.Hour))
	}).giving(entry.TimeType).of(e)
}

// MakeDate is the date with that year, month and day. One that the calendar lacks fails the row.
func MakeDate(year, month, day any) Expr {
	return try3("make_date", func(year, month, day int64) (time.Time, error) {
		t := time.Date(int(year), time.Month(month), int(day), 0, 0, 0, 0, time.UTC)
		if y, m, d := t.Date(); int64(y) != year || int64(m) != month || int64(d) != day {
			return t, fmt.Errorf("there is no date %d-%02d-%02d", year, month, day)
		}
		return t, nil
	}).giving(entry.DateType).of(year, month, day)
}

// A Period is a stretch of the calendar or the clock.
type Period string

// The periods. A week starts on Monday.
const (
	Year    Period = "year"
	Quarter Period = "quarter"
	Month   Period = "month"
	Week    Period = "week"
	Day     Period = "day"
	Hour    Period = "hour"
	Minute  Period = "minute"
	Second  Period = "second"
)

// A period's length is in one of these.
type length struct {
	months, days int64
	elapsed      time.Duration
}

var periods = map[Period]length{
	Year: {months: 12}, Quarter: {months: 3}, Month: {months: 1}, Week: {days: 7}, Day: {days: 1},
	Hour: {elapsed: time.Hour}, Minute: {elapsed: time.Minute}, Second: {elapsed: time.Second},
}

func (p Period) length() (length, error) {
	l, ok := periods[p]
	if !ok {
		return l, fmt.Errorf("there is no period %q", p)
	}
	return l, nil
}

// StartOf is the start of the period that a date or a timestamp is in, in the same type.
func (e Expr) StartOf(period Period) Expr {
	l, err := period.length()
	fn := map1("start_of", func(t time.Time) time.Time {
		wall := kernel.Wall(t)
		switch {
		case l.elapsed > 0:
			return t.Add(wall.Truncate(l.elapsed).Sub(wall))
		case l.days > 0:
			wall = wall.Truncate(time.Duration(l.days) * 24 * time.Hour) // time's zero is a Monday
		default:
			year, month, _ := wall.Date()
			wall = time.Date(year, month-(month-1)%time.Month(l.months), 1, 0, 0, 0, 0, time.UTC)
		}
		return kernel.AtWall(wall, t.Location())
	}).typed(sameType)
	if l.elapsed == 0 {
		fn = fn.byDay()
	}
	return fn.of(e, period).unless(err)
}

// AddPeriods moves a date or a timestamp by a count of periods. Days and longer periods keep the
// time on the clock, and a month that is too short gives its last day.
func (e Expr) AddPeriods(count any, period Period) Expr {
	l, err := period.length()
	return try2("add_periods", func(t time.Time, n int64) (time.Time, error) {
		if n > math.MaxInt32*1000 || n < math.MinInt32*1000 || l.elapsed == 0 && n != int64(int32(n)) {
			return t, ErrOverflow
		}
		if l.elapsed > 0 {
			return time.Unix(t.Unix()+n*int64(l.elapsed/time.Second), int64(t.Nanosecond())).In(t.Location()), nil
		}
		if n == 0 {
			return t, nil
		}
		wall := kernel.Wall(t)
		moved := wall.AddDate(0, int(n*l.months), int(n*l.days))
		if l.months > 0 && moved.Day() != wall.Day() {
			moved = moved.AddDate(0, 0, -moved.Day())
		}
		return kernel.AtWall(moved, t.Location()), nil
	}).typed(func(in []entry.Type) entry.Type {
		if l.elapsed > 0 {
			return withClock(in[0])
		}
		return in[0]
	}).of(e, count, period).unless(err)
}

// InZone is a timestamp shown in another zone: "UTC", "+02:00" or an IANA name. A date, a timestamp
// with no zone, or text with no offset is taken to be what the clocks there read.
func (e Expr) InZone(zone string) Expr {
	if zone == "" || zone == "Local" {
		return newExpr(formCall, "in_zone", nil, e, zone).unless(errors.New("name the zone, so that the result is the same on every machine"))
	}
	return function{name: "in_zone", plan: func(args []operand) (plan, error) {
		t, ok := acceptMoment(args[0].Type)
		if !ok {
			return plan{}, errTypes
		}
		to := entry.TimestampType(withClock(t).Scale, zone)
		return plan{[]entry.Type{to}, to, func(c *call) rows.Column { return c.args[0] }}, nil
	}}.of(e, zone).unless(cast.Check(entry.NullType, entry.TimestampType(entry.Micros, zone)))
}

// FormatTime writes a date, a time or a timestamp in a layout of package [time].
func (e Expr) FormatTime(layout string) Expr {
	return writing("format_time", []acceptor{paramOf[clock]().accept}, func(c *call) writer {
		times := kernel.Times(&c.args[0])
		return func(dst []byte, i int) []byte { return times(i).AppendFormat(dst, layout) }
	}).of(e, layout)
}

// ParseTime reads text in a layout of package [time] as a date, or a timestamp with or without a
// zone. Text with no offset is in the type's zone. What the type cannot hold fails the row, as an
// offset does in a timestamp with no zone.
func (e Expr) ParseTime(layout string, to entry.Type) Expr {
	err := cast.Check(utcType, to)
	if !isMoment(to.Kind) {
		err = fmt.Errorf("cannot parse a time as %s", to)
	}
	location, hasOffset := kernel.Location(to), strings.Contains(layout, "-07") || strings.Contains(layout, "Z07")
	return try1("parse_time<"+to.String()+">", func(s string) (time.Time, error) {
		t, err := time.ParseInLocation(layout, s, location)
		if err != nil {
			return t, fmt.Errorf("does not fit the layout: %w", strconv.ErrSyntax)
		}
		name, offset := t.Zone()
		switch {
		case !hasOffset && t.Location() != location && name != "UTC" && name != "GMT":
			// Package time reads the clock as UTC under a name that it does not know, even GMT+3.
			return t, fmt.Errorf("the zone %s is not one of %s", name, location)
		case to.Kind == entry.KindDateTime && offset != 0:
			return t, fmt.Errorf("%s would lose the offset; parse it as a timestamp with a zone", to)
		}
		if location != time.UTC {
			if wall, _ := time.ParseInLocation(layout, s, time.UTC); wall.Location() == time.UTC && !wall.Equal(t) {
				t = kernel.AtWall(wall, location) // the text has no offset, and the clocks may be changing
			}
		}
		if wall := kernel.Wall(t); to.Kind == entry.KindDate && !wall.Truncate(24*time.Hour).Equal(wall) {
			return t, errors.New("a date has no time of day")
		}
		return t, nil
	}).giving(to).of(e, layout).unless(err)
}

// Epoch is the whole ticks from 1970 to a date or a timestamp, at a scale such as [entry.Millis].
func (e Expr) Epoch(scale uint8) Expr {
	return try1("epoch", func(t time.Time) (int64, error) {
		ticks, ok := kernel.Ticks(t.Truncate(time.Second/time.Duration(kernel.TicksPerSecond(scale))), scale)
		if !ok {
			return 0, ErrOverflow
		}
		return ticks, nil
	}).of(e, scale).unless(cast.Check(entry.NullType, entry.DateTimeType(scale)))
}

// FromEpoch is the timestamp, in UTC, that is e whole ticks after 1970, at a scale such as [entry.Millis].
func (e Expr) FromEpoch(scale uint8) Expr {
	to := entry.TimestampType(scale, "UTC")
	return map1("from_epoch", same[int64]).giving(to).of(e, scale).unless(cast.Check(entry.NullType, to))
}
