package expr

import (
	"errors"
	"math"
	"strings"
	"unicode/utf8"
)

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
