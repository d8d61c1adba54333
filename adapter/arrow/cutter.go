package arrow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/ipc"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/rows"
)

// A cutter hands out record batches or slices of them, with the bytes of the columns that are needed.
type cutter struct {
	*source
	paths  fileset.Selection
	needed rows.Schema
	first  int // batch of the part
	left   batchRange
	row    int64 // the next of the first batch that is left

	index        int
	file         *file // or nil
	dictionaries map[int64]arrow.ArrayData
	applied      int // of the file's dictionaries
}

func (c *cutter) Cut(ctx context.Context, memory extractor.Memory) (_ extractor.Piece, err error) {
	for ; c.left.From < c.left.To; c.index++ {
		if c.paths.Skips(c.index) {
			c.left.From = max(c.left.From, c.starts[c.index+1])
		}
		if c.left.From < c.starts[c.index+1] {
			return c.cutFile(ctx, memory)
		}
		if err := c.leaveFile(ctx); err != nil {
			return nil, err
		}
	}
	if err := c.leaveFile(ctx); err != nil {
		return nil, err
	}
	return nil, io.EOF
}

// Measure counts record batches.
func (c *cutter) Measure() (done, total int64) {
	return int64(c.left.From - c.first), int64(c.left.To - c.first)
}

func (c *cutter) cutFile(ctx context.Context, memory extractor.Memory) (_ extractor.Piece, err error) {
	if c.file == nil {
		if c.file, err = openFile(ctx, c.set, c.index); err != nil {
			return nil, err
		}
		c.dictionaries, c.applied = map[int64]arrow.ArrayData{}, 0
	}
	p := &piece{cutter: c, file: c.index, position: position{c.left.From, c.row}, memory: memory, origin: origin{c.file.Name, c.left.From - c.starts[c.index], c.row}}
	if err := c.fill(p); err != nil { // a retry opens the file again
		return nil, errs.Also(p.origin.blame(err), c.leaveFile(ctx))
	}
	return p, nil
}

func (c *cutter) fill(p *piece) (err error) {
	defer catchDamage(&err)
	at := c.file.batches[p.origin.batch]
	for ; c.applied < at.dictionaries; c.applied++ {
		if err := c.applyDictionary(c.file.dictionaries[c.applied]); err != nil {
			return err
		}
	}
	message, err := c.file.message(at.block)
	if err != nil {
		return err
	} else if kind := ipc.MessageType(message.Byte(messageKind)); kind != ipc.MessageRecordBatch {
		return fmt.Errorf("%w: it is a %v", errDamaged, kind)
	}
	b := c.file.body(at.block, message, message.Table(messageHeader))
	if b.length < c.row || b.length > math.MaxInt32 {
		return fmt.Errorf("it has %d rows, and the most is %d", b.length, math.MaxInt32)
	}
	b.memory, b.dictionaries, p.codec = p.memory, c.dictionaries, b.codec
	var located []rawArray
	for k, field := range c.file.schema.Fields() {
		if s := b.next(field.Type, c.file.codings[k]); s.length != b.length {
			return fmt.Errorf("%w: column %q has %d of its %d rows", errDamaged, field.Name, s.length, b.length)
		} else if c.needed.Index(field.Name) >= 0 {
			p.fields, located = append(p.fields, field), append(located, s)
		}
	}
	err = p.load(b, located, min(c.row+chunkRows, b.length))
	if errors.Is(err, errScattered) {
		err = p.load(b, located, b.length)
	}
	if err != nil {
		return err
	}
	if c.row += p.length; c.row == b.length {
		c.left.From, c.row = c.left.From+1, 0
	}
	return nil
}

// findDictionary returns the type and the coding of a dictionary's values, if one of the fields uses it.
func findDictionary(id int64, fields []arrow.Field, codings []coding) (arrow.DataType, coding) {
	for k, field := range fields {
		t := storageOf(field.Type)
		if dictionary, ok := t.(*arrow.DictionaryType); ok {
			if t = dictionary.ValueType; codings[k].id == id {
				return t, codings[k]
			}
		}
		if t, c := findDictionary(id, fieldsOf(t), codings[k].children); t != nil {
			return t, c
		}
	}
	return nil, coding{}
}

func (c *cutter) applyDictionary(at block) error {
	message, err := c.file.message(at)
	if err != nil {
		return err
	}
	header := message.Table(messageHeader)
	id := header.Int64(dictionaryID)
	t, coding := findDictionary(id, c.file.schema.Fields(), c.file.codings)
	if t == nil || ipc.MessageType(message.Byte(messageKind)) != ipc.MessageDictionaryBatch {
		return fmt.Errorf("%w: no column has dictionary %d", errDamaged, id)
	}
	b := c.file.body(at, message, header.Table(dictionaryData))
	b.dictionaries = c.dictionaries
	s, err := b.load(b.next(t, coding))
	if err == nil {
		err = s.unpack(b.codec, nil)
	}
	if err != nil {
		return err
	}
	values := s.data()
	if earlier := c.dictionaries[id]; earlier != nil && header.Byte(dictionaryIsDelta) != 0 {
		var all arrow.Array
		if all, err = array.Concatenate([]arrow.Array{array.MakeFromData(earlier), array.MakeFromData(values)}, memory.NewGoAllocator()); err == nil {
			values = all.Data()
		}
	}
	c.dictionaries[id] = values
	return err
}

func (c *cutter) leaveFile(ctx context.Context) error {
	if c.file == nil {
		return nil
	}
	return errors.Join(c.set.CheckUnchanged(ctx, c.index), c.Close())
}

func (c *cutter) Close() (err error) {
	if c.file != nil {
		err, c.file = c.file.Close(), nil
	}
	return err
}
