// Package rawjson looks inside JSON as columns hold it: valid, and with no white space between tokens.
package rawjson

import (
	"encoding/binary"
	"iter"
	"math/bits"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// IsArray reports whether raw is an array.
func IsArray(raw string) bool { return strings.HasPrefix(raw, "[") }

// IsObject reports whether raw is an object.
func IsObject(raw string) bool { return strings.HasPrefix(raw, "{") }

// Items iterates over an array's values. Of anything else it gives none.
func Items(raw string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for at := 1; IsArray(raw) && at < len(raw)-1; {
			end := valueEnd(raw, at)
			if !yield(raw[at:end]) {
				return
			}
			at = end + 1
		}
	}
}

// Members iterates over an object's keys, unescaped, and values. Of anything else it gives none.
func Members(raw string) iter.Seq2[string, string] {
	return func(yield func(key, value string) bool) {
		for at := 1; IsObject(raw) && at < len(raw)-1; {
			colon, escaped := stringEnd(raw, at)
			key, end := raw[at+1:colon-1], valueEnd(raw, colon+1)
			if escaped {
				key = unquote(raw[at:colon])
			}
			if !yield(key, raw[colon+1:end]) {
				return
			}
			at = end + 1
		}
	}
}

func unquote(quoted string) string {
	text, _ := jsontext.AppendUnquote(nil, quoted) // it replaces half a surrogate pair, and goes on
	return string(text)
}

const ones, highs = 0x0101010101010101, 0x8080808080808080

func stringEnd(raw string, quote int) (end int, escaped bool) {
	i := quote + 1
	for len(raw) >= 8 { // up to the first quote or backslash, eight bytes at a time
		from := min(i, len(raw)-8)
		word := binary.LittleEndian.Uint64([]byte(raw[from:from+8])) >> (8 * (i - from) & 63)
		if marks := (((word ^ '"'*ones) - ones) | ((word ^ '\\'*ones) - ones)) &^ word & highs; marks != 0 || from < i {
			i += bits.TrailingZeros64(marks) / 8
			break
		}
		i += 8
	}
	for ; raw[i] != '"'; i++ {
		if raw[i] == '\\' {
			i, escaped = i+1, true
		}
	}
	return i + 1, escaped
}

// nesting is what each byte outside strings adds to the depth.
var nesting = [256]int8{'[': 1, '{': 1, ']': -1, '}': -1}

// valueEnd returns where the comma or bracket is that follows a value inside an array or an object.
func valueEnd(raw string, i int) int {
	switch raw[i] {
	case '"':
		i, _ = stringEnd(raw, i)
	case '[', '{':
		depth := 1
		for i++; depth > 0; {
			if c := raw[i]; c == '"' {
				i, _ = stringEnd(raw, i)
			} else {
				i, depth = i+1, depth+int(nesting[c])
			}
		}
	default:
		for raw[i] != ',' && raw[i]|0x20 != '}' { // or ']'
			i++
		}
	}
	return i
}
