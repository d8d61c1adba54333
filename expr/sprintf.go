package expr

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"

	"github.com/rowmill/rowmill/entry"
)

var badVerb = regexp.MustCompile(`%!.?\(`)

// Sprintf formats its operands as [fmt.Sprintf] does. A verb that does not suit its operand fails
// the row. Decimals take %f, exactly, and every value but a bool or a number is its text.
func Sprintf(format string, operands ...any) Expr {
	fn := adapt("sprintf", nil, func(c *call) func(int) (string, error) {
		values := make([]any, len(operands))
		return func(i int) (string, error) {
			for k := range values {
				values[k] = printable(c.value(k+1, i))
			}
			out := fmt.Sprintf(format, values...)
			if !strings.Contains(out, "%!") {
				return out, nil
			}
			for k := range values { // see whether the complaint is fmt's or part of the data
				if _, ok := values[k].(string); ok {
					values[k] = ""
				}
			}
			if badVerb.MatchString(fmt.Sprintf(format, values...)) {
				return "", fmt.Errorf("the format does not suit the operands: %.100s", out)
			}
			return out, nil
		}
	})
	return fn.of(prepend(format, operands)...)
}

func printable(v entry.Value) any {
	switch kind := v.Kind(); {
	case kind == entry.KindBool:
		return v.Bool()
	case kind.IsSigned():
		return printableInt(v.Int())
	case kind.IsUnsigned():
		return v.Uint()
	case kind == entry.KindFloat32:
		return float32(v.Float())
	case kind == entry.KindFloat64:
		return v.Float()
	case kind == entry.KindDecimal:
		return printableDecimal(v.String())
	}
	return v.String()
}

// A printableInt also takes %f, since JSON writes a whole float as an integer.
type printableInt int64

func (n printableInt) Format(out fmt.State, verb rune) {
	if strings.ContainsRune("feg", verb) {
		printableDecimal(fmt.Sprint(int64(n))).Format(out, verb)
		return
	}
	fmt.Fprintf(out, fmt.FormatString(out, verb), int64(n))
}

type printableDecimal string

func (d printableDecimal) Format(out fmt.State, verb rune) {
	if verb == 'v' || verb == 's' {
		fmt.Fprintf(out, fmt.FormatString(out, 's'), string(d))
		return
	}
	exact, _ := new(big.Rat).SetString(string(d))
	if places, ok := out.Precision(); ok && verb == 'f' {
		exact.SetString(exact.FloatString(places))
	}
	new(big.Float).SetPrec(512).SetRat(exact).Format(out, verb)
}
