package entry

import (
	"fmt"
	"math"
	"strings"
	"sync"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	offsetLayout  = "-07:00"
)

// Timestamp is the instant t, to the nanosecond. It keeps t's zone, except that the machine's
// local zone becomes UTC, so that no result depends on where it was computed.
func Timestamp(name string, t time.Time) Entry {
	v := ticks(KindTimestamp, t)
	if !v.refused {
		v.text = zoneOf(t)
	}
	return Entry{name, v}
}

// DateTime is what t's wall clock reads, without the zone.
func DateTime(name string, t time.Time) Entry { return Entry{name, ticks(KindDateTime, wallClock(t))} }

// Date is the calendar day of t in its own zone.
func Date(name string, t time.Time) Entry {
	year, month, day := t.Date()
	days := time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
	if days != int64(int32(days)) {
		return Entry{name, refuse(fmt.Sprintf("%v is out of range for a date", t))}
	}
	return Entry{name, Value{kind: KindDate, lo: uint64(days)}}
}

// Time is a time of day, from 00:00 to 24:00.
func Time(name string, sinceMidnight time.Duration) Entry {
	if sinceMidnight < 0 || sinceMidnight > 24*time.Hour {
		return Entry{name, refuse(fmt.Sprintf("%v is not a time of day", sinceMidnight))}
	}
	return Entry{name, Value{kind: KindTime, lo: uint64(sinceMidnight)}}
}

// Duration is a length of time.
func Duration(name string, d time.Duration) Entry {
	return Entry{name, Value{kind: KindDuration, lo: uint64(d)}}
}

func wallClock(t time.Time) time.Time {
	_, offset := t.Zone()
	return t.Add(time.Duration(offset) * time.Second).UTC()
}

// ticks uses microseconds, which reach every likely year, unless t needs nanoseconds.
func ticks(kind Kind, t time.Time) Value {
	v := Value{kind: kind, scale: Micros, lo: uint64(t.UnixMicro())}
	if t.Nanosecond()%1000 != 0 {
		v.scale, v.lo = Nanos, uint64(t.UnixNano())
	}
	if !v.instant().Equal(t) {
		return refuse(fmt.Sprintf("%v is out of range for a timestamp in %s", t, unitNames[v.scale]))
	}
	return v
}

func (v Value) instant() time.Time {
	switch {
	case v.kind == KindDate:
		return time.Unix(v.Int()*secondsPerDay, 0)
	case v.scale == Seconds:
		return time.Unix(v.Int(), 0)
	case v.scale == Millis:
		return time.UnixMilli(v.Int())
	case v.scale == Micros:
		return time.UnixMicro(v.Int())
	}
	return time.Unix(0, v.Int())
}

// Time returns a timestamp in its zone, or a date or a zoneless timestamp in UTC.
func (v Value) Time() time.Time {
	location, err := Location(v.text)
	if err != nil {
		location = time.UTC // the instant is still right
	}
	return v.instant().In(location)
}

// Duration returns a duration, or a time of day as the time since midnight.
func (v Value) Duration() time.Duration { return time.Duration(v.lo) }

// AtScale returns a timestamp counted in other ticks, if they hold it exactly.
func (v Value) AtScale(scale uint8) (Value, bool) {
	n := v.Int()
	for ; v.scale < scale; v.scale += 3 {
		if n > math.MaxInt64/1000 || n < math.MinInt64/1000 {
			return Value{}, false
		}
		n *= 1000
	}
	for ; v.scale > scale; v.scale -= 3 {
		if n%1000 != 0 {
			return Value{}, false
		}
		n /= 1000
	}
	v.lo = uint64(n)
	return v, true
}

func zoneOf(t time.Time) string {
	location := t.Location()
	if location == time.UTC || location == time.Local {
		return "UTC"
	}
	if name := location.String(); strings.Contains(name, "/") {
		return name
	}
	if _, offset := t.Zone(); offset == 0 || offset%60 != 0 {
		return "UTC"
	}
	return t.Format(offsetLayout)
}

var locations sync.Map // zone → *time.Location

// Location resolves a [Type]'s Zone. The empty zone is UTC.
func Location(zone string) (*time.Location, error) {
	if zone == "" || zone == "UTC" {
		return time.UTC, nil
	}
	if known, ok := locations.Load(zone); ok {
		return known.(*time.Location), nil
	}
	var location *time.Location
	if t, err := time.Parse(offsetLayout, zone); err == nil {
		_, offset := t.Zone()
		location = time.FixedZone(zone, offset)
	} else if location, err = time.LoadLocation(zone); err != nil {
		return nil, err
	}
	locations.Store(zone, location)
	return location, nil
}
