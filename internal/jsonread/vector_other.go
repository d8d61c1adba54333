//go:build !amd64 || purego

package jsonread

func advance(c *cursor, src []byte) { advancePortable(c, src) }

func balanced(text []byte) int { return balancedPortable(text) }

func copySpans(data []byte, offsets []int32, src, tags []byte, words []uint64) int {
	return copySpansPortable(data, offsets, src, tags, words)
}
