package kernel

import (
	"cmp"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// SecondsPerDay is the length of a day on a clock with no zone.
const SecondsPerDay = 24 * 60 * 60

// TicksPerSecond says how many of a timestamp's ticks make a second.
func TicksPerSecond(scale uint8) int64 { return [...]int64{1, 1e3, 1e6, 1e9}[scale/3] }

// FloorDiv divides by a positive d and rounds down, so that the rest is never negative.
func FloorDiv(n, d int64) (quotient, rest int64) {
	quotient, rest = n/d, n%d
	return quotient + rest>>63, rest + d&(rest>>63)
}

// Location returns where values of t are shown: UTC, unless it is a timestamp.
func Location(t entry.Type) *time.Location {
	return cmp.Or(t.Location(), time.UTC)
}

// Times reads an operand of dates, times of day or timestamps, each in its [Location].
func Times(c *rows.Column) func(row int) time.Time {
	if c.Type.Kind == entry.KindDate {
		days := Read[int32](c)
		return func(i int) time.Time { return time.Unix(int64(days.At(i))*SecondsPerDay, 0).UTC() }
	}
	ticks, perSecond, location := Read[int64](c), TicksPerSecond(c.Type.Scale), Location(c.Type)
	if c.Type.Kind == entry.KindTime {
		perSecond = 1e9
	}
	nanos := 1e9 / perSecond
	return func(i int) time.Time {
		seconds, rest := FloorDiv(ticks.At(i), perSecond)
		return time.Unix(seconds, rest*nanos).In(location)
	}
}

// Ticks counts an instant at a timestamp's scale, if that holds it exactly.
func Ticks(t time.Time, scale uint8) (int64, bool) {
	perSecond := TicksPerSecond(scale)
	rest, lost := FloorDiv(int64(t.Nanosecond()), 1e9/perSecond)
	ticks := t.Unix()*perSecond + rest
	seconds, _ := FloorDiv(ticks, perSecond)
	return ticks, lost == 0 && seconds == t.Unix()
}

// Wall returns the time in UTC at which a clock reads what t's does.
func Wall(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second).UTC()
}

// AtWall returns the instant at which the clocks of a location read what t's does. As in
// PostgreSQL, of a reading that comes twice it is the later, and one that is skipped has the
// offset from before the change.
func AtWall(t time.Time, location *time.Location) time.Time {
	wall := Wall(t)
	if location == time.UTC {
		return wall
	}
	offsetNear := func(shift time.Duration) time.Time {
		_, offset := wall.Add(shift).In(location).Zone()
		return wall.Add(-time.Duration(offset) * time.Second).In(location)
	}
	if after := offsetNear(24 * time.Hour); Wall(after).Equal(wall) {
		return after
	}
	return offsetNear(-24 * time.Hour)
}

// Days counts the days from 1970 to the date on t's clock, if a date holds them.
func Days(t time.Time) (int32, bool) {
	days, _ := FloorDiv(Wall(t).Unix(), SecondsPerDay)
	return int32(days), days == int64(int32(days))
}
