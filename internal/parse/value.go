// Package parse turns text into typed values, one at a time or a column at a time.
// Nothing is rounded, trimmed or cut short, except that a float is the nearest one.
package parse

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/google/uuid"

	"github.com/rowmill/rowmill/entry"
)

// Value reads text as a value of a scalar type. The error is a [strconv.ErrSyntax] or a
// [strconv.ErrRange], and does not repeat the text.
func Value(text []byte, to *entry.Type) (entry.Value, error) {
	var v entry.Value
	switch kind := to.Kind; kind {
	case entry.KindBool:
		v = boolValue(text)
	case entry.KindFloat32, entry.KindFloat64:
		return floatValue(text, to)
	case entry.KindString:
		v = entry.String("", string(text)).Value
	case entry.KindBytes:
		v = entry.Bytes("", text).Value
	case entry.KindJSON:
		v = entry.JSON("", text).Value
	case entry.KindDate, entry.KindTime, entry.KindDateTime, entry.KindTimestamp:
		if m, ok := ScanMoment(text); ok {
			return m.Value(to)
		} else if kind == entry.KindTime && string(text) == "24:00:00" {
			v = entry.Time("", 24*time.Hour).Value
		}
	case entry.KindDuration:
		if d, err := time.ParseDuration(string(text)); err == nil {
			v = entry.Duration("", d).Value
		}
	case entry.KindUUID:
		if id, err := uuid.ParseBytes(text); err == nil && (len(text) != 38 || text[0] == '{' && text[37] == '}') {
			v = entry.UUID("", id).Value
		}
	default:
		if kind.IsNumber() {
			return exactValue(text, to)
		}
	}
	if v.IsNull() {
		return entry.Value{}, invalid(to)
	}
	return v, nil
}

// Bool reads true or false, in any letter case.
func Bool(text []byte) (value, ok bool) {
	value = isWord(text, "true")
	return value, value || isWord(text, "false")
}

// isWord reports whether text is word, which is in lower-case letters, in any case.
func isWord(text []byte, word string) bool {
	if len(text) != len(word) {
		return false
	}
	for i, c := range text {
		if c|0x20 != word[i] {
			return false
		}
	}
	return true
}

// boolValue takes the spellings that PostgreSQL does.
func boolValue(text []byte) entry.Value {
	switch strings.ToLower(string(text)) {
	case "true", "t", "yes", "y", "on", "1":
		return entry.Bool("", true).Value
	case "false", "f", "no", "n", "off", "0":
		return entry.Bool("", false).Value
	}
	return entry.Value{}
}

func floatValue(text []byte, to *entry.Type) (entry.Value, error) {
	var n Numeral
	f, ok := NonFinite(text)
	if !ok {
		if !n.Scan(text) {
			return entry.Value{}, invalid(to)
		}
		var err error
		if f, err = strconv.ParseFloat(string(text), 8*to.Kind.Width()); err != nil {
			return entry.Value{}, unfit(to)
		}
	}
	return entry.Fixed(to, math.Float64bits(f), 0), nil
}

func exactValue(text []byte, to *entry.Type) (entry.Value, error) {
	var n Numeral
	if !n.Scan(text) || to.Kind != entry.KindDecimal && !n.IsInteger() {
		return entry.Value{}, invalid(to)
	}
	width := 8 * to.Kind.Width()
	switch {
	case to.Kind.IsSigned():
		if i, ok := n.Int(); ok && i>>(width-1) == i>>63 {
			return entry.Fixed(to, uint64(i), 0), nil
		}
	case to.Kind.IsUnsigned():
		if u, err := strconv.ParseUint(string(n.whole), 10, width); err == nil && (u == 0 || !n.negative) {
			return entry.Fixed(to, u, 0), nil
		}
	default:
		if v, ok := n.Decimal(int(to.Precision), int(to.Scale)); ok {
			return v, nil
		}
	}
	return entry.Value{}, unfit(to)
}

type typeError struct {
	format string
	to     entry.Type
	cause  error
}

func (e *typeError) Error() string { return fmt.Sprintf(e.format, e.to) }

func (e *typeError) Unwrap() error { return e.cause }

func invalid(to *entry.Type) error { return &typeError{"not a valid %s", *to, strconv.ErrSyntax} }

func unfit(to *entry.Type) error { return &typeError{"does not fit in %s", *to, strconv.ErrRange} }
