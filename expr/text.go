package expr

import (
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/utf8check"
	"github.com/rowmill/rowmill/rows"
)

// Len is the number of characters (code points) in a string, of bytes in bytes, of items in a
// list or a JSON array, or of keys in a map, a struct or a JSON object.
func (e Expr) Len() Expr {
	return adapt("len", []acceptor{acceptString}, func(c *call) func(int) (int64, error) {
		texts := &c.args[0]
		if offsets := texts.Offsets; utf8check.ASCII(texts.Data[offsets[0]:offsets[c.n]]) {
			return func(i int) (int64, error) { return int64(offsets[i+1] - offsets[i]), nil }
		}
		return func(i int) (int64, error) { return int64(utf8.RuneCountInString(texts.Text(i))), nil }
	}).or(size).of(e)
}

// ByteLen is the number of bytes in a string, in bytes, or in the text of any other value.
func (e Expr) ByteLen() Expr {
	return map1("byte_len", func(b content) int64 { return int64(len(b)) }).of(e)
}

// Contains is true if a string has other in it, or a list has an item that equals other as [Expr.Eq] has it.
func (e Expr) Contains(other any) Expr {
	return planned("contains", []acceptor{acceptString, acceptString}, entry.BoolType, func(c *call) rows.Column {
		texts, parts := &c.args[0], &c.args[1]
		if parts.Len == 1 && texts.Len == c.n {
			return kernel.Bools(kernel.Contains(c.arena, texts, parts.Text(0)), c.n)
		}
		text, part := readText[string](c, 0), readText[string](c, 1)
		return buildBools(c, func(i int) (bool, error) { return strings.Contains(text(i), part(i)), nil })
	}).or(hasItem).of(e, other)
}

// StartsWith is true if a string starts with prefix.
func (e Expr) StartsWith(prefix any) Expr {
	return map2("starts_with", strings.HasPrefix).of(e, prefix)
}

// EndsWith is true if a string ends with suffix.
func (e Expr) EndsWith(suffix any) Expr { return map2("ends_with", strings.HasSuffix).of(e, suffix) }

// IndexOf is the number of characters before the first occurrence of part, or -1.
func (e Expr) IndexOf(part any) Expr { return indexOf("index_of", strings.Index).of(e, part) }

// LastIndexOf is the number of characters before the last occurrence of part, or -1.
func (e Expr) LastIndexOf(part any) Expr {
	return indexOf("last_index_of", strings.LastIndex).of(e, part)
}

func indexOf(name string, find func(s, part string) int) function {
	return map2(name, func(s, part string) int64 {
		if at := find(s, part); at >= 0 {
			return int64(utf8.RuneCountInString(s[:at]))
		}
		return -1
	})
}

// Before is the text before the first occurrence of mark, or null if there is none.
func (e Expr) Before(mark any) Expr { return beside("before", strings.Index, false).of(e, mark) }

// BeforeLast is the text before the last occurrence of mark, or null if there is none.
func (e Expr) BeforeLast(mark any) Expr {
	return beside("before_last", strings.LastIndex, false).of(e, mark)
}

// After is the text after the first occurrence of mark, or null if there is none.
func (e Expr) After(mark any) Expr { return beside("after", strings.Index, true).of(e, mark) }

// AfterLast is the text after the last occurrence of mark, or null if there is none.
func (e Expr) AfterLast(mark any) Expr {
	return beside("after_last", strings.LastIndex, true).of(e, mark)
}

func beside(name string, find func(s, mark string) int, after bool) function {
	return try2(name, func(s, mark string) (string, error) {
		switch at := find(s, mark); {
		case at < 0:
			return "", errNull
		case after:
			return s[at+len(mark):], nil
		default:
			return s[:at], nil
		}
	})
}

var errNegativeCount = errors.New("the count is negative")

// Slice is at most count characters of a string or items of a list, from position from on.
// The first position is 0, and a negative one counts from the end.
func (e Expr) Slice(from, count any) Expr {
	return try3("slice", func(s string, from, count int64) (string, error) {
		if count < 0 {
			return "", errNegativeCount
		}
		if from < 0 {
			from += int64(utf8.RuneCountInString(s))
		}
		s = s[len(head(s, from)):]
		return head(s, count), nil
	}).or(sliceItems).of(e, from, count)
}

// head returns the first n characters of s, or all if it has fewer.
func head(s string, n int64) string {
	for i := range s {
		if n--; n < 0 {
			return s[:i]
		}
	}
	return s
}

// Trim removes white space from both ends of a string, or else the characters given.
func (e Expr) Trim(characters ...string) Expr { return trim("trim", strings.TrimFunc, e, characters) }

// TrimLeft is like [Expr.Trim], at the start only.
func (e Expr) TrimLeft(characters ...string) Expr {
	return trim("trim_left", strings.TrimLeftFunc, e, characters)
}

// TrimRight is like [Expr.Trim], at the end only.
func (e Expr) TrimRight(characters ...string) Expr {
	return trim("trim_right", strings.TrimRightFunc, e, characters)
}

func trim(name string, cut func(string, func(rune) bool) string, e Expr, characters []string) Expr {
	unwanted := unicode.IsSpace
	if set := strings.Join(characters, ""); len(characters) > 0 {
		unwanted = func(r rune) bool { return strings.ContainsRune(set, r) }
	}
	return map1(name, func(s string) string { return cut(s, unwanted) }).of(prepend(e, operandsOf(characters))...)
}

// TrimPrefix removes prefix, if a string starts with it.
func (e Expr) TrimPrefix(prefix any) Expr {
	return map2("trim_prefix", strings.TrimPrefix).of(e, prefix)
}

// TrimSuffix removes suffix, if a string ends with it.
func (e Expr) TrimSuffix(suffix any) Expr {
	return map2("trim_suffix", strings.TrimSuffix).of(e, suffix)
}

// EnsurePrefix adds prefix, unless a string starts with it.
func (e Expr) EnsurePrefix(prefix any) Expr {
	return map2("ensure_prefix", func(s, prefix string) string { return prefix + strings.TrimPrefix(s, prefix) }).of(e, prefix)
}

// EnsureSuffix adds suffix, unless a string ends with it.
func (e Expr) EnsureSuffix(suffix any) Expr {
	return map2("ensure_suffix", func(s, suffix string) string { return strings.TrimSuffix(s, suffix) + suffix }).of(e, suffix)
}

// Replace replaces every occurrence of old. An empty old has none.
func (e Expr) Replace(old, replacement any) Expr {
	return writing("replace", []acceptor{acceptString, acceptString, acceptString}, func(c *call) writer {
		texts, olds, replacements := readText[string](c, 0), readText[string](c, 1), readText[string](c, 2)
		var holds rows.Bitmap // or nil if that is not known
		if c.args[1].Len == 1 && c.args[0].Len == c.n {
			holds = kernel.Contains(c.arena, &c.args[0], olds(0))
		}
		return func(dst []byte, i int) []byte {
			if holds != nil && !holds.Get(i) {
				return append(dst, texts(i)...)
			}
			s, old := texts(i), olds(i)
			for at := strings.Index(s, old); at >= 0 && old != ""; at = strings.Index(s, old) {
				dst, s = append(append(dst, s[:at]...), replacements(i)...), s[at+len(old):]
			}
			return append(dst, s...)
		}
	}).of(e, old, replacement)
}

// Split is the list of the parts between separators, or of the characters if separator is empty.
func (e Expr) Split(separator any) Expr {
	return adapt("split", []acceptor{acceptString, acceptString}, func(c *call) func(int) ([]string, error) {
		texts, separators := readText[string](c, 0), readText[string](c, 1)
		var parts []string
		return func(i int) ([]string, error) {
			parts = slices.AppendSeq(parts[:0], strings.SplitSeq(texts(i), separators(i)))
			return parts, nil
		}
	}).of(e, separator)
}

// Reverse is a string's characters, or a list's items, from last to first.
func (e Expr) Reverse() Expr {
	return map1("reverse", func(s string) string {
		characters := []rune(s)
		slices.Reverse(characters)
		return string(characters)
	}).or(reverseItems).of(e)
}
