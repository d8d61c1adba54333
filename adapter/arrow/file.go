package arrow

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/internal/flat"
	"github.com/rowmill/rowmill/rows"
)

// A file is an open IPC file or stream.
type file struct {
	*fileset.Ranged
	schema  *arrow.Schema
	codings []coding
	batches []batchPlace
	// dictionaries are in the order in which they take effect.
	dictionaries []block
}

// A batchPlace locates a record batch, and counts the dictionaries that come before it.
type batchPlace struct {
	block
	dictionaries int
}

var errNotArrow = errors.New("it is neither an Arrow IPC file nor a stream")

func openFile(ctx context.Context, set *fileset.Set, index int) (*file, error) {
	ranged, err := set.Ranged(ctx, index)
	if err != nil {
		return nil, err
	}
	f := &file{Ranged: ranged}
	if err := f.list(); err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", f.Name, err), f.Close())
	}
	return f, nil
}

// read returns n bytes from an offset on.
func (f *file) read(a *rows.Arena, offset, n int64) ([]byte, error) {
	if offset < 0 || n < 0 || n > f.Size-offset {
		return nil, fmt.Errorf("%w or cut short: it has no %d bytes at offset %d", errDamaged, n, offset)
	}
	data := rows.Alloc[byte](a, int(n))
	if got, err := f.ReadAt(data, offset); got < len(data) && errors.Is(err, io.EOF) {
		return nil, fileset.ErrChanged
	} else if got < len(data) {
		return nil, err
	}
	return data, nil
}

func (f *file) list() (err error) {
	defer catchDamage(&err)
	start, err := f.read(nil, 0, min(f.Size, 8))
	switch {
	case err != nil:
		return err
	case len(start) == 8 && string(start[:len(magic)]) == magic:
		return f.listFile()
	case len(start) == 8 && string(start[:4]) == continuation:
		return f.listStream()
	}
	return errNotArrow
}

func (f *file) listFile() error {
	const trailer = int64(4 + len(magic))
	end, err := f.read(nil, f.Size-trailer, trailer)
	if err != nil {
		return err
	} else if string(end[4:]) != magic {
		return fmt.Errorf("%w or cut short: it has no footer", errDamaged)
	}
	size := int64(le.Uint32(end))
	data, err := f.read(nil, f.Size-trailer-size, size)
	if err != nil {
		return err
	}
	footer := flat.Root(data)
	for list := footer.Vector(footerDictionaries, blockSize); len(list) > 0; list = list[blockSize:] {
		f.dictionaries = append(f.dictionaries, blockAt(list))
	}
	for list := footer.Vector(footerBatches, blockSize); len(list) > 0; list = list[blockSize:] {
		f.batches = append(f.batches, batchPlace{blockAt(list), len(f.dictionaries)})
	}
	f.schema, f.codings, err = parseSchema(footer.Table(footerSchema), len(data))
	return err
}

// listStream goes from message to message. A stream may end after any, as the format allows.
func (f *file) listStream() error {
	for at := int64(0); at < f.Size; {
		prefix, err := f.read(nil, at, 8)
		switch {
		case err != nil:
			return err
		case string(prefix) == endOfStream && at+8 < f.Size:
			return errors.New("more follows the end of the stream")
		case string(prefix) == endOfStream && f.schema != nil:
			return nil
		}
		b := block{offset: at, header: 8 + int64(le.Uint32(prefix[4:]))}
		message, err := f.message(b)
		if err != nil {
			return err
		}
		if b.body = message.Int64(messageBodySize); b.body < 0 || b.body > f.Size-at-b.header {
			return fmt.Errorf("%w or cut short, in the message at offset %d", errDamaged, at)
		}
		switch kind := ipc.MessageType(message.Byte(messageKind)); {
		case (kind == ipc.MessageSchema) != (at == 0):
			err = errNotArrow
		case kind == ipc.MessageSchema:
			f.schema, f.codings, err = parseSchema(message.Table(messageHeader), int(b.header))
		case kind == ipc.MessageDictionaryBatch:
			f.dictionaries = append(f.dictionaries, b)
		default:
			f.batches = append(f.batches, batchPlace{b, len(f.dictionaries)})
		}
		if at += b.header + b.body; err != nil {
			return err
		}
	}
	return nil
}

func (f *file) message(b block) (flat.Table, error) {
	header, err := f.read(nil, b.offset, b.header)
	if err != nil {
		return flat.Table{}, err
	}
	return messageIn(header), nil
}
