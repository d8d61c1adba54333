package rawjson

import (
	"encoding/binary"
	"math/bits"
	"strings"
)

// Member returns the value of an object's key, or the last if the key comes twice.
// It searches from the end, so that it can stop at the first that it meets.
func Member(raw, key string) (value string, ok bool) {
	for end := len(raw) - 1; IsObject(raw) && end > 1; {
		start := valueStart(raw, end-1)
		name := stringStart(raw, start-2)
		if spells(raw[name:start-1], key) {
			return raw[start:end], true
		}
		end = name - 1
	}
	return "", false
}

func spells(quoted, key string) bool {
	switch text := quoted[1 : len(quoted)-1]; {
	case len(text) < len(key), key != "" && text[0] != key[0] && text[0] != '\\':
		return false
	case strings.IndexByte(text, '\\') < 0:
		return text == key
	}
	return unquote(quoted) == key
}

// stringStart returns where the string opens that closes at i.
// A quote inside a string has a backslash before it, and one that opens a string never has.
func stringStart(raw string, i int) int {
	for i >= 8 {
		differs := binary.LittleEndian.Uint64([]byte(raw[i-8:i])) ^ '"'*ones
		quotes := ^(differs&^highs + (highs - ones) | differs) & highs
		if quotes == 0 {
			i -= 8
		} else if i -= 1 + bits.LeadingZeros64(quotes)/8; raw[i-1] != '\\' {
			return i
		}
	}
	for i--; raw[i] != '"' || raw[i-1] == '\\'; {
		i--
	}
	return i
}

// valueStart returns where the value of a member starts whose last byte is at i.
func valueStart(raw string, i int) int {
	switch raw[i] {
	case '"':
		return stringStart(raw, i)
	case ']', '}':
		for depth := -1; depth < 0; {
			if i--; raw[i] == '"' {
				i = stringStart(raw, i)
			} else {
				depth += int(nesting[raw[i]])
			}
		}
	default:
		for raw[i-1] != ':' {
			i--
		}
	}
	return i
}
