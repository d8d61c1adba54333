package parse

import (
	"bytes"
	"math"
	"strconv"
)

// exactPowers are the powers of ten that a float64 holds exactly.
var exactPowers = [...]float64{
	1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11,
	1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20, 1e21, 1e22,
}

var powersOfFive = func() (powers [len(exactPowers)]int64) {
	for k, power := range exactPowers {
		powers[k] = int64(math.Ldexp(power, -k))
	}
	return powers
}()

// ExactFloat returns the number as a float64, if writing that float back in its shortest form
// gives the same number. So it takes 0.1 and 2.50, but not 0.10000000000000001.
func (n *Numeral) ExactFloat() (float64, bool) {
	if places := len(n.fraction) - n.power; uint(places) < uint(len(exactPowers)) && n.digitsFit() {
		if f, ok := shortestFloat(n.digits, places); ok {
			if n.negative {
				f = -f
			}
			return f, true
		}
	}
	f, err := strconv.ParseFloat(string(n.text), 64)
	if err != nil {
		return 0, false
	}
	var back Numeral
	back.Scan(strconv.AppendFloat(make([]byte, 0, 32), f, 'e', -1, 64))
	var mine, theirs [32]byte
	return f, bytes.Equal(n.trimmed(mine[:0]), back.trimmed(theirs[:0]))
}

// trimmed returns the digits without the zeros at either end.
func (n *Numeral) trimmed(buffer []byte) []byte {
	return bytes.Trim(append(append(buffer, n.whole...), n.fraction...), "0")
}

// QuickFloat returns the float that [Numeral.ExactFloat] gives for digits / 10^places, for callers that
// have read the digits already. It returns false if there is none, or if that takes longer to tell.
func QuickFloat(digits uint64, places int) (float64, bool) {
	if uint(places) >= uint(len(exactPowers)) {
		return 0, false
	}
	return shortestFloat(digits, places)
}

// shortestFloat returns the float whose shortest form is digits / 10^places.
// It returns false if there is none, and in the rare cases that are too close to call.
func shortestFloat(digits uint64, places int) (float64, bool) {
	f := float64(int64(digits)) / exactPowers[places]
	if digits < 1e15 { // every number of 15 digits comes back
		return f, true
	}
	const implicit = 1 << 52
	raw := math.Float64bits(f)
	mantissa := raw&(implicit-1) | implicit
	shift := 1075 - int(raw>>52) - places
	if digits >= 1e17 || uint(shift) > 63 || mantissa < implicit+4 || mantissa > 2*implicit-4 {
		return 0, false
	}
	// In units of 2^-shift of the last digit, floats lie gap apart, and the number is off above f.
	// The products wrap around, but their difference is small.
	gap, unit := powersOfFive[places], int64(1)<<(shift&63)
	off := int64(digits<<(shift&63) - mantissa*uint64(gap))
	// Two roundings leave f up to one float off. Which way is a toss-up, so nothing here branches.
	step := (2*off+gap)>>63 - (gap-2*off)>>63
	raw, off = raw+uint64(step), off-step*gap
	below := off - int64(digits%10)*unit // the numbers of one digit fewer, on either side
	above := below + 10*unit
	slack := min(unit, gap)
	return math.Float64frombits(raw), (2*off-slack)&(-2*off-slack)&(2*below+gap)&(gap-2*above) < 0 // each is negative
}

// NonFinite reads NaN, Inf and Infinity, in any letter case and with a sign on the latter two.
func NonFinite(text []byte) (float64, bool) {
	word := bytes.TrimLeft(text, "+-")
	if !isWord(word, "nan") && !isWord(word, "inf") && !isWord(word, "infinity") {
		return 0, false
	}
	f, err := strconv.ParseFloat(string(text), 64)
	return f, err == nil
}
