// Package frame stores a chunk as bytes that a later step reads back exactly.
package frame

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"strconv"
	"sync"

	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/zeebo/xxh3"

	"github.com/rowmill/rowmill/rows"
)

// A frame is one chunk as an Arrow IPC stream of its own, since chunks may differ in schema.
// Its header holds frameMagic, which ends in the format's version, and the stream's size and hash.
const (
	frameMagic = "RMSPILL1"
	headerSize = 24
)

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// With passes a chunk's frame to use, which must not keep it.
func With(chunk rows.Rows, use func(frame []byte) error) error {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	buffer.Write(make([]byte, headerSize))
	names := chunk.Schema().Names()
	for k, name := range names { // a barrier's own names are not UTF-8, as Arrow's must be
		names[k] = strconv.Quote(name)
	}
	record := chunk.WithNames(names).RecordBatch()
	w := ipc.NewWriter(buffer, ipc.WithSchema(record.Schema()))
	if err := errors.Join(w.Write(record), w.Close()); err != nil {
		return err
	}
	frame := buffer.Bytes()
	copy(frame, frameMagic)
	binary.LittleEndian.PutUint64(frame[8:], uint64(len(frame)-headerSize))
	binary.LittleEndian.PutUint64(frame[16:], xxh3.Hash(frame[headerSize:]))
	return use(frame)
}

// Read reads a frame of at most the given size, and returns its size.
func Read(r io.Reader, path string, most int64) (rows.Rows, int64, error) {
	buffer := buffers.Get().(*bytes.Buffer)
	defer buffers.Put(buffer)
	buffer.Reset()
	_, err := buffer.ReadFrom(io.LimitReader(r, headerSize))
	var size int64
	if header := buffer.Bytes(); err == nil && len(header) == headerSize && string(header[:8]) == frameMagic {
		size = max(0, min(int64(binary.LittleEndian.Uint64(header[8:])), most-headerSize))
		buffer.Grow(int(size) + bytes.MinRead)
		_, err = buffer.ReadFrom(io.LimitReader(r, size))
	}
	if err != nil {
		return rows.Rows{}, 0, err
	}
	frame := buffer.Bytes()
	if size == 0 || xxh3.Hash(frame[headerSize:]) != binary.LittleEndian.Uint64(frame[16:]) {
		return rows.Rows{}, 0, fmt.Errorf("the spill file %s is damaged", path)
	}
	stream, err := ipc.NewReader(bytes.NewReader(frame[headerSize:]))
	if err != nil {
		return rows.Rows{}, 0, err
	}
	record, err := stream.Read()
	if err != nil {
		return rows.Rows{}, 0, err
	}
	chunk, err := rows.FromRecord(record)
	names := chunk.Schema().Names()
	for k := 0; k < len(names) && err == nil; k++ {
		names[k], err = strconv.Unquote(names[k])
	}
	return chunk.WithNames(names), headerSize + size, err
}
