package arrow

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/flat"
	"github.com/rowmill/rowmill/rows"
)

// A body walks through the arrays of one batch. arrow-go's reader would fetch and decompress every
// column, on one core.
type body struct {
	file                     *file
	at                       block
	nodes, buffers, variadic []byte // what is left of the batch's lists
	codec                    Codec
	oldUnions                bool // they have a bitmap, which is not used
	memory                   extractor.Memory
	dictionaries             map[int64]arrow.ArrayData
}

func (f *file) body(at block, message, batch flat.Table) *body {
	b := &body{
		file: f, at: at, oldUnions: message.Int16(messageVersion, 0) < version5,
		nodes: batch.Vector(batchNodes, 16), buffers: batch.Vector(batchBuffers, 16), variadic: batch.Vector(batchVariadic, 8),
	}
	if batch.Has(batchCompression) {
		b.codec = []Codec{LZ4, Zstd}[batch.Table(batchCompression).Byte(compressionCodec)]
	}
	return b
}

func take(list *[]byte) int64 {
	n := int64(le.Uint64(*list))
	*list = (*list)[8:]
	return n
}

// A rawArray is an array as it was read, to be decompressed and checked on any core.
type rawArray struct {
	dataType   arrow.DataType
	length     int64
	buffers    [][]byte
	children   []rawArray
	dictionary arrow.ArrayData
}

func storageOf(t arrow.DataType) arrow.DataType {
	if extension, ok := t.(arrow.ExtensionType); ok {
		return extension.StorageType()
	}
	return t
}

func fieldsOf(t arrow.DataType) []arrow.Field {
	if nested, ok := storageOf(t).(arrow.NestedType); ok {
		return nested.Fields()
	}
	return nil
}

// layoutOf returns how many buffers an array has in memory, and whether the first is its bitmap and so in the file.
func layoutOf(t arrow.DataType) (buffers int, bitmap bool) {
	switch storageOf(t).ID() {
	case arrow.NULL, arrow.RUN_END_ENCODED:
		return 1, false
	case arrow.SPARSE_UNION:
		return 2, false
	case arrow.DENSE_UNION:
		return 3, false
	case arrow.STRUCT, arrow.FIXED_SIZE_LIST:
		return 1, true
	case arrow.STRING, arrow.BINARY, arrow.LARGE_STRING, arrow.LARGE_BINARY, arrow.LIST_VIEW, arrow.LARGE_LIST_VIEW:
		return 3, true
	}
	return 2, true
}

// next moves past an array, and reads it if it is wanted.
func (b *body) next(t arrow.DataType, c coding, wanted bool) (s rawArray, err error) {
	s = rawArray{dataType: t, length: take(&b.nodes)}
	nulls := take(&b.nodes)
	count, bitmap := layoutOf(t)
	switch storageOf(t).ID() {
	case arrow.STRING_VIEW, arrow.BINARY_VIEW:
		count += int(min(uint64(take(&b.variadic)), math.MaxInt32))
	case arrow.SPARSE_UNION, arrow.DENSE_UNION:
		bitmap = b.oldUnions
	case arrow.DICTIONARY:
		if s.dictionary = b.dictionaries[c.id]; s.dictionary == nil { // an array of nulls needs none
			s.dictionary = emptyArray(storageOf(t).(*arrow.DictionaryType).ValueType)
		}
	}
	for k := 0; k < count && err == nil; k++ {
		var data []byte
		if k > 0 || bitmap {
			data, err = b.buffer(wanted && (k > 0 || nulls != 0))
		}
		if s.buffers = append(s.buffers, data); k == 0 && bitmap && wanted && nulls > 0 && len(data) == 0 && err == nil {
			err = fmt.Errorf("%w: an array has nulls and no bitmap", errDamaged)
		}
	}
	for k, field := range fieldsOf(t) {
		if s.children = append(s.children, rawArray{}); err == nil {
			s.children[k], err = b.next(field.Type, c.children[k], wanted)
		}
	}
	return s, err
}

func (b *body) buffer(wanted bool) ([]byte, error) {
	offset, n := take(&b.buffers), take(&b.buffers)
	arena := b.memory.Chunks
	switch {
	case !wanted || n == 0:
		return nil, nil
	case offset < 0 || n > b.at.body-offset:
		return nil, fmt.Errorf("%w: a buffer lies outside its batch", errDamaged)
	case b.codec != Uncompressed:
		arena = b.memory.Scratch
	}
	return b.file.read(arena, b.at.offset+b.at.header+offset, n)
}

func (s rawArray) data(codec Codec, a *rows.Arena) (_ arrow.ArrayData, err error) {
	buffers, children := make([]*memory.Buffer, len(s.buffers)), make([]arrow.ArrayData, len(s.children))
	for k, data := range s.buffers {
		if data != nil && codec != Uncompressed {
			if s.buffers[k], err = codec.decompress(a, data); err != nil {
				return nil, fmt.Errorf("%w: %w", errDamaged, err)
			}
		}
		if k > 0 || len(s.buffers[k]) > 0 {
			buffers[k] = memory.NewBufferBytes(s.buffers[k])
		}
	}
	for k, child := range s.children {
		if children[k], err = child.data(codec, a); err != nil {
			return nil, err
		}
	}
	if !s.sound() {
		return nil, fmt.Errorf("%w: an array of %s does not fit its buffers", errDamaged, s.dataType.Name())
	}
	nulls := array.UnknownNullCount
	if _, bitmap := layoutOf(s.dataType); !bitmap || buffers[0] == nil {
		buffers[0], nulls = nil, 0
	}
	data := array.NewData(s.dataType, int(s.length), buffers, children, nulls, 0)
	if s.dictionary != nil {
		data.SetDictionary(s.dictionary)
	}
	return data, nil
}

// emptyArray returns an array of any type, from which to learn the type of its column.
func emptyArray(t arrow.DataType) arrow.ArrayData {
	var empty func(arrow.DataType) rawArray
	empty = func(t arrow.DataType) rawArray {
		count, _ := layoutOf(t)
		s := rawArray{dataType: t, buffers: make([][]byte, count)}
		for _, field := range fieldsOf(t) {
			s.children = append(s.children, empty(field.Type))
		}
		if dictionary, ok := storageOf(t).(*arrow.DictionaryType); ok {
			s.dictionary = emptyArray(dictionary.ValueType)
		}
		return s
	}
	data, _ := empty(t).data(Uncompressed, nil) // nothing in it can be wrong
	return data
}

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
	size := take(&data)
	switch {
	case size == -1: // it was not worth compressing
		return append(rows.Alloc[byte](a, len(data))[:0], data...), nil
	case size == 0:
		return nil, nil
	case size < 0:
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
