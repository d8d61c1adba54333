//go:build !purego

package jsonread

import "golang.org/x/sys/cpu"

var vectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPCLMULQDQ

// simpleMembers does the decoder's work for as long as that is simple. It starts at the value of k,
// fills cells, and follows the predicted keys. It stops at the start of a value that it leaves to
// the caller, at the end of one after which the prediction fails, or, with no key, after the object.
func simpleMembers(k *key, src *byte, i, row int) (last *key, at int, ended bool) {
	if !vectors {
		return k, i, false
	}
	return membersAVX2(k, src, i, row)
}

func balanced(text []byte) int {
	if !vectors {
		return balancedPortable(text)
	}
	return balancedAVX2(text)
}

// copySpans is like [copySpansPortable], but rewrites most cells too.
func copySpans(data []byte, offsets []int32, src, tags []byte, words []uint64) int {
	if !vectors {
		return copySpansPortable(data, offsets, src, tags, words)
	}
	return spansAVX2(&data[0], &offsets[0], &src[0], &tags[0], words)
}

//go:noescape
func spansAVX2(data *byte, offsets *int32, src, tags *byte, words []uint64) int

//go:noescape
func membersAVX2(k *key, src *byte, i, row int) (last *key, at int, ended bool)

//go:noescape
func balancedAVX2(text []byte) int

// Tables for the assembly.
var (
	digitShifts = [...]uint64{0, 1 << 56, 1 << 48, 1 << 40, 1 << 32, 1 << 24, 1 << 16, 1 << 8, 1}
	tens        = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}
	floatTens   = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}
)
