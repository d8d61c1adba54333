//go:build !purego

package jsonread

import "golang.org/x/sys/cpu"

var vectors = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 && cpu.X86.HasPCLMULQDQ

// advance is like [advancePortable], but goes on filling cells for as long as the values are simple
// and the predictions hold. It leaves every fault to the caller.
func advance(c *cursor, src []byte) {
	if vectors {
		advanceAVX2(c, &src[0])
	} else {
		advancePortable(c, src)
	}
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
func advanceAVX2(c *cursor, src *byte)

//go:noescape
func balancedAVX2(text []byte) int

//nolint:unused // the assembly reads these tables
var (
	digitShifts = [...]uint64{0, 1 << 56, 1 << 48, 1 << 40, 1 << 32, 1 << 24, 1 << 16, 1 << 8, 1}
	tens        = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}
	floatTens   = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}
)
