// Package utf8check validates long UTF-8 texts, as fast where they are not ASCII as where they are.
package utf8check

import "unicode/utf8"

// Valid is [utf8.Valid].
func Valid(text []byte) bool {
	n, ok := validPrefix(text)
	return ok && utf8.Valid(text[n:])
}
