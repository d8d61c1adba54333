package jsonread

import (
	"encoding/binary"
	"fmt"
	"unicode/utf16"
	"unicode/utf8"
)

// unescaped gives the byte that a backslash and one letter stand for, or 0.
var unescaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

var hexDigits = func() (table [256]int8) {
	for c := range table {
		table[c] = -1
	}
	for n := range int8(16) {
		table["0123456789abcdef"[n]], table["0123456789ABCDEF"[n]] = n, n
	}
	return table
}()

// plainBytes counts the bytes of w before its first quote, backslash or control character.
func plainBytes(w uint64) int {
	return firstMarked(((w ^ 0x02*ones - 0x21*ones) | (w ^ '\\'*ones - ones)) &^ w)
}

// hex4 reads four hexadecimal digits. The result is negative if they are not that.
func hex4(b []byte) rune {
	return rune(hexDigits[b[3]]) | rune(hexDigits[b[2]])<<4 | rune(hexDigits[b[1]])<<8 | rune(hexDigits[b[0]])<<12
}

// codePoint reads the \u escape, or the pair of them, at the start of b.
func codePoint(b []byte) (r rune, size int) {
	if r = hex4(b[2:]); utf16.IsSurrogate(r) && b[6] == '\\' && b[7] == 'u' {
		if pair := utf16.DecodeRune(r, hex4(b[8:])); pair != utf8.RuneError {
			return pair, 12
		}
	}
	return r, 6
}

// text scans a string. It leaves UTF-8 to be checked in bulk.
func (s *scanner) text(i int) (end int, escaped bool) {
	src := s.src
	for i++; ; {
		n := plainBytes(word(src, i))
		if n == 8 {
			i += 8
			continue
		}
		switch i += n; {
		case src[i] == '"':
			return i + 1, escaped
		case src[i] != '\\':
			return s.unclosed(i), false
		case unescaped[src[i+1]] != 0:
			i += 2
		default:
			if i = s.unicode(i); i == failed {
				return failed, false
			}
		}
		escaped = true
	}
}

func (s *scanner) unclosed(i int) int {
	if c := s.src[i]; i < s.end && c != '\n' && c != '\r' {
		return s.fail(i, fmt.Errorf("invalid JSON: a string holds the control character %q, which needs an escape", c))
	}
	return s.expected(i, "a closing quote")
}

func (s *scanner) unicode(i int) int {
	if s.src[i+1] != 'u' {
		return s.expected(i+1, `one of "\/bfnrtu after a backslash`)
	}
	r, size := codePoint(s.src[i:])
	switch {
	case r < 0:
		for i += 2; hexDigits[s.src[i]] >= 0; {
			i++
		}
		return s.expected(i, `four hexadecimal digits after \u`)
	case utf16.IsSurrogate(r):
		s.refuse(problem{err: errSurrogate, at: i})
	}
	return i + size
}

// unescape writes the content of the checked string that starts at src[0], after its opening
// quote, and returns its length. dst needs room for the string as written, and a word more.
func unescape(dst, src []byte) int {
	for i, o := 0, 0; ; {
		w := word(src, i)
		binary.LittleEndian.PutUint64(dst[o:o+8], w)
		n := plainBytes(w)
		if n == 8 {
			i, o = i+8, o+8
			continue
		}
		switch i, o = i+n, o+n; {
		case src[i] == '"':
			return o
		case src[i+1] == 'u':
			r, size := codePoint(src[i:])
			i, o = i+size, o+utf8.EncodeRune(dst[o:], r)
		default:
			dst[o] = unescaped[src[i+1]]
			i, o = i+2, o+1
		}
	}
}

// compact writes the first size bytes of src, a checked value, without the white space between
// its tokens, and returns their length. Both slices need a word to spare.
func compact(dst, src []byte, size int) int {
	o := 0
	for i := 0; i < size; {
		c := src[i]
		dst[o] = c
		if i++; c > ' ' {
			o++
		}
		for inside := c == '"'; inside; {
			w := word(src, i)
			binary.LittleEndian.PutUint64(dst[o:o+8], w)
			n := plainBytes(w)
			if i, o = i+n, o+n; n == 8 {
				continue
			}
			if inside = src[i] == '\\'; inside {
				dst[o+1] = src[i+1]
				i, o = i+1, o+1
			}
			i, o = i+1, o+1
		}
	}
	return o
}
