package grow

import "unsafe"

// Block is how many bytes [MoveBlock] moves.
const Block = 64

// MoveBlock copies a short value together with whatever follows it, which spares a call and a
// branch on its length. The two blocks must not overlap.
func MoveBlock(to, from unsafe.Pointer) {
	dst, src := (*[Block / 16][16]byte)(to), (*[Block / 16][16]byte)(from)
	dst[0] = src[0]
	dst[1] = src[1]
	dst[2] = src[2]
	dst[3] = src[3]
}
