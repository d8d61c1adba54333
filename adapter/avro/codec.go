package avro

import (
	"bytes"
	"compress/bzip2"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"sync"

	"github.com/klauspost/compress/flate"
	"github.com/klauspost/compress/s2"
	"github.com/klauspost/compress/zstd"

	"github.com/rowmill/rowmill/internal/deflate"
	"github.com/rowmill/rowmill/rows"
)

// A Codec compresses the blocks of a file. Its value is its name in the file.
type Codec string

// The codecs that are written. Files in bzip2 are read as well.
const (
	Uncompressed Codec = "null"
	Deflate      Codec = "deflate"
	Snappy       Codec = "snappy"
	Zstd         Codec = "zstandard"
)

const maxBlock = 512 << 20 // bytes, stored or decompressed

var errLargeBlock = fmt.Errorf("the block is larger than the limit of %d MiB", maxBlock>>20)

var zstdEncoder = sync.OnceValue(func() *zstd.Encoder {
	e, _ := zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest)) // the option is valid
	return e
})

var compressors = map[Codec]func(a *rows.Arena, plain []byte) []byte{
	Uncompressed: func(_ *rows.Arena, plain []byte) []byte { return plain },
	Deflate: func(a *rows.Arena, plain []byte) []byte {
		return append(deflate.Part(a, plain), deflate.End...)
	},
	Snappy: func(a *rows.Arena, plain []byte) []byte {
		packed := s2.EncodeSnappy(rows.Alloc[byte](a, s2.MaxEncodedLen(len(plain))), plain)
		return binary.BigEndian.AppendUint32(packed, crc32.ChecksumIEEE(plain))
	},
	Zstd: func(a *rows.Arena, plain []byte) []byte {
		return zstdEncoder().EncodeAll(plain, rows.Alloc[byte](a, len(plain))[:0])
	},
}

// An unpacker decompresses one block at a time, each into the memory of the one before.
type unpacker struct {
	plain bytes.Buffer
	flate io.ReadCloser
	zstd  *zstd.Decoder
}

var decompressors = map[Codec]func(*unpacker, []byte) ([]byte, error){
	Uncompressed: func(_ *unpacker, packed []byte) ([]byte, error) { return packed, nil },
	Deflate:      (*unpacker).inflate,
	Snappy:       (*unpacker).unsnap,
	Zstd:         (*unpacker).unzstd,
	"bzip2": func(u *unpacker, packed []byte) ([]byte, error) {
		return u.readAll(bzip2.NewReader(bytes.NewReader(packed)))
	},
}

func (u *unpacker) readAll(r io.Reader) ([]byte, error) {
	u.plain.Reset()
	n, err := u.plain.ReadFrom(io.LimitReader(r, maxBlock+1))
	if n > maxBlock {
		return nil, errLargeBlock
	}
	return u.plain.Bytes(), err
}

func (u *unpacker) inflate(packed []byte) ([]byte, error) {
	if u.flate == nil {
		u.flate = flate.NewReader(nil)
	}
	if err := u.flate.(flate.Resetter).Reset(bytes.NewReader(packed), nil); err != nil {
		return nil, err
	}
	return u.readAll(u.flate)
}

func (u *unpacker) unzstd(packed []byte) (_ []byte, err error) {
	if u.zstd == nil {
		if u.zstd, err = zstd.NewReader(nil, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxBlock)); err != nil {
			return nil, err
		}
	}
	if err := u.zstd.Reset(bytes.NewReader(packed)); err != nil {
		return nil, err
	}
	return u.readAll(u.zstd)
}

func (u *unpacker) unsnap(packed []byte) ([]byte, error) {
	const mostGain = 32 // of Snappy, on any data
	end := max(len(packed)-crc32.Size, 0)
	size, err := s2.DecodedLen(packed[:end])
	if err != nil || size/mostGain > end {
		return nil, s2.ErrCorrupt
	} else if size > maxBlock {
		return nil, errLargeBlock
	}
	u.plain.Reset()
	u.plain.Grow(size)
	plain, err := s2.Decode(u.plain.AvailableBuffer()[:size], packed[:end])
	if err == nil && crc32.ChecksumIEEE(plain) != binary.BigEndian.Uint32(packed[end:]) {
		err = errors.New("the checksum is wrong")
	}
	return plain, err
}
