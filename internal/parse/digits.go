package parse

import (
	"encoding/binary"
	"math/bits"
)

// These functions work on eight characters at once, the first in a word's lowest byte.
const (
	eachByte = 0x0101010101010101
	zeros    = '0' * eachByte // xor turns digits into their values
)

var powersOfTen = [...]uint64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8}

// aboveNine is zero if no byte of values is. Else its lowest set bit is in the first that is.
func aboveNine(values uint64) uint64 { return (values + 0x76*eachByte | values) & (0x80 * eachByte) }

// eightDigits returns the number that the values of eight digits spell.
func eightDigits(values uint64) uint64 {
	values = values * (1 + 10<<8) >> 8 & 0x00FF00FF00FF00FF
	values = values * (1 + 100<<16) >> 16 & 0x0000FFFF0000FFFF
	return values * (1 + 10000<<32) >> 32
}

// firstBytes keeps the first count of 1 to 8 values, with zeros before them.
func firstBytes(values uint64, count int) uint64 { return values << (uint(64-8*count) & 63) }

// scanDigits appends the digits that start text to sum, which may wrap around, and counts them.
func scanDigits(text []byte, sum uint64) (uint64, int) {
	i := 0
	for i < len(text) && i+8 <= cap(text) {
		values := binary.LittleEndian.Uint64(text[i:i+8]) ^ zeros
		count := min(bits.TrailingZeros64(aboveNine(values))/8, len(text)-i)
		if count == 0 {
			return sum, i
		}
		sum, i = sum*powersOfTen[count]+eightDigits(firstBytes(values, count)), i+count
		if count < 8 {
			return sum, i
		}
	}
	for ; i < len(text) && text[i]-'0' <= 9; i++ {
		sum = sum*10 + uint64(text[i]-'0')
	}
	return sum, i
}
