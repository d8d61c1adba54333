package avro

import (
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"sync"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/rows"
)

// A piece ends once its blocks have this many bytes, or records.
const pieceSize, pieceRecords = 256 << 10, 4096

// A file cuts one open container into pieces.
type file struct {
	*container
	io.Closer
	name   string
	row    *node
	wanted []entry.Field
	cut    int64 // records
	pieces int64 // the next one's start, which grows even past one with no records
	end    error // that follows the pieces
	idle   sync.Pool
}

func (f *file) Next(memory extractor.Memory) (filescan.Piece, error) {
	var blocks []block
	first := f.cut
	for size := 0; f.end == nil && size < pieceSize && f.cut-first < pieceRecords; {
		b, err := f.next(memory.Scratch)
		if f.end = err; err == nil {
			blocks, size, f.cut = append(blocks, b), size+len(b.data)+len(f.sync), f.cut+int64(b.records)
		} else if err != io.EOF { //nolint:errorlint // as next has it
			f.end = f.inBlock(f.cut, err)
		}
	}
	if blocks == nil {
		return filescan.Piece{}, f.end
	}
	start := f.pieces
	f.pieces += f.cut - first + 1
	return filescan.Piece{Start: start, Decode: func() (extractor.Decoded, error) {
		d, _ := f.idle.Get().(*decoder)
		if d == nil {
			d = f.newDecoder()
		}
		defer f.idle.Put(d)
		return d.decode(memory.Chunks, blocks, first)
	}}, nil
}

func (f *file) inBlock(first int64, err error) error {
	return fmt.Errorf("%s: the block that starts at record %d: %w", f.name, first+1, err)
}

// An origin numbers a file's records from 1.
type origin struct {
	name  string
	first int64
}

func (o origin) Place(record int) rows.Place {
	return rows.Place{Source: o.name, Key: strconv.FormatInt(o.first+int64(record)+1, 10)}
}

// A decoder serves one piece at a time.
type decoder struct {
	*file
	unpacker
	fields []*builder // nil for one that is not wanted
	byName map[string]int
	faults filescan.Faults
	count  int
}

func (f *file) newDecoder() *decoder {
	d := &decoder{file: f, fields: make([]*builder, len(f.row.children)), byName: map[string]int{}}
	wanted := rows.NewSchema(f.wanted...)
	for k, field := range f.row.to.Fields {
		if wanted.Index(field.Name) >= 0 {
			d.fields[k], d.byName[field.Name] = newBuilder(f.row.children[k]), k
		}
	}
	return d
}

func (d *decoder) decode(a *rows.Arena, blocks []block, first int64) (extractor.Decoded, error) {
	good, damage := d.readAll(blocks, false)
	again := damage != nil
	for _, b := range d.fields {
		again = again || b != nil && !b.validText()
	}
	if again {
		_, _ = d.readAll(blocks[:good], true) // they have been read once
	}
	if damage != nil {
		damage = d.inBlock(first+int64(d.count), damage)
	}
	names, columns := make([]string, len(d.wanted)), make([]rows.Column, len(d.wanted))
	for slot, f := range d.wanted {
		k, has := d.byName[f.Name]
		if names[slot] = f.Name; !has {
			columns[slot] = rows.NullColumn(a, f.Type, d.count)
			continue
		}
		var failure error
		c := d.fields[k].column(a, &failure)
		if failure != nil {
			return extractor.Decoded{}, d.inBlock(first, fmt.Errorf("column %q: %w", f.Name, failure))
		}
		c = cast.Column(a, &c, d.row.meant[k], d.faults.Fail(f.Name))
		columns[slot] = cast.Column(a, &c, f.Type, d.faults.Fail(f.Name))
	}
	return d.faults.Divide(rows.New(a, d.count, names, columns).WithOrigin(origin{d.name, first}, 0)), damage
}

// readAll returns how many of the blocks are sound, and what is wrong with the next.
func (d *decoder) readAll(blocks []block, careful bool) (int, error) {
	d.faults, d.count = filescan.Faults{}, 0
	for _, b := range d.fields {
		if b != nil {
			b.reset()
		}
	}
	const freeBudget, budgetPerByte = 1 << 24, 64
	c := cursor{careful: careful, budget: freeBudget}
	var total int64
	for i, b := range blocks {
		plain, err := decompressors[d.codec](&d.unpacker, b.data)
		if total += int64(len(plain)); err == nil && total > 2*maxBlock {
			err = errLargeBlock
		}
		if err == nil {
			c.data, c.at, c.budget = plain, 0, min(c.budget+budgetPerByte*int64(len(plain)), math.MaxInt32-total)
			err = d.read(&c, b.records)
		}
		if err != nil {
			return i, err
		}
	}
	return len(blocks), nil
}

func (d *decoder) read(c *cursor, records int) error {
	c.spend(int64(records) * int64(d.row.cost))
	for ; records > 0 && c.err == nil; records-- {
		for k, b := range d.fields {
			if b == nil {
				c.skip(d.row.children[k])
			} else if b.read(c); c.bad != nil {
				d.faults.Add(d.count, d.row.to.Fields[k].Name, c.bad)
				c.bad = nil
			}
		}
		d.count++
	}
	if c.err == nil && c.at < len(c.data) {
		return errors.New("it has more bytes than its records take")
	}
	return c.err
}
