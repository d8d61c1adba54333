package utf8check

import "encoding/binary"

// ASCII reports whether each byte of text is a character.
func ASCII(text []byte) bool {
	var all uint64
	for ; len(text) >= 16; text = text[16:] {
		all |= binary.LittleEndian.Uint64(text) | binary.LittleEndian.Uint64(text[8:])
	}
	for _, c := range text {
		all |= uint64(c)
	}
	return all&0x8080808080808080 == 0
}
