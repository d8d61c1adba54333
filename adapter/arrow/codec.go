package arrow

import (
	"bytes"
	"errors"
	"io"
	"math"
	"sync"

	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/rowmill/rowmill/rows"
)

// A Codec compresses the buffers of a file.
type Codec string

// The codecs.
const (
	Uncompressed Codec = ""
	LZ4          Codec = "lz4"
	Zstd         Codec = "zstd"
)

var (
	zstdDecoder = sync.OnceValue(func() *zstd.Decoder {
		d, _ := zstd.NewReader(nil, zstd.WithDecoderConcurrency(0), zstd.WithDecoderMaxMemory(math.MaxUint32)) // the options are valid
		return d
	})
	lz4Readers = sync.Pool{New: func() any { return lz4.NewReader(nil) }}
)

var errWrongSize = errors.New("a buffer does not have the size that it states")

// decompress takes a size and the compressed bytes. It sets no more room aside than they are likely to need.
func (c Codec) decompress(a *rows.Arena, data []byte) (out []byte, err error) {
	const bestLZ4 = 256
	size, frame := take(&data), zstd.Header{}
	switch {
	case size == -1: // it was not worth compressing
		return rows.Clone(a, data), nil
	case size == 0:
		return nil, nil
	case size < 0 || c == Zstd && frame.Decode(data) == nil && frame.FrameContentSize > uint64(size): // the decoder would trust the frame
		return nil, errWrongSize
	}
	out = rows.Alloc[byte](a, int(min(size, bestLZ4*int64(len(data)))))
	if c == Zstd {
		out, err = zstdDecoder().DecodeAll(data, out[:0])
	} else {
		r := lz4Readers.Get().(*lz4.Reader)
		defer lz4Readers.Put(r)
		r.Reset(bytes.NewReader(data))
		_, err = io.ReadFull(r, out)
	}
	if err == nil && int64(len(out)) != size {
		err = errWrongSize
	}
	return out, err
}
