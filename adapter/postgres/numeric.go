package postgres

import (
	"bytes"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/decimal"
	"github.com/rowmill/rowmill/rows"
)

// A numeric is the binary form of a number: four 16-bit fields, and then groups of four digits.
type numeric []byte

const (
	signNegative      = 0x4000
	signNaN           = 0xC000
	signInfinity      = 0xD000
	signMinusInfinity = 0xF000
	maxNumericScale   = 0x3FFF
)

// numericIn panics, as the other decoders do, if raw is cut short.
func numericIn(raw []byte) numeric { return numeric(raw[:8+2*numeric(raw).groups()]) }

func (n numeric) groups() int  { return int(be.Uint16(n)) }
func (n numeric) weight() int  { return int(int16(be.Uint16(n[2:]))) } // the first group's power of 10000
func (n numeric) sign() uint16 { return be.Uint16(n[4:]) }
func (n numeric) scale() int   { return int(be.Uint16(n[6:])) }

func (n numeric) group(i int) int64 {
	if i < 0 || i >= n.groups() {
		return 0
	}
	return int64(be.Uint16(n[8+2*i:]))
}

// String spells a finite number.
func (n numeric) String() string {
	var text []byte
	if n.sign() == signNegative {
		text = append(text, '-')
	}
	text = strconv.AppendInt(text, n.group(min(n.weight(), 0)), 10)
	point := 0
	for i := min(n.weight(), 0) + 1; i <= n.weight()+(n.scale()+3)/4; i++ {
		if i == n.weight()+1 {
			text = append(text, '.')
			point = len(text)
		}
		text = fmt.Appendf(text, "%04d", n.group(i))
	}
	if point > 0 {
		text = text[:point+n.scale()]
	}
	return string(text)
}

// unscaled returns n × 10^scale, if a decimal holds that.
func (n numeric) unscaled(scale int) (decimal.Num, bool) {
	const groupsInWord = 4
	if n.sign() > signNegative || scale > entry.MaxPrecision {
		return decimal.Num{}, false
	}
	if n.groups() > groupsInWord {
		d, err := entry.ParseDec(n.String())
		shifted, ok := decimal.Shift(d.Unscaled, scale-int(d.Scale), decimal.Exact)
		return shifted, ok && err == nil
	}
	var digits int64
	for i := range n.groups() {
		digits = digits*10000 + n.group(i)
	}
	if n.sign() == signNegative {
		digits = -digits
	}
	shifted, ok := decimal.Shift(decimal128.FromI64(digits), 4*(n.weight()+1-n.groups())+scale, decimal.Exact)
	return shifted, ok && decimal.Fits(shifted, entry.MaxPrecision)
}

var numericSpellings = map[uint16]string{signNaN: "NaN", signInfinity: "Infinity", signMinusInfinity: "-Infinity"}

// value returns a decimal where one holds n, and else text. A float for NaN would make a column of
// floats of all the others, wherever they must have one type.
func (n numeric) value() entry.Value {
	if word, ok := numericSpellings[n.sign()]; ok {
		return entry.String("", word).Value
	}
	if unscaled, ok := n.unscaled(n.scale()); ok {
		return entry.Decimal("", entry.Dec{Unscaled: unscaled, Scale: uint8(n.scale())}).Value
	}
	return entry.String("", n.String()).Value
}

func decodeNumeric(a *rows.Arena, c *cells, t entry.Type) rows.Column {
	return decodeFixed(func(raw []byte) (decimal.Num, bool) { return numericIn(raw).unscaled(int(t.Scale)) })(a, c, t)
}

// encodeNumeric takes numbers as text, which has no limit to its digits.
func encodeNumeric(c *rows.Column, t pgType) encoder {
	scale := t.maxScale()
	return func(dst []byte, i int) ([]byte, error) { return appendNumeric(dst, c.Bytes(i), scale) }
}

var numericWords = map[string]uint16{
	"nan": signNaN, "inf": signInfinity, "+inf": signInfinity, "infinity": signInfinity, "+infinity": signInfinity,
	"-inf": signMinusInfinity, "-infinity": signMinusInfinity,
}

var errNotNumber = fmt.Errorf("not a number: %w", strconv.ErrSyntax)

// appendNumeric appends the number that text spells, unless it needs more than maxScale decimals.
func appendNumeric(dst, text []byte, maxScale int) ([]byte, error) {
	header := func(groups, weight int, sign uint16, scale int) []byte {
		return be.AppendUint64(dst, uint64(groups)<<48|uint64(uint16(weight))<<32|uint64(sign)<<16|uint64(scale))
	}
	var buffer [48]byte
	digits, scale, ok := scanNumber(buffer[:0], text)
	if !ok {
		if sign, ok := numericWords[strings.ToLower(string(text))]; ok {
			return header(0, 0, sign, 0), nil
		}
		return dst, errNotNumber
	}
	significant := bytes.TrimRight(digits, "\x00")
	first, last := len(digits)-scale-1, len(digits)-scale-len(significant) // powers of ten
	shown, sign := min(max(scale, 0), maxNumericScale), uint16(0)
	switch {
	case len(significant) == 0:
		return header(0, 0, 0, shown), nil
	case -last > maxScale:
		return dst, errRounded
	case first>>2 > math.MaxInt16:
		return dst, strconv.ErrRange
	case text[0] == '-':
		sign = signNegative
	}
	dst = header(first>>2-last>>2+1, first>>2, sign, shown)
	var group uint16
	for power := first; power >= last&^3; power-- {
		if group *= 10; power >= last {
			group += uint16(significant[first-power])
		}
		if power&3 == 0 {
			dst, group = be.AppendUint16(dst, group), 0
		}
	}
	return dst, nil
}

// scanNumber appends the values of a number's digits, without the zeros that lead, and returns
// how many places follow the point.
func scanNumber(digits, text []byte) (_ []byte, scale int, ok bool) {
	point := false
	for i, c := range text {
		switch {
		case '0' <= c && c <= '9':
			if ok = true; c != '0' || len(digits) > 0 {
				digits = append(digits, c-'0')
			}
			if point {
				scale++
			}
		case c == '.' && !point:
			point = true
		case c == 'e' || c == 'E':
			exponent, err := strconv.ParseInt(string(text[i+1:]), 10, 24)
			return digits, scale - int(exponent), ok && err == nil
		case i > 0 || c != '-' && c != '+':
			return nil, 0, false
		}
	}
	return digits, scale, ok
}
