//go:build !amd64 || purego

package classify

func match(masks [][4]uint64, text []byte, set [4]byte) bool { return matchPortable(masks, text, set) }

func positions(out []int32, masks []uint64, first int32) { positionsPortable(out, masks, first) }
