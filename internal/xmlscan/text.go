package xmlscan

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

// IsChar reports whether XML 1.0 can hold r.
func IsChar(r rune) bool {
	return r >= ' ' && r < 0xD800 || r == '\t' || r == '\n' || r == '\r' || r >= 0xE000 && r <= utf8.MaxRune && r != 0xFFFE && r != 0xFFFF
}

// AppendText appends the characters that a [Text] or [CDATA] token stands for.
// With the kind [Start], it takes an attribute's value.
func AppendText(out, written []byte, kind Kind) ([]byte, error) {
	from := 0
	for at := 0; at < len(written); at++ {
		c := written[at]
		if c > '&' || c >= ' ' && (c != '&' || kind == CDATA) {
			continue
		}
		out = append(out, written[from:at]...)
		switch {
		case c == '&':
			r, size, err := reference(written[at:])
			if err != nil {
				return out, err
			}
			out, at = utf8.AppendRune(out, r), at+size-1
		case !IsChar(rune(c)):
			return out, fmt.Errorf("XML cannot hold the character %U", c)
		case c == '\r' && at+1 < len(written) && written[at+1] == '\n':
		case kind == Start:
			out = append(out, ' ')
		case c == '\r':
			out = append(out, '\n')
		default:
			out = append(out, c)
		}
		from = at + 1
	}
	return append(out, written[from:]...), nil
}

var entities = map[string]rune{"lt": '<', "gt": '>', "amp": '&', "quot": '"', "apos": '\''}

func reference(text []byte) (r rune, size int, err error) {
	const longest = 64
	end := bytes.IndexByte(text[:min(len(text), longest)], ';')
	if end < 2 || bytes.ContainsAny(text[1:end], " &\n") {
		return 0, 0, fmt.Errorf("the & of %.20q must be written as &amp;", text)
	}
	name := text[1:end]
	if r, ok := entities[string(name)]; ok {
		return r, end + 1, nil
	} else if name[0] != '#' {
		return 0, 0, fmt.Errorf("the entity %s is not one of XML's own five, and no other is expanded", text[:end+1])
	}
	digits, base := name[1:], 10
	if len(digits) > 0 && digits[0] == 'x' {
		digits, base = digits[1:], 16
	}
	n, err := strconv.ParseUint(string(digits), base, 31)
	if err != nil || !IsChar(rune(n)) {
		return 0, 0, fmt.Errorf("%s is not a character of XML", text[:end+1])
	}
	return rune(n), end + 1, nil
}

var escapes = [256]string{'<': "&lt;", '>': "&gt;", '&': "&amp;", '\r': "&#13;", '"': "&quot;", '\n': "&#10;", '\t': "&#9;"}

// AppendEscaped appends text as the content of an element or, with the kind [Start], as an attribute's value.
// It fails at a character that XML cannot hold.
func AppendEscaped(out []byte, text string, kind Kind) ([]byte, error) {
	from := 0
	for at := range len(text) {
		c := text[at]
		if c > '>' && c != 0xEF || c >= ' ' && c <= '>' && escapes[c] == "" {
			continue
		}
		if r, _ := utf8.DecodeRuneInString(text[at:]); !IsChar(r) {
			return out, fmt.Errorf("XML cannot hold the character %U", r)
		}
		if escapes[c] != "" && (kind == Start || c != '"' && c != '\n' && c != '\t') {
			out, from = append(append(out, text[from:at]...), escapes[c]...), at+1
		}
	}
	return append(out, text[from:]...), nil
}

// hexSize is the length of an escape such as _x000D_. Workbooks have them in text, and databases put them in names.
const hexSize = len("_x0000_")

func hexAt[T string | []byte](text T, at int) (rune, bool) {
	if at+hexSize > len(text) || text[at] != '_' || text[at+1] != 'x' || text[at+hexSize-1] != '_' {
		return 0, false
	}
	n, err := strconv.ParseUint(string(text[at+2:at+hexSize-1]), 16, 16)
	return rune(n), err == nil
}

// AppendHexEscaped writes as _xHHHH_ each character that keep refuses, and each _ that could start such an escape.
func AppendHexEscaped(out []byte, text string, keep func(at int, r rune) bool) []byte {
	for at, r := range text {
		starts := false
		if r == '_' && at+hexSize <= len(text) { // whatever ends it, since that may be escaped in turn
			_, starts = hexAt(text[at:at+hexSize-1]+"_", 0)
		}
		if !starts && keep(at, r) {
			out = utf8.AppendRune(out, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			out = fmt.Appendf(out, "_x%04X_", unit)
		}
	}
	return out
}

// HexUnescape undoes [AppendHexEscaped] in place. Half of a surrogate pair stays as written.
func HexUnescape(text []byte) []byte {
	at := bytes.Index(text, []byte("_x"))
	if at < 0 {
		return text
	}
	out := text[:at]
	for at < len(text) {
		r, ok := hexAt(text, at)
		size := hexSize
		if ok && utf16.IsSurrogate(r) {
			low, _ := hexAt(text, at+hexSize)
			r, size = utf16.DecodeRune(r, low), 2*hexSize
			ok = r != utf8.RuneError
		}
		if ok {
			out, at = utf8.AppendRune(out, r), at+size
		} else {
			out, at = append(out, text[at]), at+1
		}
	}
	return out
}
