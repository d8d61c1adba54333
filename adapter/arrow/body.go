package arrow

import (
	"fmt"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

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
	length                   int64
	codec                    Codec
	oldUnions                bool // they have a bitmap, which is not used
	memory                   extractor.Memory
	dictionaries             map[int64]arrow.ArrayData
}

func (f *file) body(at block, message, batch flat.Table) *body {
	b := &body{
		file: f, at: at, length: batch.Int64(batchLength), oldUnions: message.Int16(messageVersion, 0) < version5,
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

// A rawArray is an array as the file has it, to be decompressed and checked on any core.
type rawArray struct {
	dataType   arrow.DataType
	length     int64
	extents    []extent
	buffers    [][]byte // once it is loaded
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

// next locates an array, and moves past it.
func (b *body) next(t arrow.DataType, c coding) rawArray {
	s := rawArray{dataType: t, length: take(&b.nodes)}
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
	if !bitmap {
		s.extents = []extent{{}}
	}
	for len(s.extents) < count {
		s.extents = append(s.extents, extent{take(&b.buffers), take(&b.buffers)})
	}
	if nulls == 0 {
		s.extents[0] = extent{}
	} else if bitmap && nulls > 0 && s.extents[0].size == 0 {
		panic("an array has nulls and no bitmap")
	}
	for k, field := range fieldsOf(t) {
		s.children = append(s.children, b.next(field.Type, c.children[k]))
	}
	return s
}

// unpack decompresses and checks an array that was loaded.
func (s rawArray) unpack(codec Codec, a *rows.Arena) (err error) {
	for k, data := range s.buffers {
		if data != nil && codec != Uncompressed {
			if s.buffers[k], err = codec.decompress(a, data); err != nil {
				return fmt.Errorf("%w: %w", errDamaged, err)
			}
		}
	}
	for _, child := range s.children {
		if err := child.unpack(codec, a); err != nil {
			return err
		}
	}
	if !s.sound() {
		return fmt.Errorf("%w: an array of %s does not fit its buffers", errDamaged, s.dataType.Name())
	}
	return nil
}

func (s rawArray) data() arrow.ArrayData {
	buffers, children := make([]*memory.Buffer, len(s.buffers)), make([]arrow.ArrayData, len(s.children))
	for k, data := range s.buffers {
		buffers[k] = memory.NewBufferBytes(data)
	}
	for k, child := range s.children {
		children[k] = child.data()
	}
	nulls := 0
	if _, bitmap := layoutOf(s.dataType); bitmap && len(s.buffers[0]) > 0 {
		nulls = int(s.length) - rows.Bitmap(s.buffers[0]).Count(int(s.length))
	} else {
		buffers[0] = nil
	}
	data := array.NewData(s.dataType, int(s.length), buffers, children, nulls, 0)
	if s.dictionary != nil {
		data.SetDictionary(s.dictionary)
	}
	return data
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
	return empty(t).data()
}
