package parquet

import (
	"bytes"
	"encoding/binary"
	"errors"
	"hash/crc32"
	"math"
	"math/bits"
	"sync"

	"github.com/parquet-go/bitpack/unsafecast"
	"github.com/parquet-go/parquet-go/encoding/delta"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/rows"
)

const (
	pageBytes      = 512 << 10
	maxPageEntries = 32 << 10
)

// An encoder turns buffers into pages.
type encoder struct {
	codec format.CompressionCodec
	*buffer
	numbering
	encoding format.Encoding

	arena                  rows.Arena // for a batch
	scratch                rows.Arena // for one step of the work on it
	page, part, compressed []byte
	head                   stretch // a column chunk's dictionary
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

func newEncoder(codec format.CompressionCodec) *encoder {
	e := encoders.Get().(*encoder)
	e.codec = codec
	return e
}

func (e *encoder) release() {
	e.buffer, e.numbering = nil, numbering{}
	e.arena.Reset()
	encoders.Put(e)
}

// encode sets b.encoded, for a batch of n rows.
func (e *encoder) encode(b *buffer, n int, numbers numbering) error {
	if b.addNullsUpTo(n); b.count < b.entries {
		b.def = padded(b.def, b.entries, b.leaf.def)
	}
	e.buffer, e.numbering = b, numbers
	e.chooseEncoding()
	b.encoded.total, b.encoded.nulls = int64(b.entries), int64(b.entries-b.count)
	b.encoded.encodings = []format.Encoding{e.encoding}
	if b.count > 0 && (e.indexes == nil || len(e.added) > 0) {
		e.scratch.Reset()
		b.encoded.bounds = b.bounds(&e.scratch, e.added)
		b.encoded.unbounded = b.encoded.bounds == nil
	}
	pages := max(len(b.data)/pageBytes, (b.entries-1)/maxPageEntries) + 1
	for from, value := 0, 0; from < b.entries; {
		to := min(from+(b.entries-1)/pages+1, b.entries)
		if b.leaf.rep > 0 {
			to, _ = endOfRows(b.rep, to, 0)
		}
		count := to - from
		if b.count < b.entries {
			count = bytes.Count(b.def[from:to], []byte{b.leaf.def})
		}
		if err := e.dataPage(from, to, value, value+count); err != nil {
			return err
		}
		from, value = to, value+count
	}
	return nil
}

// chooseEncoding also notes what is added to the dictionary, if there is one.
func (e *encoder) chooseEncoding() {
	switch physical := e.leaf.physical; {
	case e.indexes != nil:
		e.encoding = format.RLEDictionary
	case e.count == 0:
		e.encoding = format.Plain
	case physical == format.Int32 || physical == format.Int64:
		e.encoding = format.DeltaBinaryPacked
	case physical == format.ByteArray:
		e.encoding = format.DeltaLengthByteArray
	default:
		e.encoding = format.Plain
	}
	s := &e.encoded
	for _, i := range e.added {
		value := e.value(int(i))
		if e.leaf.physical == format.ByteArray {
			s.added = binary.LittleEndian.AppendUint32(s.added, uint32(len(value)))
		}
		s.added, s.addedCount = append(s.added, value...), s.addedCount+1
	}
}

// dataPage writes the entries from up to to, whose values are those from first up to end.
func (e *encoder) dataPage(from, to, first, end int) (err error) {
	e.page = e.page[:0]
	e.scratch.Reset()
	if e.leaf.rep > 0 {
		err = e.addLevels(e.rep[from:to], e.leaf.rep)
	}
	if end-first < to-from {
		err = errors.Join(err, e.addLevels(e.def[from:to], e.leaf.def))
	} else {
		e.addSized(appendRun(e.part[:0], e.leaf.def, to-from))
	}
	var text []byte
	encoding := e.encoding
	if first == end && e.indexes == nil {
		encoding = format.Plain
	} else if err = errors.Join(err, e.addValues(first, end)); encoding == format.DeltaLengthByteArray {
		text = e.data[e.offsets[first]:e.offsets[end]]
	}
	return errors.Join(err, e.emit(&e.encoded, &format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(to - from), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(to - from - (end - first))},
	})}, text))
}

func (e *encoder) addLevels(levels []byte, most byte) (err error) {
	e.part, err = (&rle.Encoding{BitWidth: levelWidth(most)}).EncodeLevels(e.part, levels)
	e.addSized(e.part)
	return err
}

func (e *encoder) addSized(data []byte) {
	e.page = append(binary.LittleEndian.AppendUint32(e.page, uint32(len(data))), data...)
}

// addValues adds only the lengths of text that has no dictionary.
func (e *encoder) addValues(from, to int) (err error) {
	var packed delta.BinaryPackedEncoding
	var plain []byte
	switch e.part = e.part[:0]; {
	case e.indexes != nil:
		width := max(bits.Len(uint(e.size-1)), 1)
		e.page = append(e.page, byte(width))
		e.part, err = (&rle.Encoding{BitWidth: width}).EncodeInt32(e.part, e.indexes[from:to])
	case e.leaf.physical == format.Int32:
		e.part, err = packed.EncodeInt32(e.part, unsafecast.Slice[int32](e.data)[from:to])
	case e.leaf.physical == format.Int64:
		e.part, err = packed.EncodeInt64(e.part, unsafecast.Slice[int64](e.data)[from:to])
	case e.leaf.physical == format.ByteArray:
		lengths := rows.Alloc[int32](&e.scratch, to-from)
		for i := range lengths {
			lengths[i] = e.offsets[from+i+1] - e.offsets[from+i]
		}
		e.part, err = packed.EncodeInt32(e.part, lengths)
	case e.leaf.physical == format.Boolean:
		plain = kernel.Pack(&e.scratch, e.data[from:to])
	default:
		plain = e.data[from*e.leaf.width : to*e.leaf.width]
	}
	e.page = append(append(e.page, e.part...), plain...)
	return err
}

// emit compresses the page, which ends in text, and appends it to a stretch.
func (e *encoder) emit(to *stretch, h *format.PageHeader, text []byte) (err error) {
	e.page = append(e.page, text...)
	size := len(e.page)
	if e.compressed, err = compressPage(e.codec, e.compressed, e.page); err != nil {
		return err
	} else if max(size, len(e.compressed)) > math.MaxInt32 {
		return rows.ErrTooLarge
	}
	h.UncompressedPageSize, h.CompressedPageSize = int32(size), int32(len(e.compressed))
	h.CRC = int32(crc32.ChecksumIEEE(e.compressed))
	header, err := thrift.Marshal(protocol, h)
	to.pages = append(append(to.pages, header...), e.compressed...)
	to.plainSize += int64(len(header) + size)
	return err
}
