// Package snappy reads and writes Snappy blocks.
//
// Columns of short values compress to many short literals and copies, and a general codec spends
// most of its time on them in mispredicted branches. On amd64, the loops here have no such branch.
// Other processors, and data of other kinds, are left to s2.
package snappy

import (
	"encoding/binary"
	"errors"

	"github.com/klauspost/compress/s2"
)

// The kinds of element, in the low bits of its first byte.
const (
	tagLiteral = iota
	tagCopy1
	tagCopy2
	tagCopy4
)

// longLiteral is the least length field that says how many bytes of length follow.
const longLiteral = 60

var errCorrupt = errors.New("the Snappy data is damaged")

// Decode fills dst, or fails if src holds more or less than that.
func Decode(dst, src []byte) error {
	size, header := binary.Uvarint(src)
	if header <= 0 || size != uint64(len(dst)) {
		return errCorrupt
	} else if !accelerated {
		_, err := s2.Decode(dst, src)
		return err
	}
	in, out, ok := header, 0, true
	for ok && in < len(src) {
		if in, out = decodeShort(dst, src, in, out, &elements); in < len(src) {
			in, out, ok = decodeOne(dst, src, in, out)
		}
	}
	if !ok || out != len(dst) {
		return errCorrupt
	}
	return nil
}

// An element says what a first byte means. The offset is the next two bytes under the mask, plus high.
type element struct {
	length     uint32
	mask, high uint16
}

// elements gives a literal its length as an offset, and what is not short a length above any offset.
var elements = func() (table [256]element) {
	for tag := range uint16(len(table)) {
		switch field := tag >> 2; {
		case tag&3 == tagLiteral && field < longLiteral:
			table[tag] = element{uint32(field + 1), 0, field + 1}
		case tag&3 == tagCopy1:
			table[tag] = element{uint32(field&7 + 4), 0xFF, field >> 3 << 8}
		case tag&3 == tagCopy2:
			table[tag] = element{uint32(field + 1), 0xFFFF, 0}
		default:
			table[tag] = element{length: 1 << 16}
		}
	}
	return table
}()

// decodeOne takes any element, and checks all its bounds.
func decodeOne(dst, src []byte, in, out int) (_, _ int, ok bool) {
	tag := src[in]
	field, extra := uint64(tag>>2), [...]int{tagLiteral: max(int(tag>>2)-longLiteral+1, 0), tagCopy1: 1, tagCopy2: 2, tagCopy4: 4}[tag&3]
	if in += 1 + extra; in > len(src) {
		return 0, 0, false
	}
	var number uint64
	for k, b := range src[in-extra : in] {
		number |= uint64(b) << (8 * k)
	}
	length := field + 1
	if tag&3 == tagCopy1 {
		length, number = uint64(elements[tag].length), number+uint64(elements[tag].high)
	} else if tag&3 == tagLiteral && extra > 0 {
		length = number + 1
	}
	switch {
	case length > uint64(len(dst)-out):
		return 0, 0, false
	case tag&3 == tagLiteral:
		n := copy(dst[out:out+int(length)], src[in:])
		return in + n, out + n, n == int(length)
	case number == 0 || number > uint64(out):
		return 0, 0, false
	}
	for from, end := out-int(number), out+int(length); out < end; {
		out += copy(dst[out:end], dst[from:out])
	}
	return in, out, true
}
