package parse

import (
	"bytes"
	"encoding/binary"
	"iter"
	"math"
	"math/bits"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// readPlain reads the plainly written fields into c, and sets the bits of the others in left.
func (f *Fields) readPlain(c *rows.Column, left rows.Bitmap) {
	switch c.Type.Kind {
	case entry.KindInt64:
		f.ints(rows.Values[int64](c), left)
	case entry.KindFloat64:
		f.floats(rows.Values[float64](c), left)
	case entry.KindDecimal:
		f.decimals(c, left)
	case entry.KindBool:
		f.bools(c.Data, left)
	case entry.KindDate:
		f.dates(rows.Values[int32](c), left)
	case entry.KindDateTime, entry.KindTimestamp:
		f.timestamps(rows.Values[int64](c), &c.Type, left)
	default:
		for i := range left {
			left[i] = 0xFF
		}
	}
}

// setBits yields the set bits among the first n of b, which holds whole words.
func setBits(b rows.Bitmap, n int) iter.Seq[int] {
	return func(yield func(int) bool) {
		for base := 0; base < n; base += 64 {
			for set := word(b, base/8); set != 0; set &= set - 1 {
				if i := base + bits.TrailingZeros64(set); i >= n || !yield(i) {
					return
				}
			}
		}
	}
}

// word returns the eight bytes from start on, or zero if text ends before them.
func word(text []byte, start int) uint64 {
	if uint(start)+8 > uint(len(text)) {
		return 0
	}
	return binary.LittleEndian.Uint64(text[start : start+8])
}

// spans yields each field's row and extent. Once inlined, it keeps the layout in registers.
func (f *Fields) spans() iter.Seq2[int, span] {
	return func(yield func(int, span) bool) {
		bounds, stride, gap, n := f.Bounds, f.Stride, f.Gap, f.Len
		for i, at := 0, 0; i < n; i, at = i+1, at+stride {
			if !yield(i, span{int(bounds[at]), int(bounds[at+1] - gap - bounds[at])}) {
				return
			}
		}
	}
}

type span struct{ start, length int }

// memory returns Data with its spare capacity, so that a word can be read at the last field.
func (f *Fields) memory() []byte { return f.Data[:cap(f.Data)] }

// unsigned takes a minus sign off a field's first word, and returns its digits' values.
func unsigned(first uint64) (values uint64, minus int) {
	if byte(first) == '-' {
		minus = 1
	}
	return first>>(uint(minus)*8&63) ^ zeros, minus
}

func (f *Fields) ints(out []int64, left rows.Bitmap) {
	text := f.memory()
	for i, s := range f.spans() {
		start, length := s.start, s.length
		if length == 0 {
			left.Set(i)
			continue
		}
		values, minus := unsigned(word(text, start))
		count := length - minus
		if digits := firstBytes(values, count); length <= 8 && count > 0 && aboveNine(digits) == 0 && (byte(values) != 0 || count == 1) {
			out[i] = int64(eightDigits(digits)) ^ -int64(minus) + int64(minus)
		} else if length <= 8 || !longInt(f.At(i), &out[i]) {
			left.Set(i)
		}
	}
}

func longInt(text []byte, out *int64) bool {
	sign := int64(1)
	if text[0] == '-' {
		sign, text = -1, text[1:]
	}
	digits, count := scanDigits(text, 0)
	*out = sign * int64(digits)
	return count == len(text) && count <= maxExactDigits && digits <= math.MaxInt64 && text[0] != '0'
}

func (f *Fields) floats(out []float64, left rows.Bitmap) {
	mark := byte('.' ^ '0')
	if f.DecimalComma {
		mark = ',' ^ '0'
	}
	text := f.memory()
	var long [64]fraction
	waiting := 0
	for i, s := range f.spans() {
		start, length := s.start, s.length
		if length == 0 {
			left.Set(i)
			continue
		}
		values, minus := unsigned(word(text, start))
		count := length - minus
		if length > 8 || count <= 0 {
			digits, places := longFraction(text, start+minus, count, mark)
			long[waiting] = fraction{digits, int32(i), uint8(places), uint8(minus)}
			if waiting++; waiting == len(long) {
				f.convert(long[:], out, left)
				waiting = 0
			}
			continue
		}
		digits, whole, places := firstBytes(values, count), count, 0
		if others := aboveNine(digits); others != 0 {
			point := uint(bits.TrailingZeros64(others)) & 56
			before := uint64(1)<<point - 1
			if byte(digits>>point) == mark {
				digits = digits&before<<8 | digits&(^before<<8)
			}
			places = 7 - int(point/8)
			whole = count - places - 1
		}
		if aboveNine(digits) != 0 || whole == 0 || byte(values) == 0 && whole > 1 {
			left.Set(i)
			continue
		}
		magnitude := float64(int64(eightDigits(digits))) / exactPowers[places&7]
		out[i] = math.Float64frombits(math.Float64bits(magnitude) | uint64(minus)<<63)
	}
	f.convert(long[:waiting], out, left)
}

// A fraction is a field whose digits have been read, unless it has no places. Fractions are converted
// in a loop of their own, in which the processor works on several at once.
type fraction struct {
	digits        uint64
	row           int32
	places, minus uint8
}

func (f *Fields) convert(fractions []fraction, out []float64, left rows.Bitmap) {
	for _, n := range fractions {
		if magnitude, ok := shortestFloat(n.digits, int(n.places)); ok && n.places > 0 {
			out[n.row] = math.Float64frombits(math.Float64bits(magnitude) | uint64(n.minus)<<63)
		} else if f.DecimalComma || !longFloat(f.At(int(n.row)), &out[n.row]) {
			left.Set(int(n.row))
		}
	}
}

// longFraction reads up to seven digits, the mark, and up to sixteen more, as a float's shortest form mostly is.
func longFraction(text []byte, start, length int, mark byte) (digits uint64, places int) {
	first, end := word(text, start)^zeros, start+length
	whole := bits.TrailingZeros64(aboveNine(first)) / 8
	places = length - whole - 1
	if uint(whole-1) >= 7 || uint(places-1) >= 16 || length > maxExactDigits || end < 16 ||
		byte(first>>(8*whole&63)) != mark || byte(first) == 0 && whole > 1 {
		return 0, 0
	}
	last, keep := text[end-16:end], lastBytes[places:places+16]
	high := (binary.LittleEndian.Uint64(last) ^ zeros) & binary.LittleEndian.Uint64(keep)
	low := (binary.LittleEndian.Uint64(last[8:]) ^ zeros) & binary.LittleEndian.Uint64(keep[8:])
	if aboveNine(high)|aboveNine(low) != 0 {
		return 0, 0
	}
	return eightDigits(firstBytes(first, whole))*uint64(powersOfFive[places]<<places) + eightDigits(high)*1e8 + eightDigits(low), places
}

// From position n on, lastBytes is a mask for the last n of sixteen bytes.
var lastBytes = [32]byte(append(make([]byte, 16), bytes.Repeat([]byte{0xFF}, 16)...))

func longFloat(text []byte, out *float64) (ok bool) {
	var n Numeral
	if !n.Scan(text) || n.Plus || n.Padded() || n.IsInteger() && len(n.whole) >= maxExactDigits {
		return false
	}
	*out, ok = n.ExactFloat()
	return ok
}

func (f *Fields) decimals(c *rows.Column, left rows.Bitmap) {
	out := rows.Values[[2]uint64](c)
	var n Numeral
	for i := range out {
		var v entry.Value
		if n.Scan(f.At(i)) && !n.Plus && !n.Padded() && !n.Exponent && (!n.Point || !f.DecimalComma) && n.Scale() <= int(c.Type.Scale) {
			v, _ = n.Decimal(int(c.Type.Precision), int(c.Type.Scale))
		}
		if out[i][0], out[i][1] = v.Bits(); v.IsNull() {
			left.Set(i)
		}
	}
}

func (f *Fields) bools(out, left rows.Bitmap) {
	const (
		lower = 0x20 * eachByte
		yes   = ('t' | 'r'<<8 | 'u'<<16 | 'e'<<24) << 32
		no    = ('f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32) << 24
	)
	text := f.memory()
	for i, s := range f.spans() {
		start, length := s.start, s.length
		want, value := uint64(no), byte(0)
		if length == len("true") {
			want, value = yes, 1
		}
		if length > len("false") || firstBytes(word(text, start)|lower, length) != want {
			left.Set(i)
			continue
		}
		out[i>>3] |= value << (i & 7)
	}
}

func (f *Fields) dates(out []int32, left rows.Bitmap) {
	for i := range out {
		m, ok := ScanMoment(f.At(i))
		if out[i] = int32(m.Seconds / secondsPerDay); !ok || m.Kind != entry.KindDate {
			left.Set(i)
		}
	}
}

func (f *Fields) timestamps(out []int64, to *entry.Type, left rows.Bitmap) {
	offset := 0
	if location, err := entry.Location(to.Zone); err == nil {
		_, offset = time.Unix(0, 0).In(location).Zone()
	}
	// A value most often has the month and the offset of an earlier one, and only its day and clock are new.
	const dayAt, clockAt, zoneAt = dateLength - 2, dateLength + 1, dateLength + 1 + clockLength
	type month struct {
		text, zone   uint64
		base         int64 // the ticks of its day 0
		length, days uint8
		clockMark    byte
	}
	var months [128]month
	text, perSecond := f.memory(), int64(math.Pow10(int(to.Scale)))
	for i, s := range f.spans() {
		var known *month
		var zone uint64
		var day, seconds int64
		if uint(s.length-zoneAt) <= 8 && s.start+zoneAt+8 <= len(text) {
			field := (*[zoneAt + 8]byte)(text[s.start:])
			clock, isClock := clockSeconds(binary.LittleEndian.Uint64(field[clockAt:]))
			number, isDay := twoDigits(field[dayAt], field[dayAt+1])
			zone = binary.LittleEndian.Uint64(field[zoneAt:]) &^ (math.MaxUint64 << uint(8*(s.length-zoneAt)))
			if day, seconds = int64(number), int64(number)*secondsPerDay+clock; isClock && isDay {
				known = &months[(field[3]*12+field[5]*10+field[6])%128]
				if known.text == binary.LittleEndian.Uint64(field[:]) && known.zone == zone && int(known.length) == s.length &&
					known.clockMark == field[dateLength] && uint64(day-1) < uint64(known.days) {
					out[i] = known.base + seconds*perSecond
					continue
				}
			}
		}
		m, ok := ScanMoment(f.At(i))
		ticks, exact := m.Ticks(to.Scale)
		if out[i] = ticks; !ok || !exact || m.Kind != to.Kind || int(m.Offset) != offset {
			left.Set(i)
		} else if known != nil && to.Scale != entry.Nanos { // whose range may end within a month
			field := f.At(i)
			number, _ := twoDigits(field[5], field[6])
			*known = month{word(field, 0), zone, ticks - seconds*perSecond, uint8(s.length), daysInMonth[number], field[dateLength]}
		}
	}
}
