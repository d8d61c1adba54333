package avro

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"io"

	"github.com/rowmill/rowmill/rows"
)

const (
	magic = "Obj\x01"
	// syncMarker ends each block that Rowmill writes. It is always the same, so that blocks from
	// any partition or run fit together.
	syncMarker = "\x8b\x1f\xd3\x6e\x27\xa4\xc9\x50\xf2\x0d\x7b\xe8\x35\x96\x4a\xbc"

	schemaKey, codecKey = "avro.schema", "avro.codec"
	maxHeader           = 16 << 20
)

func header(schema []byte, codec Codec) []byte {
	out := binary.AppendVarint([]byte(magic), 2)
	out = appendBytes(appendBytes(out, schemaKey), schema)
	out = appendBytes(appendBytes(out, codecKey), string(codec))
	return append(append(out, 0), syncMarker...)
}

// A container is a file whose header has been read.
type container struct {
	in     *bufio.Reader
	schema []byte
	codec  Codec
	sync   [len(syncMarker)]byte
}

// A block is some records, still compressed.
type block struct {
	records int
	data    []byte
}

var errEnds = errors.New("the file is cut short")

// unexpected keeps the end of the file, where more must follow, from passing for the end of the rows.
func unexpected(err error) error {
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		return errEnds
	}
	return err
}

func openContainer(r io.Reader) (*container, error) {
	c := &container{in: bufio.NewReader(r)}
	if start, err := c.in.Peek(len(magic)); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	} else if string(start) != magic {
		return nil, errors.New("this is not an Avro container file, which starts with \"Obj\" and holds its schema")
	}
	_, _ = c.in.Discard(len(magic)) // they are buffered
	err := c.readMetadata()
	if err == nil {
		_, err = io.ReadFull(c.in, c.sync[:])
	}
	if err != nil {
		return nil, fmt.Errorf("the header: %w", unexpected(err))
	}
	if c.codec = cmp.Or(c.codec, Uncompressed); decompressors[c.codec] == nil {
		return nil, fmt.Errorf("the codec %q is not read; those that are: null, deflate, snappy, zstandard, bzip2", c.codec)
	}
	return c, nil
}

func (c *container) readMetadata() error {
	for left := int64(maxHeader); ; {
		count, err := binary.ReadVarint(c.in)
		if count < 0 && err == nil {
			count = -count
			_, err = binary.ReadVarint(c.in) // their size
		}
		if count == 0 || err != nil {
			return err
		}
		for range count {
			var pair [2][]byte
			for i := range pair {
				if pair[i], err = c.readBytes(nil, left); err != nil {
					return err
				}
				left -= int64(len(pair[i])) + 1
			}
			switch string(pair[0]) {
			case schemaKey:
				c.schema = pair[1]
			case codecKey:
				c.codec = Codec(pair[1])
			}
		}
	}
}

// readBytes does not take a large length at its word, which a damaged file would make costly.
func (c *container) readBytes(a *rows.Arena, most int64) ([]byte, error) {
	size, err := binary.ReadVarint(c.in)
	switch {
	case err != nil:
		return nil, err
	case size < 0 || size > most:
		return nil, fmt.Errorf("a length of %d bytes is damaged, or past the limit of %d", size, most)
	case size <= 4<<20:
		data := rows.Alloc[byte](a, int(size))
		_, err = io.ReadFull(c.in, data)
		return data, err
	}
	var data bytes.Buffer
	_, err = io.CopyN(&data, c.in, size)
	return data.Bytes(), err
}

// next returns a block, or io.EOF.
func (c *container) next(a *rows.Arena) (b block, err error) {
	count, err := binary.ReadVarint(c.in)
	if err == io.EOF { //nolint:errorlint // before the first byte
		return b, err
	}
	if b.records = int(count); err == nil && (count < 0 || count > maxBlock) {
		err = fmt.Errorf("the block is damaged: it claims %d records", count)
	}
	if err == nil {
		b.data, err = c.readBytes(a, maxBlock)
	}
	var sync []byte
	if err == nil {
		sync, err = c.in.Peek(len(c.sync))
	}
	if err == nil && !bytes.Equal(sync, c.sync[:]) {
		err = errors.New("the block is damaged: the file's marker does not follow it")
	}
	_, _ = c.in.Discard(len(sync)) // they are buffered
	return b, unexpected(err)
}
