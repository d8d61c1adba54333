package arrow

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	flatbuffers "github.com/google/flatbuffers/go"

	"github.com/rowmill/rowmill/internal/flat"
)

// A stream is messages, each a length, a flatbuffer and a body. A file is the magic, a stream, and a
// footer that lists the messages.
const (
	magic        = "ARROW1"
	continuation = "\xFF\xFF\xFF\xFF"
	endOfStream  = continuation + "\x00\x00\x00\x00"
	version5     = 4
	blockSize    = 24
)

// The numbers by which Arrow's flatbuffers name what is needed here.
const (
	messageVersion, messageKind, messageHeader, messageBodySize            = 0, 1, 2, 3
	footerVersion, footerSchema, footerDictionaries, footerBatches         = 0, 1, 2, 3
	schemaEndianness, schemaFields, schemaMetadata                         = 0, 1, 2
	fieldKind, fieldType, fieldDictionary, fieldChildren, fieldMetadata    = 2, 3, 4, 5, 6
	batchLength, batchNodes, batchBuffers, batchCompression, batchVariadic = 0, 1, 2, 3, 4
	dictionaryID, dictionaryData, dictionaryIsDelta                        = 0, 1, 2
	compressionCodec, unionKind, unionCodes                                = 0, 14, 1
)

var le = binary.LittleEndian

var errDamaged = errors.New("the file is damaged")

// catchDamage turns the panic that damaged data causes into an error.
func catchDamage(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("%w: %v", errDamaged, cause)
	}
}

// A block locates a message.
type block struct{ offset, header, body int64 }

func blockAt(data []byte) block {
	return block{int64(le.Uint64(data)), int64(le.Uint32(data[8:])), int64(le.Uint64(data[16:]))}
}

func (b block) append(data []byte) []byte {
	return le.AppendUint64(le.AppendUint64(le.AppendUint64(data, uint64(b.offset)), uint64(b.header)), uint64(b.body))
}

// messageIn returns the flatbuffer that follows a length.
func messageIn(header []byte) flat.Table {
	return flat.Root(bytes.TrimPrefix(header, []byte(continuation))[4:])
}

// A coding tells which parts of a field are dictionaries, which an [arrow.Field] does not.
type coding struct {
	id       int64
	children []coding
}

// parseSchema checks every length in a schema, and then has arrow-go read it.
func parseSchema(schema flat.Table, size int) (*arrow.Schema, []coding, error) {
	if schema.Int16(schemaEndianness, 0) != 0 {
		return nil, nil, errors.New("big-endian Arrow data is not read")
	}
	var walk func(fields []flat.Table, depth int) []coding
	walk = func(fields []flat.Table, depth int) []coding {
		if size -= len(fields); size < 0 || depth > 64 {
			panic("the schema is nested too deeply")
		}
		codings := make([]coding, len(fields))
		for k, f := range fields {
			f.Tables(fieldMetadata)
			if f.Byte(fieldKind) == unionKind {
				f.Table(fieldType).Vector(unionCodes, 4)
			}
			if codings[k].children = walk(f.Tables(fieldChildren), depth+1); f.Has(fieldDictionary) {
				codings[k].id = f.Table(fieldDictionary).Int64(dictionaryID)
			}
		}
		return codings
	}
	schema.Tables(schemaMetadata)
	codings := walk(schema.Tables(schemaFields), 0)

	b := flatbuffers.NewBuilder(0)
	header := schema.Embed(b)
	b.StartObject(messageHeader + 1)
	b.PrependUOffsetTSlot(messageHeader, header, 0)
	b.PrependInt16Slot(messageVersion, version5, 0)
	b.PrependByteSlot(messageKind, byte(ipc.MessageSchema), 0)
	b.FinishSizePrefixed(b.EndObject())
	reader, err := ipc.NewReader(bytes.NewReader(b.FinishedBytes()))
	if err != nil {
		return nil, nil, err
	}
	return reader.Schema(), codings, nil
}

// footerOf returns what follows the end of the stream in a file, given its schema's message and its batches' blocks.
func footerOf(schemaMessage, blocks []byte) []byte {
	b := flatbuffers.NewBuilder(len(schemaMessage) + len(blocks))
	schema := messageIn(schemaMessage).Table(messageHeader).Embed(b)
	list := func(blocks []byte) flatbuffers.UOffsetT {
		b.StartVector(blockSize, len(blocks)/blockSize, 8)
		for _, x := range slices.Backward(blocks) {
			b.PlaceByte(x)
		}
		return b.EndVector(len(blocks) / blockSize)
	}
	batches, dictionaries := list(blocks), list(nil)
	b.StartObject(footerBatches + 1)
	b.PrependUOffsetTSlot(footerBatches, batches, 0)
	b.PrependUOffsetTSlot(footerDictionaries, dictionaries, 0)
	b.PrependUOffsetTSlot(footerSchema, schema, 0)
	b.PrependInt16Slot(footerVersion, version5, 0)
	b.Finish(b.EndObject())
	footer := b.FinishedBytes()
	return append(le.AppendUint32(footer, uint32(len(footer))), magic...)
}
