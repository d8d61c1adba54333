package expr

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// Concat joins the text of its operands, of any types. It leaves out nulls, and so is never null.
func Concat(first any, others ...any) Expr { return concat("concat", "", nil, prepend(first, others)) }

// ConcatWith is like [Concat], with a separator between the operands that are not null.
func ConcatWith(separator string, first any, others ...any) Expr {
	return concat("concat_with", separator, []any{separator}, prepend(first, others))
}

//go:noinline
func concat(name, separator string, options, operands []any) Expr {
	return overText(name, options, operands, func(dst []byte, texts []rows.Column, i int) []byte {
		started := false
		for k := range texts {
			if c, row := &texts[k], kernel.Row(&texts[k], i); !c.IsNull(row) {
				if started && separator != "" {
					dst = append(dst, separator...)
				}
				dst, started = append(dst, c.Bytes(row)...), true
			}
		}
		return dst
	})
}

// overText makes a string for each row from the text of its operands, null or not.
func overText(name string, options, operands []any, write func(dst []byte, texts []rows.Column, row int) []byte) Expr {
	return newExpr(formCall, name, func(self Expr, _ rows.Schema, args []*node) (*node, error) {
		args, err := castAll(self, args[len(options):], entry.StringType)
		return &node{typ: entry.StringType, eval: func(f *frame, active rows.Bitmap) rows.Column {
			texts := f.all(args, active)
			out := newText(f.arena, f.n, texts)
			for i := range f.n {
				out.Data = write(out.Data, texts, i)
				out.End()
			}
			return out.Column(entry.StringType)
		}}, err
	}, append(options, operands...)...)
}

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

// maxText is the most bytes that padding or repeating makes of one value.
const maxText = 1 << 28

// Repeat is a string so many times over. A count below one gives the empty string.
func (e Expr) Repeat(count any) Expr {
	return try2("repeat", repeat).of(e, count)
}

func repeat(s string, count int64) (string, error) {
	switch {
	case s == "" || count <= 0:
		return "", nil
	case count > maxText/int64(len(s)):
		return "", errors.New("the text would be longer than 256 MiB")
	}
	return strings.Repeat(s, int(count)), nil
}

// PadLeft repeats fill before a string until that has so many characters. A longer one stays whole.
func (e Expr) PadLeft(length any, fill string) Expr { return pad("pad_left", 2).of(e, length, fill) }

// PadRight is like [Expr.PadLeft], after the string.
func (e Expr) PadRight(length any, fill string) Expr { return pad("pad_right", 0).of(e, length, fill) }

// PadBoth is like [Expr.PadLeft], on both sides. An odd character goes after the string.
func (e Expr) PadBoth(length any, fill string) Expr { return pad("pad_both", 1).of(e, length, fill) }

func pad(name string, halvesBefore int64) function {
	return try3(name, func(s string, length int64, fill string) (string, error) {
		missing := max(length, 0) - int64(utf8.RuneCountInString(s))
		if missing <= 0 || fill == "" {
			return s, nil
		}
		padding, err := repeat(fill, missing)
		before := missing * halvesBefore / 2
		return head(padding, before) + s + head(padding, missing-before), err
	})
}

// Shorten cuts a string that has more than length characters to that many, ellipsis included.
func (e Expr) Shorten(length int, ellipsis string) Expr {
	marks := utf8.RuneCountInString(ellipsis)
	return map1("shorten", func(s string) string {
		if head(s, int64(length)) == s {
			return s
		}
		return head(s, int64(length-marks)) + ellipsis
	}).of(e, length, ellipsis).unless(within("length", length, marks, math.MaxInt32))
}

// Chunks is a string as a list of pieces of so many characters, the last perhaps of fewer.
func (e Expr) Chunks(length int) Expr {
	return map1("chunks", func(s string) (pieces []string) {
		for s != "" {
			piece := head(s, int64(length))
			pieces, s = append(pieces, piece), s[len(piece):]
		}
		return pieces
	}).of(e, length).unless(within("length", length, 1, math.MaxInt32))
}

// Wrap turns spaces into line breaks so that no line passes width characters, unless one word does.
func (e Expr) Wrap(width int) Expr {
	return map1("wrap", func(s string) string {
		out, column, space, afterSpace := []byte(s), 0, -1, 0
		for i, r := range s {
			column, afterSpace = column+1, afterSpace+1
			switch r {
			case '\n':
				column, space = 0, -1
			case ' ':
				space, afterSpace = i, 0
			}
			if column > width && space >= 0 {
				out[space], column, space = '\n', afterSpace, -1
			}
		}
		return string(out)
	}).of(e, width).unless(within("width", width, 1, math.MaxInt32))
}

// CollapseSpace trims a string, and makes one space of each run of white space inside it.
func (e Expr) CollapseSpace() Expr {
	return map1("collapse_space", func(s string) string { return strings.Join(strings.Fields(s), " ") }).of(e)
}

// Mask replaces each character of a value's text with *, but for so many at the start and the end.
// Text with no more characters than those is masked whole.
func (e Expr) Mask(keepFirst, keepLast int) Expr {
	return map1("mask", func(b content) string {
		s := string(b)
		if !utf8.ValidString(s) {
			return strings.Repeat("*", len(s))
		}
		length := utf8.RuneCountInString(s)
		if length-keepFirst <= keepLast {
			return strings.Repeat("*", length)
		}
		return head(s, int64(keepFirst)) + strings.Repeat("*", length-keepFirst-keepLast) + s[len(head(s, int64(length-keepLast))):]
	}).of(e, keepFirst, keepLast).unless(within("the characters to keep", min(keepFirst, keepLast), 0, math.MaxInt32))
}
