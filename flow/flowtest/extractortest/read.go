package extractortest

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/flowtest/internal/suite"
	"github.com/rowmill/rowmill/rows"
)

// A check drives an extractor as the engine may.
type check struct {
	*suite.Case
	suite     Suite
	put       Put
	held      rows.Rows
	want      []rows.Row
	extractor extractor.Extractor
	memories  [ahead]extractor.Memory
}

// ahead is how many pieces are cut before the first is decoded.
const ahead = 3

func (c *check) hold(chunk rows.Rows) {
	c.held, c.want, c.extractor = chunk, suite.List(chunk), c.put(chunk)
	c.Ready()
}

func (c *check) tryOpen(saved []byte) (extractor.Source, error) {
	if c.suite.Once {
		c.extractor = c.put(c.held)
	}
	return c.extractor.Open(c.T.Context(), saved)
}

// with opens the source, ends its guessing, and closes it after use.
func (c *check) with(saved []byte, use func(extractor.Source)) {
	source, err := c.tryOpen(saved)
	c.Must("Open", err)
	func() {
		defer func() { err = source.Close(c.T.Context()) }()
		c.survey(source)
		use(source)
	}()
	c.Must("Close", err)
}

func (c *check) survey(source extractor.Source) {
	if guesser, ok := source.(extractor.Guesser); ok && guesser.Guessing() {
		c.Must("Survey", guesser.Survey(c.T.Context(), extractor.Scan{}, 2))
	}
}

// A piece is one that has been decoded.
type piece struct {
	extractor.Piece
	decoded extractor.Decoded
	rows    []rows.Row
}

// read returns the rows of one scan of a source that is opened for it.
func (c *check) read(scan extractor.Scan) (list []rows.Row) {
	c.with(nil, func(source extractor.Source) { list = c.scan(source, scan) })
	return list
}

func (c *check) scan(source extractor.Source, scan extractor.Scan) (list []rows.Row) {
	c.Must("scanning", c.each(c.T.Context(), source, scan, func(p piece) { list = append(list, p.rows...) }))
	return list
}

// each visits the pieces of a scan. It cuts ahead, decodes
// several pieces at once, and overwrites their memory as soon as the engine may.
func (c *check) each(ctx context.Context, source extractor.Source, scan extractor.Scan, visit func(piece)) (err error) {
	cutter, err := source.Scan(ctx, scan)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, cutter.Close()) }()
	for more := true; more; {
		var pieces []piece
		if pieces, more, err = c.cut(ctx, cutter); err != nil {
			return err
		}
		var group errgroup.Group
		for i := range pieces {
			group.Go(func() (err error) {
				pieces[i].decoded, err = pieces[i].Decode()
				suite.Spoil(c.memories[i].Scratch)
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
		for _, p := range pieces {
			if p.rows, err = listRecords(p.decoded, source.Schema()); err != nil {
				return err
			}
			visit(p)
		}
	}
	return nil
}

func (c *check) cut(ctx context.Context, cutter extractor.Cutter) (pieces []piece, more bool, _ error) {
	for i, memory := range c.memories {
		if memory.Chunks == nil {
			c.memories[i] = extractor.Memory{Chunks: suite.NewArena(), Scratch: suite.NewArena()}
		}
		suite.Spoil(c.memories[i].Chunks)
		next, err := cutter.Cut(ctx, c.memories[i])
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a failure
			return pieces, false, nil
		} else if err != nil {
			return nil, false, err
		}
		pieces = append(pieces, piece{Piece: next})
	}
	return pieces, true, nil
}

// listRecords returns a piece's rows, if they are numbered in order and fit the schema.
func listRecords(d extractor.Decoded, schema rows.Schema) (list []rows.Row, _ error) {
	if len(d.Failures) > 0 {
		return nil, d.Failures[0].Err
	}
	last := -1
	for _, chunk := range d.Chunks {
		for i := range chunk.Len() {
			if chunk.Record(i) <= last {
				return nil, fmt.Errorf("record %d of a piece follows record %d; see rows.Rows.WithOrigin", chunk.Record(i), last)
			}
			last = chunk.Record(i)
		}
		for _, f := range chunk.Schema().Fields() {
			t, err := schema.Type(f.Name)
			if err != nil || !t.Equal(f.Type) && !slices.Contains([]entry.Kind{t.Kind, f.Type.Kind}, entry.KindAny) && f.Type.Kind != entry.KindNull {
				return nil, fmt.Errorf("a chunk has the column %v, and the source's schema is %v", f, schema)
			}
		}
		list = append(list, suite.List(chunk)...)
	}
	return list, nil
}
