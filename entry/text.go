package entry

import (
	"encoding/base64"
	"fmt"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/rowmill/rowmill/internal/scalar"
)

// String returns the name and the value, with a string in quotes: `city: "Oslo"`.
func (e Entry) String() string {
	if e.kind == KindString {
		return e.Name + ": " + strconv.Quote(e.text)
	}
	return e.Name + ": " + e.Value.String()
}

// String returns the text that a CSV file would hold, before quoting, or "null".
// Times are in ISO 8601, bytes in base64 and nested values in JSON.
func (v Value) String() string {
	switch {
	case v.refused:
		return "<" + v.text + ">"
	case v.kind == KindString || v.kind == KindJSON:
		return v.text
	}
	return string(v.appendText(make([]byte, 0, scalar.MaxLen)))
}

func (v Value) appendText(dst []byte) []byte {
	switch kind := v.kind; {
	case kind == KindNull:
		return append(dst, "null"...)
	case kind == KindBool:
		return strconv.AppendBool(dst, v.Bool())
	case kind.IsSigned():
		return scalar.Int(dst, v.Int())
	case kind.IsUnsigned():
		return scalar.Uint(dst, v.Uint())
	case kind == KindFloat32:
		return scalar.Float32(dst, float32(v.Float()))
	case kind == KindFloat64:
		return scalar.Float64(dst, v.Float())
	case kind == KindDecimal:
		return scalar.Decimal(dst, int64(v.hi), v.lo, int(v.scale))
	case kind == KindBytes:
		return base64.StdEncoding.AppendEncode(dst, []byte(v.text))
	case kind == KindDate:
		return scalar.Date(dst, v.Int())
	case kind == KindTime:
		return scalar.Time(dst, v.Int())
	case kind.IsTimestamp():
		timestamps := scalar.NewTimestamps(v.scale, v.Type().Location())
		return timestamps.Append(dst, v.Int())
	case kind == KindDuration:
		return scalar.Duration(dst, v.Int())
	case kind == KindUUID:
		return scalar.UUID(dst, v.UUID())
	case kind.IsNested():
		return v.appendNested(dst)
	}
	return append(dst, v.text...)
}

// Location returns where a timestamp is shown, or nil for any other type.
// A zone that this machine does not know gives UTC, in which the instant is still right.
func (t Type) Location() *time.Location {
	if t.Kind != KindTimestamp {
		return nil
	}
	if location, err := Location(t.Zone); err == nil {
		return location
	}
	return time.UTC
}

// IsJSONString reports whether JSON holds a value of kind k as a string.
func (k Kind) IsJSONString() bool { return KindString <= k && k <= KindUUID }

func (v Value) appendNested(dst []byte) []byte {
	brackets, step := "{}", 1
	switch v.kind {
	case KindList:
		brackets = "[]"
	case KindMap:
		step = 2
	}
	dst = append(dst, brackets[0])
	for i, items := 0, v.Items(); i < len(items); i += step {
		if i > 0 {
			dst = append(dst, ',')
		}
		switch v.kind {
		case KindMap:
			dst = append(appendQuoted(dst, items[i].String()), ':')
		case KindStruct:
			dst = append(appendQuoted(dst, v.Names()[i]), ':')
		}
		if item := items[i+step-1]; item.kind.IsJSONString() {
			dst = appendQuoted(dst, item.String())
		} else {
			dst = item.appendText(dst)
		}
	}
	return append(dst, brackets[1])
}

func appendQuoted(dst []byte, s string) []byte {
	dst, _ = jsontext.AppendQuote(dst, s) // what is not UTF-8 shows as U+FFFD
	return dst
}

// String returns d with Scale digits after the point.
func (d Dec) String() string {
	return string(scalar.Decimal(make([]byte, 0, scalar.MaxLen), d.Unscaled.HighBits(), d.Unscaled.LowBits(), int(d.Scale)))
}

// ParseDec reads a number such as -12.50 or 1.5e3 exactly, keeping the zeros at its end.
// The error wraps [strconv.ErrSyntax], or [strconv.ErrRange] past [MaxPrecision] digits.
func ParseDec(s string) (Dec, error) {
	d, err := parseDec(s)
	if err != nil {
		return Dec{}, fmt.Errorf("%.64q is not a decimal of at most %d digits: %w", s, MaxPrecision, err)
	}
	return d, nil
}

func parseDec(s string) (Dec, error) {
	exponent := int64(0)
	if i := strings.IndexAny(s, "eE"); i >= 0 {
		var err error
		if exponent, err = strconv.ParseInt(s[i+1:], 10, 16); err != nil {
			return Dec{}, err.(*strconv.NumError).Err //nolint:errorlint // ParseInt gives no other type
		}
		s = s[:i]
	}
	s, negative := strings.CutPrefix(s, "-")
	if !negative {
		s = strings.TrimPrefix(s, "+")
	}
	whole, fraction, _ := strings.Cut(s, ".")
	digits, scale := whole+fraction, len(fraction)-int(exponent)
	if digits == "" || strings.Trim(digits, "0123456789") != "" {
		return Dec{}, strconv.ErrSyntax
	}
	if scale < 0 {
		digits, scale = digits+strings.Repeat("0", -scale), 0
	}
	if digits = strings.TrimLeft(digits, "0"); len(digits) > MaxPrecision || scale > MaxPrecision {
		return Dec{}, strconv.ErrRange
	}
	var n big.Int
	if n.SetString("0"+digits, 10); negative {
		n.Neg(&n)
	}
	return Dec{decimal128.FromBigInt(&n), uint8(scale)}, nil
}
