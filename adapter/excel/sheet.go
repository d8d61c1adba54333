package excel

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/internal/xmlscan"
	"github.com/rowmill/rowmill/rows"
)

// An openSheet is the chosen sheet of one file.
type openSheet struct {
	*workbook
	sheet
	file   *fileset.Ranged
	source string // names it in errors
}

type sharedText struct {
	file int
	textList
}

func (s *source) openSheet(ctx context.Context, file int) (*openSheet, error) {
	r, err := s.Set.Ranged(ctx, file)
	if err != nil {
		return nil, err
	}
	o := &openSheet{file: r}
	if o.workbook, err = openWorkbook(r, r.Size, s.options.maxSize); err == nil {
		o.sheet, err = o.choose(s.options.sheetName, s.options.sheetNumber)
	}
	if last := s.last.Load(); last != nil && last.file == file && err == nil {
		o.strings = last.textList
	} else if err == nil && o.stringsPart != "" {
		if err = o.readStrings(o.stringsPart); err == nil {
			s.last.Store(&sharedText{file, o.strings})
		}
	}
	if err != nil {
		return nil, errors.Join(fmt.Errorf("%s: %w", r.Name, err), r.Close())
	}
	o.source = r.Name + "[" + o.name + "]"
	return o, nil
}

func (o *openSheet) Close() error { return o.file.Close() }

func (o *openSheet) blame(err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // only the plain one is an end
		return err
	}
	return fmt.Errorf("%s: %w", o.source, err)
}

// A pass goes through a sheet's rows once.
type pass struct {
	list
	io.Closer
	size   int // of a block
	before int // the number of the last row that was cut
	offset int64
}

// A block is whole rows, still in XML.
type block struct {
	data   []byte
	before int
	offset int64
}

// start begins a pass over a table of some width. The wider it is, the smaller the blocks, since rows may be mostly empty.
func (o *openSheet) start(width int) (*pass, error) {
	r, err := o.open(o.part, math.MaxUint64)
	if err != nil {
		return nil, err
	}
	p := &pass{list: newList(r), Closer: r, size: min(blockSize, 128*blockSize/max(width, 1))}
	found, err := p.enter("sheetData", "row")
	if err == nil && !found {
		err = errMalformed
	}
	if err != nil {
		return nil, errors.Join(err, r.Close())
	}
	return p, nil
}

func (p *pass) cut(a *rows.Arena) (b block, err error) {
	opening := p.opening
	if b.data, err = p.next(a, p.size); err != nil {
		return b, err
	}
	b.before, b.offset = p.before, p.offset
	p.offset += int64(len(b.data))
	if p.opening == nil {
		return b, nil
	}
	// Most often the last row has its number. Otherwise the rows are counted.
	rest := b.data[p.lastItem(b.data):]
	if s := (xmlscan.Scanner{Data: rest}); s.Next() != xmlscan.Start || xmlscan.Find(s.Body, "r") == nil {
		rest = b.data
	}
	for at := bytes.Index(rest, opening); at >= 0; at = bytes.Index(rest, opening) {
		s := xmlscan.Scanner{Data: rest, At: at}
		if s.Next() == xmlscan.Start && len(s.Name)+1 == len(opening) {
			p.before = rowNumber(s.Body, p.before)
		}
		rest = rest[at+len(opening):]
	}
	return b, nil
}

// grids shows the rows from number first on, until look returns false. It reports whether it came to the end.
func (o *openSheet) grids(ctx context.Context, width, first int, look func(*grid) (goOn bool)) (ended bool, err error) {
	p, err := o.start(width)
	if err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, p.Close()) }()
	g := &grid{book: o.workbook}
	var arena rows.Arena
	for ctx.Err() == nil {
		arena.Reset()
		b, err := p.cut(&arena)
		if errors.Is(err, io.EOF) {
			return true, nil
		} else if err != nil {
			return false, err
		}
		if err = g.parse(b.data, b.before, first); !look(g) || err != nil {
			return false, err
		}
	}
	return false, context.Cause(ctx)
}
