package parquet

import (
	"bytes"
	"encoding/binary"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding"
	"github.com/parquet-go/parquet-go/encoding/bytestreamsplit"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/internal/testrows"
)

// withoutChecksums sets each page's checksum to 0, so that a changed page is still decoded.
func withoutChecksums(f *testing.F, file []byte) []byte {
	footer, err := readFooter(bytes.NewReader(file), int64(len(file)))
	expect.Is(f, err, nil)
	for _, group := range footer.groups {
		for _, chunk := range group.Columns {
			for pages := file[chunkStart(&chunk.MetaData):][:chunk.MetaData.TotalCompressedSize]; len(pages) > 0; {
				var h format.PageHeader
				size, err := unmarshal(pages, &h)
				expect.Is(f, err, nil)
				if sum := binary.AppendVarint(nil, int64(h.CRC)); h.CRC != 0 {
					before, _, _ := bytes.Cut(pages, sum)
					copy(pages[len(before):], append(bytes.Repeat([]byte{0x80}, len(sum)-1), 0))
				}
				pages = pages[size+int(h.CompressedPageSize):]
			}
		}
	}
	return file
}

func FuzzRead(f *testing.F) {
	for seed, scalar := range testrows.Scalars {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		var file bytes.Buffer
		target := WriteTo(&file).Compression(testrows.Pick(r, Uncompressed, Uncompressed, Uncompressed, Snappy, Zstd, Gzip))
		_, err := flow.Extract(extractor.Chunks(testrows.Random(r, 12, []entry.Type{scalar, testrows.RandomType(r, 0)}))).Load(target).Run(f.Context())
		expect.Is(f, err, nil)
		f.Add(withoutChecksums(f, file.Bytes()))
	}
	others, _ := filepath.Glob("../../../shared/corpus/parquet/*.parquet") // other writers' pages, if the sample data is there
	for _, name := range others {
		file, err := os.ReadFile(name)
		if expect.Is(f, err, nil); len(file) < 2000 {
			f.Add(withoutChecksums(f, file))
		}
	}
	f.Fuzz(func(t *testing.T, file []byte) { testformat.Salvage(t, ReadFrom(bytes.NewReader(file))) })
}

// FuzzValues has parquet-go encode the input's words, which must come back, and then decodes the input itself.
func FuzzValues(f *testing.F) {
	encodings := []encoding.Encoding{
		new(plain.Encoding), new(delta.LengthByteArrayEncoding), new(delta.ByteArrayEncoding),
		new(delta.BinaryPackedEncoding), new(bytestreamsplit.Encoding), &rle.Encoding{BitWidth: 1},
	}
	leaves := []*leaf{
		{physical: format.ByteArray}, {physical: format.Int32, width: 4}, {physical: format.Int64, width: 8},
		{physical: format.FixedLenByteArray, width: 3}, {physical: format.Boolean},
	}
	sample := bytes.Repeat([]byte("an apple applies  a_rather_long_word_that_fills_more_than_a_block "), 4)
	for i, e := range encodings {
		for k, l := range leaves {
			if page, _, n := encodeWords(l, e, sample); n > 0 {
				f.Add(page, uint8(i), uint8(k), uint16(n))
			}
		}
	}
	f.Add([]byte("\x80\x01\x04\x01\x00"+"\x80\x01\x04\xff\xff\xff\x7f\x00"), uint8(2), uint8(0), uint16(1)) // far more suffixes than prefixes
	f.Fuzz(func(t *testing.T, data []byte, i, k uint8, n uint16) {
		e, l := encodings[int(i)%len(encodings)], leaves[int(k)%len(leaves)]
		if page, want, n := encodeWords(l, e, data); n > 0 {
			got, err := l.decodeValues(nil, e.Encoding(), page, n)
			if err != nil || !bytes.Equal(got.Data, want) {
				t.Fatalf("%v of %v: got %x and %v, want %x", e, l.physical, got.Data, err, want)
			}
		}
		testformat.Frugal(t, func() {
			var err error
			defer survive(&err)
			_, err = l.decodeValues(nil, e.Encoding(), slices.Clone(data), int(n))
		})
	})
}

// encodeWords returns a page of n values taken from text, and their bytes. n is 0 if the encoding is not for the leaf.
func encodeWords(l *leaf, e encoding.Encoding, text []byte) (page, values []byte, n int) {
	var err error
	if l.width > 0 && e.Encoding() != format.RLE {
		n = len(text) / l.width
		values = slices.Clone(text[:n*l.width])
	}
	switch l.physical {
	case format.ByteArray:
		offsets := []uint32{0}
		for word := range bytes.SplitSeq(text, []byte(" ")) {
			values, n = append(values, word...), n+1
			offsets = append(offsets, uint32(len(values)))
		}
		page, err = e.EncodeByteArray(nil, values, offsets)
	case format.Boolean:
		page, err = e.EncodeBoolean(nil, text)
		values, n = text, 8*len(text)
	case format.Int32:
		page, err = e.EncodeInt32(nil, unsafecast.Slice[int32](values))
	case format.Int64:
		page, err = e.EncodeInt64(nil, unsafecast.Slice[int64](values))
	default:
		page, err = e.EncodeFixedLenByteArray(nil, values, l.width)
	}
	if err != nil {
		return nil, nil, 0
	}
	return page, values, n
}
