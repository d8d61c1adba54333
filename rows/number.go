package rows

import (
	"fmt"
	"math"
	"math/big"
	"reflect"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowmill/rowmill/entry"
)

// A decimal of at most so many digits comes back unchanged from a float64.
const floatDigits = 15

// parseNumber reads a JSON number as an integer, else as a float that gives it back, else as a decimal.
func parseNumber(text string) (entry.Value, error) {
	if n, err := strconv.ParseInt(text, 10, 64); err == nil && text != "-0" {
		return entry.Int("", n).Value, nil
	}
	if n, err := strconv.ParseUint(text, 10, 64); err == nil {
		return entry.Uint("", n).Value, nil
	}
	if f, err := strconv.ParseFloat(text, 64); err == nil {
		v := entry.Float("", f).Value
		if len(text) <= floatDigits && math.Abs(f) > 1e-300 && !math.IsInf(f, 0) {
			return v, nil
		}
		if written, ok := new(big.Rat).SetString(text); ok && written.Cmp(exact(v)) == 0 {
			return v, nil
		}
	}
	d, err := entry.ParseDec(text)
	if err != nil {
		return entry.Value{}, err
	}
	return checked(entry.Decimal("", d))
}

// exact returns a number, or nil if it is not finite. A float counts as its shortest decimal form.
func exact(v entry.Value) *big.Rat {
	switch kind := v.Kind(); {
	case kind.IsSigned():
		return new(big.Rat).SetInt64(v.Int())
	case kind.IsUnsigned():
		return new(big.Rat).SetUint64(v.Uint())
	case kind.IsFloat():
		return shortest(v.Float(), 8*kind.Width())
	}
	d := v.Dec()
	return new(big.Rat).SetFrac(d.Unscaled.BigInt(), decimal128.GetScaleMultiplier(int(d.Scale)).BigInt())
}

func shortest(f float64, bits int) *big.Rat {
	r, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'g', -1, bits))
	return r
}

func (g *goType) assignNumber(dst reflect.Value, v entry.Value) error {
	ok := false
	switch to := g.kind; {
	case to.IsFloat():
		var f float64
		f, ok = toFloat(v, 8*to.Width())
		dst.SetFloat(f)
	case to == entry.KindDecimal:
		*as[entry.Dec](dst), ok = toDec(v)
	default:
		negative, bits, whole := toInteger(v)
		if to.IsSigned() {
			ok = whole && negative == (int64(bits) < 0) && !dst.OverflowInt(int64(bits))
			dst.SetInt(int64(bits))
		} else {
			ok = whole && !negative && !dst.OverflowUint(bits)
			dst.SetUint(bits)
		}
	}
	if !ok {
		return fmt.Errorf("a Go %v cannot hold the number exactly", g.Type)
	}
	return nil
}

// toInteger returns a whole number as an int64's bits if it is negative, else as a uint64's.
func toInteger(v entry.Value) (negative bool, bits uint64, ok bool) {
	switch kind := v.Kind(); {
	case kind.IsSigned():
		return v.Int() < 0, v.Uint(), true
	case kind.IsUnsigned():
		return false, v.Uint(), true
	case kind.IsFloat() && math.Abs(v.Float()) <= 1<<24:
		n := int64(v.Float())
		return n < 0, uint64(n), float64(n) == v.Float()
	}
	r := exact(v)
	if r == nil || !r.IsInt() {
		return false, 0, false
	}
	if r.Sign() < 0 {
		return true, uint64(r.Num().Int64()), r.Num().IsInt64()
	}
	return false, r.Num().Uint64(), r.Num().IsUint64()
}

// toFloat succeeds if the float is v, or is written as v is.
func toFloat(v entry.Value, bits int) (float64, bool) {
	switch kind := v.Kind(); {
	case kind.IsFloat() && (bits == 64 || math.IsNaN(v.Float()) || float64(float32(v.Float())) == v.Float()):
		return v.Float(), true
	case kind.IsSigned() && bits == 64 && -1<<53 <= v.Int() && v.Int() <= 1<<53:
		return float64(v.Int()), true
	case kind == entry.KindDecimal && bits == 64:
		if d := v.Dec(); d.Scale <= floatDigits && d.Unscaled.FitsInPrecision(floatDigits) {
			return float64(int64(d.Unscaled.LowBits())) / math.Pow10(int(d.Scale)), true
		}
	}
	r := exact(v)
	f, same := r.Float64()
	if bits == 32 {
		narrow, sameNarrow := r.Float32()
		f, same = float64(narrow), sameNarrow
	}
	return f, same || !math.IsInf(f, 0) && shortest(f, bits).Cmp(r) == 0
}

func toDec(v entry.Value) (entry.Dec, bool) {
	switch kind := v.Kind(); {
	case kind.IsSigned():
		return entry.Dec{Unscaled: decimal128.FromI64(v.Int())}, true
	case kind.IsUnsigned():
		return entry.Dec{Unscaled: decimal128.FromU64(v.Uint())}, true
	case kind.IsFloat():
		d, err := entry.ParseDec(strconv.FormatFloat(v.Float(), 'f', -1, 8*kind.Width()))
		return d, err == nil
	}
	return v.Dec(), true
}
