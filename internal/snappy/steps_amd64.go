//go:build !purego

package snappy

import "golang.org/x/sys/cpu"

var accelerated = cpu.X86.HasAVX2 && cpu.X86.HasBMI1

// decodeShort goes on from src[in] and dst[out] while it is far from their ends, and the
// elements are short, valid and do not overlap themselves. It returns where it stopped.
//
//go:noescape
func decodeShort(dst, src []byte, in, out int, table *[256]element) (nextIn, nextOut int)

// encodeSteps steps the streams in turn, until one is past its last place or no rounds are left.
//
//go:noescape
func encodeSteps(out, block []byte, live []stream, rounds int) (left int)
