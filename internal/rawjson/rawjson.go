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
			colon := stringEnd(raw, at)
			end := valueEnd(raw, colon+1)
			if !yield(unquote(raw[at:colon]), raw[colon+1:end]) {
				return
			}
			at = end + 1
		}
	}
}

// Member returns the value of an object's key, or the last if the key comes twice.
func Member(raw, key string) (value string, ok bool) {
	if !IsObject(raw) {
		return "", false
	}
	for at := 1; at < len(raw)-1; {
		colon := stringEnd(raw, at)
		end := valueEnd(raw, colon+1)
		// A key that is spelt with escapes is longer than its text.
		if colon-at-2 >= len(key) && unquote(raw[at:colon]) == key {
			value, ok = raw[colon+1:end], true
		}
		at = end + 1
	}
	return value, ok
}

func unquote(quoted string) string {
	if strings.IndexByte(quoted, '\\') < 0 {
		return quoted[1 : len(quoted)-1]
	}
	text, _ := jsontext.AppendUnquote(nil, quoted) // it replaces half a surrogate pair, and goes on
	return string(text)
}

func stringEnd(raw string, quote int) int {
	const ones, highs = 0x0101010101010101, 0x8080808080808080
	i := quote + 1
	for ; i+8 <= len(raw); i += 8 { // up to the first quote or backslash, eight bytes at a time
		word := binary.LittleEndian.Uint64([]byte(raw[i : i+8]))
		if marks := (((word ^ '"'*ones) - ones) | ((word ^ '\\'*ones) - ones)) &^ word & highs; marks != 0 {
			i += bits.TrailingZeros64(marks) / 8
			break
		}
	}
	for ; raw[i] != '"'; i++ {
		if raw[i] == '\\' {
			i++
		}
	}
	return i + 1
}

// valueEnd returns where the comma or bracket is that follows a value inside an array or an object.
func valueEnd(raw string, i int) int {
	for depth := 0; ; i++ {
		switch raw[i] {
		case '"':
			i = stringEnd(raw, i) - 1
		case '[', '{':
			depth++
		case ']', '}':
			if depth--; depth < 0 {
				return i
			}
		case ',':
			if depth == 0 {
				return i
			}
		}
	}
}
