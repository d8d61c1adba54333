package parquet

import (
	"errors"
	"fmt"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

// These are the parts of Parquet's footer that Rowmill uses. parquet-go's own structs refuse a
// valid file that has a metadata key with no value, and cannot tell an absent count of nulls from 0.
type (
	fileMeta struct {
		Version          int32                              `thrift:"1,required"`
		Schema           thrift.Slice[format.SchemaElement] `thrift:"2,required"`
		NumRows          int64                              `thrift:"3,required"`
		RowGroups        thrift.Slice[groupMeta]            `thrift:"4,required"`
		KeyValueMetadata thrift.Slice[keyValue]             `thrift:"5,optional"`
		CreatedBy        string                             `thrift:"6,optional"`
		ColumnOrders     thrift.Slice[format.ColumnOrder]   `thrift:"7,optional"`
	}
	keyValue struct {
		Key   string `thrift:"1,required"`
		Value string `thrift:"2,optional"`
	}
	groupMeta struct {
		Columns             thrift.Slice[columnChunk] `thrift:"1,required"`
		TotalByteSize       int64                     `thrift:"2,required"`
		NumRows             int64                     `thrift:"3,required"`
		FileOffset          int64                     `thrift:"5,optional"`
		TotalCompressedSize int64                     `thrift:"6,optional"`
	}
	columnChunk struct {
		FilePath       string                      `thrift:"1,optional"`
		FileOffset     int64                       `thrift:"2,required"`
		MetaData       chunkMeta                   `thrift:"3,optional"`
		CryptoMetadata format.ColumnCryptoMetaData `thrift:"8,optional"`
	}
	chunkMeta struct {
		Type                  format.Type                   `thrift:"1,required"`
		Encoding              thrift.Slice[format.Encoding] `thrift:"2,required"`
		PathInSchema          thrift.Slice[string]          `thrift:"3,required"`
		Codec                 format.CompressionCodec       `thrift:"4,required"`
		NumValues             int64                         `thrift:"5,required"`
		TotalUncompressedSize int64                         `thrift:"6,required"`
		TotalCompressedSize   int64                         `thrift:"7,required"`
		DataPageOffset        int64                         `thrift:"9,required"`
		DictionaryPageOffset  int64                         `thrift:"11,optional"`
		Statistics            statistics                    `thrift:"12,optional,writezero"`
	}
	statistics struct {
		Max       []byte             `thrift:"1,optional"`
		Min       []byte             `thrift:"2,optional"`
		NullCount thrift.Null[int64] `thrift:"3,optional"`
		MaxValue  []byte             `thrift:"5,optional"`
		MinValue  []byte             `thrift:"6,optional"`
	}
)

var protocol = new(thrift.CompactProtocol)

// unmarshal decodes the Thrift struct at the front of data, to which v may then refer, and returns its size.
func unmarshal[T any](data []byte, v *T) (size int, err error) {
	defer survive(&err)
	r := boundedReader{protocol.NewReaderFromBytes(data), len(data)}
	if err := thrift.NewDecoder(r).Decode(v); err != nil {
		return 0, errors.New(err.Error()) // not to be taken for the end of the source
	}
	return r.BytesRead(), nil
}

// A boundedReader keeps a damaged length from taking all memory.
type boundedReader struct {
	thrift.BytesReader
	size int
}

func (r boundedReader) ReadList() (thrift.List, error) {
	list, err := r.BytesReader.ReadList()
	if err == nil && int(list.Size) > r.size-r.BytesRead() {
		err = fmt.Errorf("a list of %d items is cut short", list.Size)
	}
	return list, err
}

// Discard is how the decoder skips the text of a field that it does not know.
func (r boundedReader) Discard(n int) (int, error) {
	return r.BytesReader.(interface{ Discard(int) (int, error) }).Discard(n)
}
