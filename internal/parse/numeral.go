package parse

import (
	"bytes"
	"math"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowmill/rowmill/entry"
)

// Number reads one number literal as the first type that holds it unchanged: an int64 if it is
// written as an integer, a float64 if it is not and [Numeral.ExactFloat] takes it, and else a decimal.
// It returns false for what is not a number, or needs more than 38 digits.
func Number(text []byte) (entry.Value, bool) {
	var n Numeral
	if !n.Scan(text) {
		return entry.Value{}, false
	}
	switch i, ok := n.Int(); {
	case ok && i == 0 && n.negative: // only a float keeps the sign
		return entry.Float("", math.Copysign(0, -1)).Value, true
	case ok:
		return entry.Int("", i).Value, true
	case !n.IsInteger():
		if f, ok := n.ExactFloat(); ok {
			return entry.Float("", f).Value, true
		}
	}
	return n.Decimal(entry.MaxPrecision, n.Scale())
}

// A Numeral is a number as it was written: a sign, digits, a point and an exponent.
type Numeral struct {
	// Plus, Point and Exponent tell which of those it was written with.
	Plus, Point, Exponent bool

	negative        bool
	text            []byte
	whole, fraction []byte
	power           int    // the exponent
	digits          uint64 // whole and fraction run together, if that fits
}

const (
	maxExactDigits = 19      // in a uint64
	maxPower       = 1 << 30 // beyond every type
)

// Scan reports whether all of text is a number, and if so makes n that number. It keeps text.
func (n *Numeral) Scan(text []byte) bool {
	*n = Numeral{text: text}
	rest := text
	if len(rest) > 0 && (rest[0] == '-' || rest[0] == '+') {
		n.negative, n.Plus, rest = rest[0] == '-', rest[0] == '+', rest[1:]
	}
	digits, count := scanDigits(rest, 0)
	n.whole, rest = rest[:count], rest[count:]
	if len(rest) > 0 && rest[0] == '.' {
		digits, count = scanDigits(rest[1:], digits)
		n.Point, n.fraction, rest = true, rest[1:1+count], rest[1+count:]
	}
	n.digits = digits
	return len(n.whole)+len(n.fraction) > 0 && (len(rest) == 0 || n.scanExponent(rest))
}

func (n *Numeral) scanExponent(text []byte) bool {
	if len(text) < 2 || text[0]|0x20 != 'e' {
		return false
	}
	sign, text := text[1], text[1:]
	if sign == '-' || sign == '+' {
		text = text[1:]
	}
	for _, c := range text {
		if c-'0' > 9 {
			return false
		}
		n.power = int(min(int64(n.power)*10+int64(c-'0'), maxPower))
	}
	if n.Exponent = true; sign == '-' {
		n.power = -n.power
	}
	return len(text) > 0
}

// IsInteger reports whether n has neither a point nor an exponent.
func (n *Numeral) IsInteger() bool { return !n.Point && !n.Exponent }

// Padded reports whether n starts with a zero that its value does not need, as 007 does.
func (n *Numeral) Padded() bool { return len(n.whole) > 1 && n.whole[0] == '0' }

// Scale is the number of decimal places that n was written to.
func (n *Numeral) Scale() int { return max(len(n.fraction)-n.power, 0) }

// WholeDigits is the number of digits that n's value has before the point.
func (n *Numeral) WholeDigits() int {
	if count := n.significant(); count > 0 {
		return max(count-len(n.fraction)+n.power, 0)
	}
	return 0
}

// significant counts the digits from the first that is not zero.
func (n *Numeral) significant() int {
	count := len(n.whole) + len(n.fraction)
	for _, part := range [...][]byte{n.whole, n.fraction} {
		for _, c := range part {
			if c != '0' {
				return count
			}
			count--
		}
	}
	return 0
}

func (n *Numeral) digitsFit() bool {
	return len(n.whole)+len(n.fraction) <= maxExactDigits || n.significant() <= maxExactDigits
}

// Int returns n if it is written as an integer and fits an int64.
func (n *Numeral) Int() (int64, bool) {
	if !n.IsInteger() || !n.digitsFit() {
		return 0, false
	}
	if n.negative {
		return -int64(n.digits), n.digits <= 1<<63
	}
	return int64(n.digits), n.digits < 1<<63
}

// Decimal returns n as a decimal of that precision and scale, if no digit is lost.
func (n *Numeral) Decimal(precision, scale int) (entry.Value, bool) {
	if scale > entry.MaxPrecision || n.WholeDigits()+scale > precision {
		return entry.Value{}, false
	}
	var unscaled decimal128.Num
	shift := scale + n.power - len(n.fraction)
	if shift >= 0 && n.digitsFit() {
		unscaled = decimal128.FromU64(n.digits)
	} else {
		all := append(append(make([]byte, 0, 64), n.whole...), n.fraction...)
		kept := max(len(all)+min(shift, 0), 0)
		if len(bytes.TrimRight(all, "0")) > kept {
			return entry.Value{}, false
		}
		for _, c := range all[:kept] {
			unscaled = unscaled.IncreaseScaleBy(1).Add(decimal128.FromU64(uint64(c - '0')))
		}
	}
	if shift > 0 && unscaled.Sign() != 0 {
		unscaled = unscaled.IncreaseScaleBy(int32(shift))
	}
	if n.negative {
		unscaled = unscaled.Negate()
	}
	t := entry.DecimalType(uint8(precision), uint8(scale))
	return entry.Fixed(&t, unscaled.LowBits(), uint64(unscaled.HighBits())), true
}
