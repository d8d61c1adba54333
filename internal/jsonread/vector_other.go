//go:build !amd64 || purego

package jsonread

func simpleMembers(k *key, _ *byte, i, _ int) (last *key, at int, ended bool) { return k, i, false }

func balanced(text []byte) int { return balancedPortable(text) }

func copySpans(data []byte, offsets []int32, src, tags []byte, words []uint64) int {
	return copySpansPortable(data, offsets, src, tags, words)
}
