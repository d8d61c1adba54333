package postgres

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgtype"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
)

// Scan reads on a connection of its own, so that one that ends early leaves the snapshot alive.
func (s *source) Scan(ctx context.Context, scan extractor.Scan) (_ extractor.Cutter, err error) {
	var p part
	if scan.Part != nil {
		if p, err = partFormat.Decode(scan.Part); err != nil {
			return nil, err
		}
	}
	c := &cutter{readings: s.wanted(scan), source: s.String(), part: p.String(), keys: len(s.key)}
	if scan.From != nil {
		if c.next, err = positionFormat.Decode(scan.From); err != nil {
			return nil, err
		}
	}
	if c.session, err = connect(ctx, s.pool); err != nil {
		return nil, err
	}
	ctx, c.cancel = context.WithCancel(ctx)
	if err = c.session.run(ctx, beginReading, waitBriefly, joinSnapshot(cmp.Or(p.Snapshot, s.snapshot))); err == nil {
		c.result, err = s.send(ctx, c, scan, p)
	}
	if err != nil {
		c.cancel()
		c.session.close()
		return nil, err
	}
	return c, nil
}

// send sends the query for what is left of a cutter's part.
func (s *source) send(ctx context.Context, c *cutter, scan extractor.Scan, p part) (*pgconn.ResultReader, error) {
	w, err := s.where(ctx, c.session, scan.Where)
	if err != nil {
		return nil, err
	}
	p.pageRange(w)
	selected := c.readings
	if s.byKey {
		selected = slices.Concat(selected, each(s.key, func(name string) reading { return reading{column: column{name: name}, format: pgtype.TextFormatCode} }))
		s.keyRange(w, p, c.next.After)
	}
	query := s.selection(selected, w, scan.Limit)
	if scan.Measure {
		if err := c.estimate(ctx, query, w.args); err != nil {
			return nil, err
		}
	}
	return c.session.start(ctx, query, w.args, each(selected, func(r reading) int16 { return r.format }))
}

type cutter struct {
	session      session
	cancel       context.CancelFunc
	result       *pgconn.ResultReader
	readings     []reading
	source, part string
	keys         int      // how many columns follow the readings, with the key as text
	next         position // of the next block
	expected     int64    // rows in the part, by the planner
	ended        error
}

const (
	blockBytes = 256 << 10
	blockRows  = 8192
)

func (c *cutter) Cut(ctx context.Context, memory extractor.Memory) (extractor.Piece, error) {
	defer context.AfterFunc(ctx, c.cancel)()
	data, starts := rows.Alloc[byte](memory.Scratch, blockBytes+blockBytes/8)[:0], rows.Alloc[int32](memory.Scratch, blockRows)[:0]
	var keys cells
	for c.ended == nil && len(data)+len(keys.data) < blockBytes && len(starts) < blockRows {
		if !c.result.NextRow() {
			if _, c.ended = c.result.Close(); c.ended == nil {
				c.ended = io.EOF
			}
			break
		}
		values := c.result.Values()
		starts, data = append(starts, int32(len(data))), appendCells(data, values[:len(c.readings)])
		if c.keys > 0 {
			keys.starts, keys.data = append(keys.starts, int32(len(keys.data))), appendCells(keys.data, values[len(c.readings):])
		}
	}
	if len(starts) == 0 {
		return nil, c.ended
	}
	b := &block{cells: cells{data: data, starts: starts}, readings: c.readings, origin: origin{c.source, c.part, c.next.Before}, arena: memory.Chunks}
	if c.keys == 0 {
		c.next.Before += int64(len(starts))
		return b, nil
	}
	keyed := keyedBlock{b, c.next, keys, c.keys}
	c.next = keyed.after(len(starts))
	return keyed, nil
}

func appendCells(data []byte, values [][]byte) []byte {
	for _, value := range values {
		size := uint32(len(value))
		if value == nil {
			size = math.MaxUint32
		}
		data = append(be.AppendUint32(data, size), value...)
	}
	return data
}

func (c *cutter) Close() error {
	if c.cancel(); c.ended == nil {
		_, _ = c.result.Close() // the rest is not wanted
	}
	c.session.close()
	return nil
}

// A block is whole rows. Its cells move on from one column to the next.
type block struct {
	cells
	readings []reading
	origin   origin
	arena    *rows.Arena
}

func (*block) Position() []byte { return nil }

func (b *block) Decode() (_ extractor.Decoded, misfit error) {
	columns, good := make([]rows.Column, len(b.readings)), len(b.starts)
	for k, r := range b.readings {
		b.unfit = func(i int) {
			if i < good {
				good, misfit = i, &rows.ValueError{Place: b.origin.Place(i), Column: r.name, Err: extractor.ErrMisfit}
			}
		}
		var err error
		if columns[k], err = b.column(r); err != nil {
			return extractor.Decoded{}, err
		}
		for i := range b.starts {
			b.starts[i] = b.end(i)
		}
	}
	chunk := rows.New(b.arena, len(b.starts), each(b.readings, func(r reading) string { return r.name }), columns)
	return extractor.Decoded{Chunks: []rows.Rows{chunk.WithOrigin(b.origin, 0).Slice(0, good)}}, misfit
}

// column decodes the next one. The decoders index what the server sent without a check of their own.
func (b *block) column(r reading) (_ rows.Column, err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%s: column %q: a value from the server cannot be decoded as %s: %v", b.origin.source, r.name, r.sql, cause)
		}
	}()
	return r.decode(b.arena, &b.cells, r.holder), nil
}

// An origin numbers rows from the start of their part.
type origin struct {
	source, part string
	before       int64
}

func (o origin) Place(record int) rows.Place {
	return rows.Place{Source: o.source, Key: strconv.FormatInt(o.before+int64(record)+1, 10) + o.part}
}
