package grow

import "unsafe"

// Block is the most bytes that [MoveBlock] moves.
const Block = 64

// MoveBlock copies a value of up to most bytes together with whatever follows it, which spares a
// call and a branch on its length. Both places must have room for a Block, and not overlap.
func MoveBlock(to, from unsafe.Pointer, most int) {
	dst, src := (*[Block / 16][16]byte)(to), (*[Block / 16][16]byte)(from)
	if dst[0] = src[0]; most > 16 {
		if dst[1] = src[1]; most > 32 {
			dst[2] = src[2]
			dst[3] = src[3]
		}
	}
}

// Longer returns the length up to which a column's texts are moved as blocks, once it has had one of this size.
func Longer(longest, size int) int { return max(longest, min((size+15)&^15, Block)) }
