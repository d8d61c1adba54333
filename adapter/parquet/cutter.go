package parquet

import (
	"cmp"
	"context"
	"errors"
	"io"
	"runtime"
	"slices"
	"strconv"
	"sync/atomic"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/rows"
)

const (
	pieceBytes   = 1 << 20
	maxPieceRows = 16 << 10
	// maxOpenBytes is the most that a cutter's pages may take for it to read the next before it is done with them.
	maxOpenBytes = 4 << 20
)

// A cutter hands out runs of a row group's rows, each with the pages that hold them.
type cutter struct {
	*source
	paths     fileset.Selection
	wanted    rows.Schema
	where     []rows.Condition
	first     int64 // row of the part
	left      rowRange
	pools     map[int]*leafPools // by leaf
	undecoded atomic.Int32       // pieces

	file    *file
	columns []*node // of file, for each that is wanted; nil where it has none

	group     groupPlace
	cursors   [][]*cursor // by column and leaf
	pieceRows int64
}

// next returns a piece that has no memory yet, or io.EOF.
func (c *cutter) next(ctx context.Context) (*piece, error) {
	var p *piece
	err := c.seek(ctx)
	if err == io.EOF { //nolint:errorlint // a wrapped one is a failure
		return nil, cmp.Or(c.leaveFile(ctx), err)
	}
	if err == nil {
		p, err = c.cut()
	}
	if err != nil {
		return nil, errors.Join(err, c.Close()) // a retry opens the file again
	}
	c.left.From += int64(p.count)
	c.undecoded.Add(1)
	return p, nil
}

// seek opens the row group of the next row that may be needed, or returns io.EOF.
func (c *cutter) seek(ctx context.Context) error {
	for c.left.From < c.left.To {
		if c.left.From < c.group.To {
			return nil
		}
		large := c.openBytes() > maxOpenBytes
		if c.closeGroup(); large {
			c.awaitPieces()
		}
		place := c.groupAt(c.left.From)
		if !c.paths.Skips(place.file) {
			if err := c.enterFile(ctx, place.file); err != nil {
				return err
			} else if c.file.mayMatch(place.index, c.where, c.schema) {
				return c.openGroup(place)
			}
		}
		c.left.From = place.To
	}
	return io.EOF
}

// awaitPieces lets the pieces under way be decoded, so that the next pages can have their memory.
// It gives up after about the time that a page takes, since a piece may be held back or dropped.
func (c *cutter) awaitPieces() {
	for turns := 10_000; turns > 0 && c.undecoded.Load() > 0; turns-- {
		runtime.Gosched()
	}
}

func (c *cutter) cut() (*piece, error) {
	p := &piece{
		undecoded: &c.undecoded, wanted: c.wanted, columns: c.columns, position: c.left.From,
		origin: origin{c.file.Name, c.left.From - c.group.fileStart},
		paths:  &c.paths, file: c.file.index,
		count: int(min(c.pieceRows, min(c.group.To, c.left.To)-c.left.From)),
		spans: make([][][]span, len(c.columns)),
	}
	for k, cursors := range c.cursors {
		for _, cursor := range cursors {
			spans, err := cursor.take(p.count)
			if err != nil {
				return nil, columnError(c.file.Name, c.columns[k].Name, err)
			}
			p.spans[k] = append(p.spans[k], spans)
		}
	}
	return p, nil
}

func (c *cutter) openGroup(place groupPlace) error {
	c.group, c.cursors = place, make([][]*cursor, len(c.columns))
	rowSize := int64(1)
	for k, n := range c.columns {
		if n == nil {
			continue
		}
		for _, l := range n.leaves {
			cursor, size, err := c.openLeaf(l)
			if err != nil {
				return columnError(c.file.Name, n.Name, err)
			}
			c.cursors[k], rowSize = append(c.cursors[k], cursor), rowSize+size
		}
	}
	budget := max(pieceBytes, int64(len(c.columns))*(8<<10)) // wide rows still come many at a time
	if c.pieceRows = min(max(budget/max(rowSize, 1), 1), maxPieceRows); c.pieceRows > 64 {
		c.pieceRows &^= 63
	}
	return nil
}

// openLeaf returns a cursor at the scan's next row, and about the bytes that it adds to each.
func (c *cutter) openLeaf(l *leaf) (*cursor, int64, error) {
	if c.pools[l.index] == nil {
		c.pools[l.index] = new(leafPools)
	}
	group := &c.file.groups[c.group.index]
	cursor, err := newCursor(c.file, c.file.Size, group, l, c.pools[l.index])
	if err != nil {
		return nil, 0, err
	}
	size, err := cursor.rowSize(group.NumRows)
	for skip := c.left.From - c.group.From; skip > 0 && err == nil; skip -= maxPieceRows {
		var spans []span
		spans, err = cursor.take(int(min(skip, maxPieceRows)))
		releaseSpans(spans)
	}
	return cursor, size, err
}

// openBytes is the size of the pages that the cursors are in, once decompressed.
func (c *cutter) openBytes() (size int) {
	for _, cursors := range c.cursors {
		for _, cursor := range cursors {
			if cursor.page != nil {
				size += int(cursor.page.header.UncompressedPageSize)
			}
		}
	}
	return size
}

func (c *cutter) enterFile(ctx context.Context, index int) (err error) {
	if c.file != nil && c.file.index == index {
		return nil
	} else if err := c.leaveFile(ctx); err != nil {
		return err
	}
	if c.file, err = c.openFile(ctx, index); err != nil {
		return err
	}
	c.columns = make([]*node, c.wanted.Len())
	for _, n := range c.file.columns {
		if k := c.wanted.Index(n.Name); k >= 0 {
			c.columns[k] = n
		}
	}
	return nil
}

func (c *cutter) leaveFile(ctx context.Context) error {
	if c.file == nil {
		return nil
	} else if err := c.set.CheckUnchanged(ctx, c.file.index); err != nil {
		return err
	}
	return c.Close()
}

func (c *cutter) closeGroup() {
	for _, cursor := range slices.Concat(c.cursors...) {
		cursor.close()
	}
	c.group, c.cursors = groupPlace{}, nil
}

func (c *cutter) Close() (err error) {
	if c.closeGroup(); c.file != nil {
		err, c.file = c.file.Close(), nil
	}
	return err
}

// An origin numbers a piece's rows within their file, from 1.
type origin struct {
	file   string
	before int64
}

func (o origin) Place(record int) rows.Place {
	return rows.Place{Source: o.file, Key: strconv.FormatInt(o.before+int64(record)+1, 10)}
}

type piece struct {
	memory    extractor.Memory
	wanted    rows.Schema
	columns   []*node
	spans     [][][]span // by column and leaf
	paths     *fileset.Selection
	file      int
	count     int
	position  int64
	origin    origin
	undecoded *atomic.Int32 // its cutter's
}

func (p *piece) Position() []byte { return positionFormat.Encode(p.position) }

func (p *piece) allSpans() []span { return slices.Concat(slices.Concat(p.spans...)...) }

func (p *piece) Decode() (d extractor.Decoded, err error) {
	all := p.allSpans()
	defer p.undecoded.Add(-1)
	defer releaseSpans(all)
	slices.SortFunc(all, func(s, t span) int { return len(t.body) - len(s.body) }) // so that the cores finish together
	for _, s := range all {
		s.offer()
	}
	a, columns := p.memory.Chunks, make([]rows.Column, len(p.columns))
	failed := map[int]bool{}
	for k, f := range p.wanted.Fields() {
		var own rows.Column
		if n := p.columns[k]; n == nil {
			own = rows.NullColumn(a, f.Type, p.count)
		} else if own, err = n.decode(p.memory, p.spans[k], p.count); err != nil {
			return extractor.Decoded{}, columnError(p.origin.file, f.Name, err)
		}
		columns[k] = cast.Column(a, &own, f.Type, func(row int, err error) bool {
			if !failed[row] {
				failure := rows.Locate(err, p.origin.Place(row))
				failed[row], failure.Column = true, f.Name
				d.Failures = append(d.Failures, extractor.Failure{Record: row, Err: failure})
			}
			return true
		})
	}
	chunk := rows.New(a, p.count, p.wanted.Names(), columns).WithOrigin(p.origin, 0)
	good := rows.NewFailures(chunk, func(int, error) bool { return true })
	for _, f := range d.Failures {
		good.Fail(f.Record, f.Err)
	}
	slices.SortFunc(d.Failures, func(f, g extractor.Failure) int { return f.Record - g.Record })
	d.Chunks = []rows.Rows{good.Without(chunk)}
	if err := p.paths.Complete(p.file, d.Chunks); err != nil {
		return extractor.Decoded{}, err
	}
	return d, nil
}
