//go:build !purego

package classify

import "golang.org/x/sys/cpu"

var hasAVX2 = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

func match(masks [][4]uint64, text []byte, set [4]byte) bool {
	if hasAVX2 {
		return matchAVX2(masks, text, &set)
	}
	return matchPortable(masks, text, set)
}

func positions(out []int32, masks []uint64, first int32) {
	if hasAVX2 {
		positionsBMI(out, masks, first)
	} else {
		positionsPortable(out, masks, first)
	}
}

//go:noescape
func matchAVX2(masks [][4]uint64, text []byte, set *[4]byte) (ascii bool)

//go:noescape
func positionsBMI(out []int32, masks []uint64, first int32)
