package keys

import (
	"encoding/binary"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/rowmill/rowmill/entry"
)

const (
	textEnd    = 0x00
	textEscape = 0x01
	itemsEnd   = 0x00
)

func appendText(dst []byte, text string) []byte {
	start := 0
	for i := range len(text) {
		if text[i] <= textEscape {
			dst, start = append(append(dst, text[start:i]...), textEscape, text[i]+1), i+1
		}
	}
	return append(append(dst, text[start:]...), textEnd)
}

func appendWide(dst []byte, v entry.Value) []byte {
	lo, hi := v.Bits()
	if v.Kind() == entry.KindUUID {
		lo, hi = bits.ReverseBytes64(hi), bits.ReverseBytes64(lo)
	} else {
		hi ^= signBit
	}
	return binary.BigEndian.AppendUint64(binary.BigEndian.AppendUint64(dst, hi), lo)
}

// appendValue encodes a value that is not null so that it compares with those of any other type:
// by family, and then by what it stands for.
func appendValue(dst []byte, v entry.Value) []byte {
	kind := v.Kind()
	if kind.IsNumber() {
		return appendNumber(append(dst, byte(entry.KindInt64)), v)
	}
	switch dst = append(dst, byte(kind)); {
	case kind.IsBinary():
		return appendText(dst, v.Text())
	case kind == entry.KindUUID:
		return appendWide(dst, v)
	case kind.IsTimestamp():
		t := v.Time()
		return binary.BigEndian.AppendUint32(binary.BigEndian.AppendUint64(dst, uint64(t.Unix())^signBit), uint32(t.Nanosecond()))
	case !kind.IsNested():
		return binary.BigEndian.AppendUint64(dst, word(v))
	}
	for i, item := range v.Items() {
		if kind == entry.KindStruct {
			dst = appendText(append(dst, present), v.Names()[i])
		}
		if item.IsNull() {
			dst = append(dst, nullLast)
		} else {
			dst = appendValue(append(dst, present), item)
		}
	}
	return append(dst, itemsEnd)
}

const (
	exactIntegers = 1 << 53
	equal         = 1 // follows the float of a number that does not differ from it
)

// appendNumber writes the nearest float, and how the number differs from it. A float stands for
// the shortest decimal that spells it or, where all floats are whole, for its exact value.
func appendNumber(dst []byte, v entry.Value) []byte {
	exact := new(big.Rat)
	switch kind := v.Kind(); {
	case kind.IsFloat():
		return append(binary.BigEndian.AppendUint64(dst, floatOrder(v.Float())), equal)
	case kind == entry.KindDecimal:
		d := v.Dec()
		if n := int64(d.Unscaled.LowBits()); d.Unscaled.HighBits() == n>>63 && -1e15 < n && n < 1e15 && d.Scale <= 22 {
			return append(binary.BigEndian.AppendUint64(dst, floatOrder(float64(n)/math.Pow10(int(d.Scale)))), equal)
		}
		exact.SetFrac(d.Unscaled.BigInt(), power(d.Scale))
	case kind.IsUnsigned():
		exact.SetUint64(v.Uint())
	case -exactIntegers <= v.Int() && v.Int() <= exactIntegers:
		return append(binary.BigEndian.AppendUint64(dst, floatOrder(float64(v.Int()))), equal)
	default:
		exact.SetInt64(v.Int())
	}
	nearest, _ := exact.Float64()
	spelt := new(big.Rat).SetFloat64(nearest)
	if math.Abs(nearest) < exactIntegers {
		spelt.SetString(strconv.FormatFloat(nearest, 'e', -1, 64))
	}
	side := exact.Cmp(spelt)
	if dst = append(binary.BigEndian.AppendUint64(dst, floatOrder(nearest)), byte(equal+side)); side == 0 {
		return dst
	}
	var digits [32]byte // hold 76 of them, with the sign
	scaled := exact.Mul(exact, new(big.Rat).SetInt(power(entry.MaxPrecision))).Num()
	return append(dst, scaled.Add(scaled, new(big.Int).Lsh(big.NewInt(1), 255)).FillBytes(digits[:])...)
}

func power(n uint8) *big.Int { return new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(n)), nil) }
