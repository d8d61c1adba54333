// Package decimal does exact arithmetic on the unscaled values of decimals.
//
// A result is reported as not ok if it would pass 38 digits. Values that fit in 64 bits, as
// nearly all do, never reach math/big.
package decimal

import (
	"bytes"
	"cmp"
	"math"
	"math/big"
	"math/bits"
	"strconv"

	"github.com/apache/arrow-go/v18/arrow/decimal128"

	"github.com/rowmill/rowmill/entry"
)

// A Num is a decimal's digits without its scale.
type Num = decimal128.Num

const wordDigits = 19 // the largest power of ten in a uint64

var powers = func() (p [entry.MaxPrecision + 1]Num) {
	for i := range p {
		p[i] = decimal128.GetScaleMultiplier(i)
	}
	return p
}()

// Int64 returns n, if it fits.
func Int64(n Num) (int64, bool) {
	low := int64(n.LowBits())
	return low, n.HighBits() == low>>63
}

// Fits reports whether n has at most precision digits.
func Fits(n Num, precision uint8) bool {
	if small, ok := Int64(n); ok {
		return precision > wordDigits || magnitude(small) < powers[precision].LowBits()
	}
	n = n.Abs()
	return n.HighBits() >= 0 && n.Less(powers[precision])
}

func magnitude(n int64) uint64 { return uint64(n^n>>63) - uint64(n>>63) }

func signed(n Num, negative bool) Num {
	if negative {
		return n.Negate()
	}
	return n
}

func scaled(n Num, digits int) *big.Int {
	power := new(big.Int).Exp(big.NewInt(10), big.NewInt(int64(digits)), nil)
	return power.Mul(power, n.BigInt())
}

func fromBig(n *big.Int) (Num, bool) {
	if n.BitLen() > 127 {
		return Num{}, false
	}
	out := decimal128.FromBigInt(n)
	return out, Fits(out, entry.MaxPrecision)
}

// Add returns x + y, which have one scale.
func Add(x, y Num) (Num, bool) {
	sum := x.Add(y) // one that wraps around still has more than 38 digits
	return sum, Fits(sum, entry.MaxPrecision)
}

// Mul returns x × y, whose scale is the sum of theirs.
func Mul(x, y Num) (Num, bool) {
	a, smallX := Int64(x)
	b, smallY := Int64(y)
	if !smallX || !smallY {
		return fromBig(new(big.Int).Mul(x.BigInt(), y.BigInt()))
	}
	hi, lo := bits.Mul64(uint64(a), uint64(b))
	return decimal128.New(int64(hi)-a>>63&b-b>>63&a, lo), true
}

// A Rounding says which way a quotient goes that is not whole.
type Rounding uint8

// The roundings.
const (
	Exact    Rounding = iota // it is not ok
	HalfAway                 // to the nearest, and from a half away from zero
	Floor
	Ceil
	Trunc
)

// away reports whether a quotient moves away from zero. half compares the remainder with half the divisor.
func (r Rounding) away(negative bool, half int) bool {
	return r == HalfAway && half >= 0 || r == Floor && negative || r == Ceil && !negative
}

// Div returns x × 10^shift / y, where y is not zero.
func Div(x, y Num, shift int, r Rounding) (Num, bool) {
	negative := (x.HighBits() ^ y.HighBits()) < 0
	a, smallX := Int64(x)
	b, smallY := Int64(y)
	if smallX && smallY && shift <= wordDigits {
		divisor := magnitude(b)
		hi, lo := bits.Mul64(magnitude(a), powers[shift].LowBits())
		var top uint64
		if hi >= divisor {
			top, hi = hi/divisor, hi%divisor
		}
		lo, rest := bits.Div64(hi, lo, divisor)
		q := decimal128.New(int64(top), lo)
		if rest != 0 && r.away(negative, cmp.Compare(rest, divisor-rest)) {
			q = q.Add(powers[0])
		}
		return signed(q, negative), rest == 0 || r != Exact
	}
	divisor := y.Abs().BigInt()
	q, rest := new(big.Int).QuoRem(scaled(x.Abs(), shift), divisor, new(big.Int))
	whole := rest.Sign() == 0
	if !whole && r.away(negative, rest.Lsh(rest, 1).Cmp(divisor)) {
		q.Add(q, big.NewInt(1))
	}
	out, ok := fromBig(q)
	return signed(out, negative), ok && (whole || r != Exact)
}

// Mod returns the remainder of x / y, which have one scale, with the sign of x. y is not zero.
func Mod(x, y Num) Num {
	a, smallX := Int64(x)
	if b, smallY := Int64(y); smallX && smallY {
		return decimal128.FromI64(a % b)
	}
	return decimal128.FromBigInt(new(big.Int).Rem(x.BigInt(), y.BigInt()))
}

// Shift returns n × 10^digits. It rounds if digits is negative.
func Shift(n Num, digits int, r Rounding) (Num, bool) {
	switch {
	case digits == 0 || n == Num{}:
		return n, true
	case digits > entry.MaxPrecision:
		return Num{}, false
	case digits > 0:
		return Mul(n, powers[digits])
	case digits < -entry.MaxPrecision:
		n, digits = decimal128.FromI64(int64(n.Sign())), -1 // as far from a half, on the same side
	}
	return Div(n, powers[-digits], 0, r)
}

// Compare orders two decimals of any scales.
func Compare(x, y entry.Dec) int {
	if x.Scale > y.Scale {
		return -Compare(y, x)
	}
	aligned, ok := Shift(x.Unscaled, int(y.Scale-x.Scale), Exact)
	if !ok {
		return x.Unscaled.Sign()
	}
	return aligned.Cmp(y.Unscaled)
}

// Float returns the float nearest to d.
func Float(d entry.Dec) float64 {
	if n, small := Int64(d.Unscaled); small && magnitude(n) <= 1<<53 && d.Scale <= 22 {
		return float64(n) / math.Pow10(int(d.Scale)) // both are exact, so it rounds once
	}
	f, _ := new(big.Rat).SetFrac(d.Unscaled.BigInt(), scaled(powers[0], int(d.Scale))).Float64()
	return f
}

// Spell returns the shortest digits and exponent for which digits × 10^exponent reads back as f,
// which is finite.
func Spell(f float64) (digits int64, exponent int) {
	var buffer [32]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(buffer[:0], math.Abs(f), 'e', -1, 64), []byte("e"))
	exponent, _ = strconv.Atoi(string(power))
	for _, c := range mantissa {
		if c != '.' {
			digits, exponent = 10*digits+int64(c-'0'), exponent-1
		}
	}
	if f < 0 {
		digits = -digits
	}
	return digits, exponent + 1
}

// OfFloat returns the decimal that f spells, at the least scale.
func OfFloat(f float64) (entry.Dec, bool) {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return entry.Dec{}, false
	}
	digits, exponent := Spell(f)
	n, ok := Shift(decimal128.FromI64(digits), max(exponent, 0), Exact)
	return entry.Dec{Unscaled: n, Scale: uint8(max(-exponent, 0))}, ok && -exponent <= entry.MaxPrecision
}

// ScaleFloat returns the decimal that f spells at a scale, if that holds it exactly.
func ScaleFloat(f float64, scale uint8) (Num, bool) {
	if scale <= 22 { // the power is exact, and no two decimals of 15 digits have one float
		power := math.Pow10(int(scale))
		if n := math.RoundToEven(f * power); math.Abs(n) < 1e15 && n/power == f {
			return decimal128.FromI64(int64(n)), true
		}
	}
	d, spelt := OfFloat(f)
	n, whole := Shift(d.Unscaled, int(scale)-int(d.Scale), Exact)
	return n, spelt && whole
}

// CompareFloat orders d and the decimal that f spells. NaN is greatest.
func CompareFloat(d entry.Dec, f float64) int {
	switch near := Float(d); {
	case near > f:
		return 1
	case near != f:
		return -1
	}
	if spelt, ok := OfFloat(f); ok {
		return Compare(d, spelt)
	}
	exact, _ := new(big.Rat).SetString(strconv.FormatFloat(f, 'e', -1, 64))
	return new(big.Rat).SetFrac(d.Unscaled.BigInt(), scaled(powers[0], int(d.Scale))).Cmp(exact)
}
