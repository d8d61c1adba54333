package parquet

import (
	"encoding/binary"
	"errors"
	"fmt"
	"sync"

	"github.com/klauspost/compress/s2"
	frames "github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/compress"
	"github.com/parquet-go/parquet-go/compress/brotli"
	"github.com/parquet-go/parquet-go/compress/gzip"
	"github.com/parquet-go/parquet-go/compress/uncompressed"
	"github.com/parquet-go/parquet-go/compress/zstd"
	"github.com/parquet-go/parquet-go/format"
	"github.com/pierrec/lz4/v4"

	"github.com/rowmill/rowmill/rows"
)

// A Codec compresses the pages of a file.
type Codec string

// The codecs that [Write] offers.
const (
	Snappy       Codec = "snappy"
	Zstd         Codec = "zstd"
	Gzip         Codec = "gzip"
	Uncompressed Codec = "uncompressed"
)

var writtenCodecs = map[Codec]format.CompressionCodec{
	Snappy: format.Snappy, Zstd: format.Zstd, Gzip: format.Gzip, Uncompressed: format.Uncompressed,
}

var libraryCodecs = map[format.CompressionCodec]compress.Codec{
	format.Uncompressed: &uncompressed.Codec{},
	format.Gzip:         &gzip.Codec{Level: gzip.DefaultCompression},
	format.Brotli:       &brotli.Codec{},
	format.Zstd:         &zstd.Codec{},
}

// zstdDecoder keeps to the room that it is given. parquet-go's allocates whatever size a frame states.
var zstdDecoder = sync.OnceValue(func() *frames.Decoder {
	d, _ := frames.NewReader(nil, frames.WithDecoderConcurrency(0), frames.WithDecodeAllCapLimit(true)) // the options are valid
	return d
})

// compressPage uses the memory of dst if that is enough.
func compressPage(codec format.CompressionCodec, dst, page []byte) ([]byte, error) {
	if codec == format.Snappy {
		return s2.EncodeSnappy(dst[:cap(dst)], page), nil
	}
	return libraryCodecs[codec].Encode(dst[:0], page)
}

func decompressPage(a *rows.Arena, codec format.CompressionCodec, data []byte, size int) (page []byte, err error) {
	if codec == format.Uncompressed {
		return data, nil
	}
	if page = rows.Alloc[byte](a, size); size == 0 {
		return page, nil
	}
	got := 0
	switch library := libraryCodecs[codec]; {
	case codec == format.Snappy:
		if got, err = s2.DecodedLen(data); got == size {
			page, err = s2.Decode(page, data)
		}
	case codec == format.Lz4 && hadoopLZ4(page, data):
		got = size
	case codec == format.Lz4 || codec == format.Lz4Raw: // parquet-go's decoder never gives up on damaged input
		got, err = lz4.UncompressBlock(data, page)
	case codec == format.Zstd:
		page, err = zstdDecoder().DecodeAll(data, page[:0])
		got = len(page)
	case library != nil:
		page, err = library.Decode(page[:0], data)
		got = len(page)
	default:
		return nil, fmt.Errorf("the codec %v is not supported", codec)
	}
	if err == nil && got != size {
		err = fmt.Errorf("it has %d bytes in place of %d", got, size)
	}
	if err != nil {
		return nil, errors.New("a page cannot be decompressed: " + err.Error())
	}
	return page, nil
}

// hadoopLZ4 fills page from blocks that each follow their two sizes, and reports whether data is of that form.
func hadoopLZ4(page, data []byte) bool {
	for len(data) >= 8 {
		size, stored := int64(binary.BigEndian.Uint32(data)), int64(binary.BigEndian.Uint32(data[4:]))
		if data = data[8:]; size > int64(len(page)) || stored > int64(len(data)) {
			return false
		}
		if n, err := lz4.UncompressBlock(data[:stored], page[:size]); err != nil || int64(n) != size {
			return false
		}
		page, data = page[size:], data[stored:]
	}
	return len(page) == 0 && len(data) == 0
}
