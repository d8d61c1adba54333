package parse

import (
	"encoding/binary"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
)

// A Moment is a date, a time of day, or both, as ISO 8601 writes them.
type Moment struct {
	// Kind is KindDate, KindTime, KindDateTime or, with an offset, KindTimestamp.
	Kind entry.Kind
	// Seconds is what the clock read, counted from 1970 or, with no date, from midnight.
	Seconds int64
	Nanos   int32
	// Offset is the seconds east of UTC.
	Offset int32
}

const (
	secondsPerDay = kernel.SecondsPerDay
	dateLength    = len("2006-01-02")
	clockLength   = len("15:04:05")
)

// ScanMoment reads 2006-01-02, 15:04[:05[.999999999]], or the two joined by T or a space and
// followed perhaps by Z, UTC, -07, -0700 or -07:00.
func ScanMoment(text []byte) (m Moment, ok bool) {
	m.Kind = entry.KindTime
	if len(text) >= dateLength && text[4] == '-' {
		values := binary.LittleEndian.Uint64(text) ^ (zeros ^ ('0'^'-')*0x0100000100000000)
		day, dayOK := twoDigits(text[8], text[9])
		if aboveNine(values)|values&0xFF0000FF00000000 != 0 || !dayOK {
			return m, false
		}
		pairs := values*10 + values>>8
		days, ok := daysTo(int(pairs&0xFF*100+pairs>>16&0xFF), int(pairs>>40&0xFF), day)
		m.Kind, m.Seconds = entry.KindDate, days*secondsPerDay
		if !ok || len(text) == dateLength {
			return m, ok
		}
		if c := text[dateLength]; c != 'T' && c != ' ' && c != 't' {
			return m, false
		}
		m.Kind, text = entry.KindDateTime, text[dateLength+1:]
	}
	var values uint64
	switch {
	case len(text) >= clockLength && text[5] == ':':
		values, text = binary.LittleEndian.Uint64(text), text[clockLength:]
		if len(text) > 1 && text[0] == '.' {
			m.Nanos, text = scanNanos(text)
		}
	case len(text) >= len("15:04"):
		values, text = uint64(binary.LittleEndian.Uint32(text))|uint64(text[4])<<32|(':'|'0'<<8|'0'<<16)<<40, text[5:]
	default:
		return m, false
	}
	seconds, ok := clockSeconds(values)
	if !ok {
		return m, false
	}
	m.Seconds += seconds
	if len(text) == 0 || m.Kind == entry.KindTime {
		return m, len(text) == 0
	}
	if m.Kind = entry.KindTimestamp; len(text) == 1 {
		return m, text[0]|0x20 == 'z'
	}
	m.Offset, ok = scanOffset(text)
	return m, ok
}

// clockSeconds reads the eight characters of 15:04:05.
func clockSeconds(clock uint64) (int64, bool) {
	const pastLimits = (128 - 24) | (128-60)<<24 | (128-60)<<48 // carries into a pair's high bit
	clock ^= zeros ^ ('0'^':')*0x0000010000010000
	pairs := (clock*10 + clock>>8) & 0x00FF0000FF0000FF
	return int64(pairs&0xFF*3600 + pairs>>24&0xFF*60 + pairs>>48),
		(clock+0x7676_7F76_767F_7676|clock|(pairs+pastLimits))&(0x80*eachByte) == 0
}

// scanNanos takes a point and up to nine digits off text, if they are there.
func scanNanos(text []byte) (int32, []byte) {
	digits, count := scanDigits(text[1:min(len(text), 10)], 0)
	if count == 0 {
		return 0, text
	}
	return int32(digits * powersOfTen[9-count]), text[1+count:]
}

func scanOffset(text []byte) (int32, bool) {
	if text[0] == ' ' {
		text = text[1:]
	}
	if len(text) < 3 || text[0] != '+' && text[0] != '-' {
		return 0, string(text) == "UTC"
	}
	hours, ok := twoDigits(text[1], text[2])
	minutes, minutesOK := 0, len(text) == 3
	if len(text) == 5 || len(text) == 6 && text[3] == ':' {
		minutes, minutesOK = twoDigits(text[len(text)-2], text[len(text)-1])
	}
	offset := int32(hours*3600 + minutes*60)
	if text[0] == '-' {
		offset = -offset
	}
	return offset, ok && minutesOK && hours < 24 && minutes < 60
}

func twoDigits(tens, ones byte) (int, bool) {
	return int(tens-'0')*10 + int(ones-'0'), tens-'0' <= 9 && ones-'0' <= 9
}

var daysInMonth = [...]uint8{0, 31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31}

// daysTo counts the days from 1970 to a date of the years 0 to 9999, if the calendar has that date.
func daysTo(year, month, day int) (int64, bool) {
	if uint(month) > 12 || day < 1 ||
		day > int(daysInMonth[month]) && (month != 2 || day != 29 || year%4 != 0 || year%100 == 0 && year%400 != 0) {
		return 0, false
	}
	// Years are taken to start in March, which puts the leap day last, and from 400 BC.
	early := uint32(month-3) >> 31
	y, m := uint32(year)+400-early, uint32(month)+12*early-3
	return int64(y*365+y/4-y/100+y/400+(153*m+2)/5+uint32(day)) - 865566, true
}

// Ticks returns the time since 1970 UTC, or since midnight, in units of 10^-scale seconds,
// if those hold it exactly.
func (m Moment) Ticks(scale uint8) (int64, bool) {
	seconds, nanos := m.Seconds-int64(m.Offset), int64(m.Nanos)
	switch scale {
	case entry.Micros:
		return seconds*1e6 + nanos/1e3, nanos%1e3 == 0
	case entry.Millis:
		return seconds*1e3 + nanos/1e6, nanos%1e6 == 0
	case entry.Seconds:
		return seconds, nanos == 0
	}
	ticks := seconds*1e9 + nanos
	return ticks, time.Unix(0, ticks).Unix() == seconds
}

// Zone names an offset as a timestamp's type does.
func Zone(offset int32) string {
	if offset == 0 {
		return "UTC"
	}
	return time.Unix(0, 0).In(time.FixedZone("", int(offset))).Format("-07:00")
}

// Value returns m as a date, a time or a timestamp of type to, if nothing of it is lost.
// A moment with no offset is taken to be in the type's zone.
func (m Moment) Value(to *entry.Type) (entry.Value, error) {
	if (m.Kind == entry.KindTime) != (to.Kind == entry.KindTime) {
		return entry.Value{}, invalid(to)
	}
	if m.Kind == entry.KindTimestamp && to.Kind != entry.KindTimestamp {
		return entry.Value{}, unfit(to)
	}
	if m.Kind != entry.KindTimestamp && to.Kind == entry.KindTimestamp {
		location, err := entry.Location(to.Zone)
		if err != nil {
			return entry.Value{}, err
		}
		t := kernel.AtWall(time.Unix(m.Seconds, 0).UTC(), location)
		m.Offset = int32(m.Seconds - t.Unix())
	}
	var ticks int64
	var ok bool
	switch to.Kind {
	case entry.KindDate:
		ticks, ok = m.Seconds/secondsPerDay, m.Seconds%secondsPerDay == 0 && m.Nanos == 0
	case entry.KindTime:
		ticks, ok = m.Ticks(entry.Nanos)
	default:
		ticks, ok = m.Ticks(to.Scale)
	}
	if !ok {
		return entry.Value{}, unfit(to)
	}
	return entry.Fixed(to, uint64(ticks), 0), nil
}

// Temporal reads a date, a time or a timestamp as the type that it spells. A timestamp has microseconds, unless it needs more.
func Temporal(text []byte) (entry.Value, bool) {
	m, ok := ScanMoment(text)
	if !ok {
		return entry.Value{}, false
	}
	t := entry.Type{Kind: m.Kind}
	if m.Kind.IsTimestamp() {
		if t.Scale = entry.Micros; m.Nanos%1000 != 0 {
			t.Scale = entry.Nanos
		}
	}
	if m.Kind == entry.KindTimestamp {
		t.Zone = Zone(m.Offset)
	}
	v, err := m.Value(&t)
	return v, err == nil
}
