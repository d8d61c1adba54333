// Package deflate compresses the parts of one DEFLATE stream independently, and so on any core.
package deflate

import (
	"bytes"
	"hash/crc32"
	"sync"

	"github.com/klauspost/compress/flate"

	"github.com/rowmill/rowmill/rows"
)

// End follows the last part of a stream.
const End = "\x03\x00"

var writers = sync.Pool{New: func() any {
	w, _ := flate.NewWriter(nil, flate.BestSpeed) // the level is valid
	return w
}}

// Part compresses plain to bytes that may follow any other part.
func Part(a *rows.Arena, plain []byte) []byte {
	out := bytes.NewBuffer(rows.Alloc[byte](a, len(plain)/2)[:0])
	w := writers.Get().(*flate.Writer)
	w.Reset(out)
	_, _ = w.Write(plain) // a Buffer takes every write
	_ = w.Flush()
	w.Reset(nil)
	writers.Put(w)
	return out.Bytes()
}

// A Sum is the size and the CRC-32 of some plain bytes.
type Sum struct {
	Size int64  `json:"size"`
	CRC  uint32 `json:"crc"`
}

// SumOf sums up plain.
func SumOf(plain []byte) Sum { return Sum{int64(len(plain)), crc32.ChecksumIEEE(plain)} }

// Then returns the sum of s's bytes followed by next's. Each bit that follows multiplies a
// checksum by x, modulo the polynomial, and the top bit of a word stands for 1.
func (s Sum) Then(next Sum) Sum {
	crc, power := s.CRC, uint32(1<<(31-8))
	for n := next.Size; n > 0; n, power = n>>1, multiply(power, power) {
		if n&1 != 0 {
			crc = multiply(crc, power)
		}
	}
	return Sum{s.Size + next.Size, crc ^ next.CRC}
}

func multiply(a, b uint32) (product uint32) {
	for ; a != 0; a, b = a<<1, b>>1^crc32.IEEE&-(b&1) {
		product ^= b & -(a >> 31)
	}
	return product
}
