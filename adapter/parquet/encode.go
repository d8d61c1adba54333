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

	"github.com/rowmill/rowmill/internal/hashtable"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/snappy"
	"github.com/rowmill/rowmill/rows"
)

const (
	pageBytes      = 256 << 10
	maxPageEntries = 32 << 10
)

// An encoder turns a buffer into the pages of a column chunk.
type encoder struct {
	*buffer
	encoding   format.Encoding
	indexes    []int32 // into the dictionary, if there is one
	indexWidth int

	arena                  rows.Arena
	table                  hashtable.Table
	snappy                 snappy.Encoder
	page, part, compressed []byte
}

var encoders = sync.Pool{New: func() any { return new(encoder) }}

// encode makes the column chunk of a row group of n rows.
func (b *buffer) encode(n int, codec format.CompressionCodec) error {
	e := encoders.Get().(*encoder)
	defer func() {
		e.buffer, e.indexes = nil, nil
		e.arena.Reset()
		encoders.Put(e)
	}()
	if b.addNullsUpTo(n); b.count < b.entries {
		b.def = padded(b.def, b.entries, b.leaf.def)
	}
	e.buffer = b
	b.meta = chunkMeta{Type: b.leaf.physical, PathInSchema: b.leaf.path, Codec: codec, NumValues: int64(b.entries)}
	if err := e.chooseEncoding(); err != nil {
		return err
	}
	b.meta.DataPageOffset = int64(len(b.encoded))
	if b.meta.Encoding = []format.Encoding{format.Plain, format.RLE}; e.encoding != format.Plain {
		b.meta.Encoding = append(b.meta.Encoding, e.encoding)
	}
	step := min(int(int64(b.entries)*pageBytes/int64(len(b.data)+1))+1, maxPageEntries)
	for from, value := 0, 0; from < b.entries; {
		to := min(from+step, b.entries)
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
		if from == 0 {
			b.encoded = reserved(b.encoded, min(float64(b.entries)/float64(to), maxGroupBytes/float64(len(b.encoded))))
		}
		from, value = to, value+count
	}
	b.meta.TotalCompressedSize = int64(len(b.encoded))
	return nil
}

// chooseEncoding also sets the statistics and writes the dictionary, if one pays.
func (e *encoder) chooseEncoding() error {
	var firsts []int32
	e.indexes, firsts = e.dictionary(&e.arena, &e.table)
	e.meta.Statistics = e.statistics(firsts)
	switch physical := e.leaf.physical; {
	case e.indexes != nil:
		e.encoding, e.indexWidth = format.RLEDictionary, max(bits.Len(uint(len(firsts)-1)), 1)
		return e.dictionaryPage(firsts)
	case physical == format.Int32 || physical == format.Int64:
		e.encoding = format.DeltaBinaryPacked
	case physical == format.ByteArray:
		e.encoding = format.DeltaLengthByteArray
	default:
		e.encoding = format.Plain
	}
	return nil
}

func (e *encoder) dictionaryPage(firsts []int32) error {
	e.page = e.page[:0]
	for _, i := range firsts {
		value := e.value(int(i))
		if e.leaf.physical == format.ByteArray {
			e.page = binary.LittleEndian.AppendUint32(e.page, uint32(len(value)))
		}
		e.page = append(e.page, value...)
	}
	return e.emit(&format.PageHeader{
		Type:                 format.DictionaryPage,
		DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{NumValues: int32(len(firsts)), Encoding: format.Plain}),
	}, nil, 0)
}

// dataPage writes the entries from up to to, whose values are those from first up to end.
func (e *encoder) dataPage(from, to, first, end int) (err error) {
	e.page = e.page[:0]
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
	return errors.Join(err, e.emit(&format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(to - from), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(to - from - (end - first))},
	})}, text, end-first))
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
		e.page = append(e.page, byte(e.indexWidth))
		e.part, err = (&rle.Encoding{BitWidth: e.indexWidth}).EncodeInt32(e.part, e.indexes[from:to])
	case e.leaf.physical == format.Int32:
		e.part, err = packed.EncodeInt32(e.part, unsafecast.Slice[int32](e.data)[from:to])
	case e.leaf.physical == format.Int64:
		e.part, err = packed.EncodeInt64(e.part, unsafecast.Slice[int64](e.data)[from:to])
	case e.leaf.physical == format.ByteArray:
		lengths := rows.Alloc[int32](&e.arena, to-from)
		for i := range lengths {
			lengths[i] = e.offsets[from+i+1] - e.offsets[from+i]
		}
		e.part, err = packed.EncodeInt32(e.part, lengths)
	case e.leaf.physical == format.Boolean:
		plain = kernel.Pack(&e.arena, e.data[from:to])
	default:
		plain = e.data[from*e.leaf.width : to*e.leaf.width]
	}
	e.page = append(append(e.page, e.part...), plain...)
	return err
}

// emit compresses the page, which ends in count values of text, and appends it to the column chunk.
func (e *encoder) emit(h *format.PageHeader, text []byte, count int) error {
	size := len(e.page) + len(text)
	if err := e.compress(text, count); err != nil {
		return err
	} else if max(size, len(e.compressed)) > math.MaxInt32 {
		return rows.ErrTooLarge
	}
	h.UncompressedPageSize, h.CompressedPageSize = int32(size), int32(len(e.compressed))
	h.CRC = int32(crc32.ChecksumIEEE(e.compressed))
	header, err := thrift.Marshal(protocol, h)
	e.encoded = append(append(roomFor(e.encoded, len(header)+len(e.compressed)), header...), e.compressed...)
	e.meta.TotalUncompressedSize += int64(len(header) + size)
	return err
}
