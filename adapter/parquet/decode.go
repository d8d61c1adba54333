package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"unsafe"

	"github.com/parquet-go/bitpack"
	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/internal/grow"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

// decodeRuns reads n numbers from Parquet's mix of repeated and bit-packed runs.
// Unlike parquet-go's decoder, it never lets the data decide how much memory to take.
func decodeRuns[T byte | int32](a *rows.Arena, data []byte, width uint, n int, unpack func([]T, []byte, uint)) ([]T, error) {
	out := rows.Alloc[T](a, n)
	data = slices.Grow(data, bitpack.PaddingInt32)
	for rest := out; len(rest) > 0; {
		head, size := binary.Uvarint(data)
		if size <= 0 || head>>32 != 0 || width > 32 {
			return nil, errShortPage
		}
		data = data[size:]
		count, packed := head>>1, head&1 != 0
		stored := uint64(width+7) / 8
		if packed {
			count = min(8*count, uint64(len(rest)))
			stored = (count*uint64(width) + 7) / 8
		}
		if stored > uint64(len(data)) {
			return nil, errShortPage
		}
		run := rest[:min(count, uint64(len(rest)))]
		if packed && width > 0 {
			unpack(run, data[:stored+bitpack.PaddingInt32], width)
		} else {
			var word [4]byte
			copy(word[:], data[:stored])
			fill(run, T(binary.LittleEndian.Uint32(word[:])))
		}
		rest, data = rest[len(run):], data[stored:]
	}
	return out, nil
}

func fill[T any](s []T, v T) []T {
	if len(s) > 0 {
		s[0] = v
	}
	for n := 1; n < len(s); n *= 2 {
		copy(s[n:], s[:n])
	}
	return s
}

// decodeSmallRuns is [decodeRuns] for numbers up to most.
func decodeSmallRuns(a *rows.Arena, data []byte, most byte, n int) ([]byte, error) {
	out, err := decodeRuns(a, data, uint(levelWidth(most)), n, unpackBytes)
	if len(out) > 0 && slices.Max(out) > most {
		return nil, errors.New("a level is out of range")
	}
	return out, err
}

// unpackBytes takes eight numbers at a time from width bytes. It may write up to seven more than out has.
func unpackBytes(out, packed []byte, width uint) {
	halves, quarters, eighths := uint64(1)<<(4*width)-1, (uint64(1)<<(2*width)-1)*0x100000001, (uint64(1)<<width-1)*0x1000100010001
	for i := 0; i < len(out); i += 8 {
		word := binary.LittleEndian.Uint64(packed[uint(i)/8*width:])
		word = word&halves | word>>(4*width&63)&halves<<32
		word = word&quarters | word>>(2*width&63)&quarters<<16
		word = word&eighths | word>>(width&63)&eighths<<8
		binary.LittleEndian.PutUint64(out[i:i+8], word)
	}
}

// cutSized splits off bytes that follow their length.
func cutSized(data []byte) (front, rest []byte, err error) {
	if len(data) < 4 || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-4) {
		return nil, nil, errShortPage
	}
	end := 4 + int(binary.LittleEndian.Uint32(data))
	return data[4:end], data[end:], nil
}

// decodeValues returns n values as they are stored, in a column with no type: bits, values of
// the leaf's width, or byte arrays. It may overwrite data.
func (l *leaf) decodeValues(a *rows.Arena, encoding format.Encoding, data []byte, n int) (c rows.Column, err error) {
	c.Len = n
	size, isArray := n*l.width, l.physical == format.ByteArray
	if l.physical == format.Boolean {
		size = (n + 7) / 8
	}
	switch {
	case isArray && (encoding == format.Plain || n == 0):
		return plainArrays(a, data, n)
	case encoding == format.Plain || n == 0:
		c.Data = data
	case encoding == format.RLE && l.physical == format.Boolean:
		if data, _, err = cutSized(data); err == nil {
			data, err = decodeSmallRuns(a, data, 1, n)
			c.Data = kernel.Pack(a, data)
		}
	case encoding == format.ByteStreamSplit && l.width > 0:
		c.Data = joinStreams(a, data, l.width)
	case encoding == format.DeltaBinaryPacked || encoding == format.DeltaLengthByteArray || encoding == format.DeltaByteArray:
		c, err = l.decodeDeltas(a, encoding, data, n)
	default:
		err = l.unsupported(encoding)
	}
	if err != nil || isArray {
		return c, err
	} else if len(c.Data) < size {
		return c, errShortPage
	}
	c.Data, c.Offsets = c.Data[:size], nil
	return c, nil
}

func (l *leaf) unsupported(encoding format.Encoding) error {
	return fmt.Errorf("the encoding %v (%d) of %v is not supported", encoding, encoding, l.physical)
}

// plainArrays moves the values together, over the lengths between them.
func plainArrays(a *rows.Arena, data []byte, n int) (rows.Column, error) {
	if n > len(data)/4 {
		return rows.Column{}, errShortPage
	}
	offsets := rows.Alloc[int32](a, n+1)
	offsets[0] = 0
	at, end, longest := 0, 0, 0
	for i := 1; i <= n; i++ {
		if i, at, end = moveShortArrays(data, offsets, i, at, end, longest); i > n {
			break
		}
		value, rest, err := cutSized(data[at:])
		if err != nil {
			return rows.Column{}, err
		}
		at, end = len(data)-len(rest), end+copy(data[end:], value)
		offsets[i], longest = int32(end), grow.Longer(longest, len(value))
	}
	return rows.Column{Len: n, Data: data[:end], Offsets: offsets}, nil
}

// moveShortArrays goes on from value i-1, which is at data[at], to data[end], while whole blocks
// can be moved without harm to what is not yet read. It makes no call, which keeps the loop in registers.
func moveShortArrays(data []byte, offsets []int32, i, at, end, longest int) (_, _, _ int) {
	if at-end < grow.Block {
		return i, at, end
	}
	base, last := unsafe.Pointer(&data[0]), len(data)-4-grow.Block
	for ; i < len(offsets) && at <= last; i++ {
		size := binary.LittleEndian.Uint32((*[4]byte)(unsafe.Add(base, at))[:])
		if size > uint32(longest) {
			break
		}
		grow.MoveBlock(unsafe.Add(base, end), unsafe.Add(base, at+4), longest)
		at, end = at+4+int(size), end+int(size)
		offsets[i] = int32(end)
	}
	return i, at, end
}

func joinStreams(a *rows.Arena, data []byte, width int) []byte {
	n := len(data) / width
	out := rows.Alloc[byte](a, n*width)
	for k := range width {
		for i, b := range data[k*n:][:n] {
			out[i*width+k] = b
		}
	}
	return out
}

func (l *leaf) decodeDeltas(a *rows.Arena, encoding format.Encoding, data []byte, n int) (c rows.Column, err error) {
	width := byte(32)
	if l.physical == format.Int64 {
		width = 64
	}
	rest, err := skipDeltas(data, n, width)
	if err == nil && encoding == format.DeltaByteArray { // the suffixes' lengths follow the prefixes'
		_, err = skipDeltas(rest, n, width)
	}
	if err != nil {
		return c, err
	}
	var offsets []uint32
	switch packed := encoding == format.DeltaBinaryPacked; {
	case packed && l.physical == format.Int32:
		values, err := new(delta.BinaryPackedEncoding).DecodeInt32(rows.Alloc[int32](a, n), data)
		return rows.Column{Len: n, Data: unsafecast.Slice[byte](values)}, err
	case packed && l.physical == format.Int64:
		values, err := new(delta.BinaryPackedEncoding).DecodeInt64(rows.Alloc[int64](a, n), data)
		return rows.Column{Len: n, Data: unsafecast.Slice[byte](values)}, err
	case encoding == format.DeltaLengthByteArray && l.physical == format.ByteArray:
		data, offsets, err = new(delta.LengthByteArrayEncoding).DecodeByteArray(data, data, rows.Alloc[uint32](a, n+1))
	case encoding == format.DeltaByteArray && (l.physical == format.ByteArray || l.physical == format.FixedLenByteArray):
		data, offsets, err = new(delta.ByteArrayEncoding).DecodeByteArray(nil, data, rows.Alloc[uint32](a, n+1))
	default:
		return c, l.unsupported(encoding)
	}
	c = rows.Column{Len: n, Data: data, Offsets: unsafecast.Slice[int32](offsets)}
	if err == nil && (len(offsets) != n+1 || !slices.IsSorted(c.Offsets) || int(c.Offsets[n]) > len(data)) {
		err = errShortPage
	}
	return c, err
}
