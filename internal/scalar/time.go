package scalar

import (
	"math"
	"time"
)

const secondsPerDay = 24 * 60 * 60

// Date appends the day that is days after 1970-01-01, as 2006-01-02.
// A year outside 0 to 9999 has a sign, as ISO 8601 asks.
func Date(dst []byte, days int64) []byte {
	// Count in cycles of 400 years that start on 1 March, so that the leap day comes last.
	cycle, inCycle := floorDiv(days+719468, 146097)
	n := 4*uint32(inCycle) + 3
	century := n / 146097
	n = n%146097 | 3
	year, inYear := cycle*400+int64(century*100+n/1461), n%1461/4
	month := (5*inYear + 461) / 153
	day := inYear - (153*month-457)/5 + 1
	if month > 12 {
		year, month = year+1, month-12
	}
	switch {
	case year < 0:
		dst, year = append(dst, '-'), -year
	case year > 9999:
		dst = append(dst, '+')
	}
	if year > 9999 {
		dst, year = Int(dst, year/10000), year%10000
	}
	d := digits(uint64(year)*10000+uint64(month*100+day)) | zeros
	return appendWord(appendWord(dst, d, 4), '-'|d>>32&0xFFFF<<8|'-'<<24|d>>48<<32, 6)
}

func floorDiv(n, by int64) (quotient, rest int64) {
	quotient, rest = n/by, n%by
	if rest < 0 {
		return quotient - 1, rest + by
	}
	return quotient, rest
}

// Time appends a time of day, given in nanoseconds, as 15:04:05 and a fraction if it has one.
func Time(dst []byte, nanos int64) []byte {
	return appendFraction(appendWord(dst, clock(uint64(nanos)/1e9), 8), uint64(nanos)%1e9)
}

// clock returns the eight bytes of 15:04:05.
func clock(seconds uint64) uint64 {
	hours, minutes := seconds*37283>>27, seconds*139811>>23
	v := hours | (minutes-hours*60)<<24 | (seconds-minutes*60)<<48
	tens := v * 103 >> 10 & 0x000F_00000F_00000F
	return v<<8 - tens*(10<<8-1) | 0x3030_3A3030_3A3030
}

func appendFraction(dst []byte, nanos uint64) []byte {
	if nanos == 0 {
		return dst
	}
	rest := digits(nanos % 1e8)
	return appendWord(append(dst, '.', '0'+byte(nanos/1e8)), rest|zeros, significant(rest))
}

// Duration appends nanos as [time.Duration] prints it.
func Duration(dst []byte, nanos int64) []byte { return append(dst, time.Duration(nanos).String()...) }

// Timestamps appends timestamps of one type. It remembers the last day and zone offset.
type Timestamps struct {
	scale uint8
	zone  *time.Location

	from, until int64 // the seconds in which the rest holds
	midnight    int64
	date        [24]byte // 2006-01-02T
	dateLen     int
	offset      uint64 // Z or +07:00
	offsetLen   int
}

// NewTimestamps is for ticks of 10^-scale seconds, shown in zone, or with no zone if that is nil.
func NewTimestamps(scale uint8, zone *time.Location) Timestamps {
	return Timestamps{scale: scale, zone: zone}
}

// Append appends ticks since 1970 as 2006-01-02T15:04:05, a fraction if it has one, and Z or an offset.
func (t *Timestamps) Append(dst []byte, ticks int64) []byte {
	seconds, nanos := ticks, int64(0)
	switch t.scale {
	case 3:
		seconds, nanos = floorDiv(ticks, 1e3)
		nanos *= 1e6
	case 6:
		seconds, nanos = floorDiv(ticks, 1e6)
		nanos *= 1e3
	case 9:
		seconds, nanos = floorDiv(ticks, 1e9)
	}
	if seconds < t.from || seconds >= t.until {
		t.moveTo(seconds)
	}
	dst = append(dst, t.date[:]...)[:len(dst)+t.dateLen]
	dst = appendWord(dst, clock(uint64(seconds-t.midnight)), 8)
	if nanos != 0 {
		dst = appendFraction(dst, uint64(nanos))
	}
	return appendWord(dst, t.offset, t.offsetLen)
}

func (t *Timestamps) moveTo(seconds int64) {
	offset, from, until := t.setOffset(seconds)
	day, inDay := floorDiv(seconds, secondsPerDay)
	carry, inDay := floorDiv(inDay+offset, secondsPerDay)
	t.midnight = seconds - inDay
	t.from, t.until = max(from, t.midnight), min(until, t.midnight+secondsPerDay)
	var space [MaxLen]byte
	t.dateLen = copy(t.date[:], append(Date(space[:0], day+carry), 'T'))
}

// setOffset finds the zone's offset at an instant, and the seconds in which it holds.
func (t *Timestamps) setOffset(seconds int64) (offset, from, until int64) {
	from, until = math.MinInt64, math.MaxInt64
	if t.zone == nil {
		return 0, from, until
	}
	t.offset, t.offsetLen = 'Z', 1
	if t.zone == time.UTC {
		return 0, from, until
	}
	at := time.Unix(seconds, 0).In(t.zone)
	start, end := at.ZoneBounds()
	if !start.IsZero() {
		from = start.Unix()
	}
	if !end.IsZero() {
		until = end.Unix()
	}
	_, east := at.Zone()
	if east == 0 || east%60 != 0 { // ISO 8601 has no seconds in an offset, and UTC keeps the instant
		return 0, from, until
	}
	sign := uint64('+')
	if east < 0 {
		sign = '-'
	}
	t.offset, t.offsetLen = sign|clock(uint64(max(east, -east)))<<8, len("+07:00")
	return int64(east), from, until
}
