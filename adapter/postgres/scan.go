package postgres

import (
	"context"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/rows"
)

// Scan reads on a connection of its own, so that one that ends early leaves the snapshot alive.
func (s *source) Scan(ctx context.Context, scan extractor.Scan) (_ extractor.Cutter, err error) {
	p := part{Snapshot: s.snapshot}
	if scan.Part != nil {
		if p, err = partFormat.Decode(scan.Part); err != nil {
			return nil, err
		}
	}
	c := &cutter{origin: origin{source: s.String(), page: p.From}}
	if c.session, err = connect(ctx, s.pool); err != nil {
		return nil, err
	}
	ctx, c.cancel = context.WithCancel(ctx)
	readings, query := s.wanted(scan, p.where())
	c.readings = readings
	// The server cannot see the deadlock if this queues behind a change that waits for the keeper's lock.
	err = c.session.run(ctx, beginReading, "SET TRANSACTION SNAPSHOT '"+strings.ReplaceAll(p.Snapshot, "'", "''")+"'", "SET LOCAL lock_timeout = '30s'")
	if err == nil {
		c.result, err = s.start(ctx, c.session, query, each(readings, func(r reading) int16 { return r.format }))
	}
	if err != nil {
		c.cancel()
		c.session.close()
		return nil, err
	}
	return c, nil
}

type cutter struct {
	session  session
	cancel   context.CancelFunc
	result   *pgconn.ResultReader
	readings []reading
	origin   origin
	ended    error
}

const (
	blockBytes = 256 << 10
	blockRows  = 8192
)

func (c *cutter) Cut(ctx context.Context, memory extractor.Memory) (extractor.Piece, error) {
	defer context.AfterFunc(ctx, c.cancel)()
	data, starts := rows.Alloc[byte](memory.Scratch, blockBytes+blockBytes/8)[:0], rows.Alloc[int32](memory.Scratch, blockRows)[:0]
	for c.ended == nil && len(data) < blockBytes && len(starts) < blockRows {
		if !c.result.NextRow() {
			if _, c.ended = c.result.Close(); c.ended == nil {
				c.ended = io.EOF
			}
			break
		}
		starts = append(starts, int32(len(data)))
		for _, value := range c.result.Values() {
			size := uint32(len(value))
			if value == nil {
				size = math.MaxUint32
			}
			data = append(be.AppendUint32(data, size), value...)
		}
	}
	if len(starts) == 0 {
		return nil, c.ended
	}
	b := &block{cells{data: data, starts: starts}, c.readings, c.origin, memory.Chunks}
	c.origin.before += int64(len(starts))
	return b, nil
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

func (b *block) Position() []byte { return nil }

func (b *block) Decode() (_ extractor.Decoded, misfit error) {
	columns, good := make([]rows.Column, len(b.readings)), len(b.starts)
	for k, r := range b.readings {
		b.unfit = func(i int) {
			if i < good {
				good, misfit = i, &rows.ValueError{Place: b.origin.Place(i), Column: r.name, Err: extractor.ErrMisfit}
			}
		}
		columns[k] = r.decode(b.arena, &b.cells, r.holder)
		for i := range b.starts {
			b.starts[i] = b.end(i)
		}
	}
	chunk := rows.New(b.arena, len(b.starts), each(b.readings, func(r reading) string { return r.name }), columns)
	return extractor.Decoded{Chunks: []rows.Rows{chunk.WithOrigin(b.origin, 0).Slice(0, good)}}, misfit
}

// An origin numbers rows from the start of their part.
type origin struct {
	source       string
	page, before int64
}

func (o origin) Place(record int) rows.Place {
	key := strconv.FormatInt(o.before+int64(record)+1, 10)
	if o.page > 0 {
		key = fmt.Sprintf("%s from page %d", key, o.page)
	}
	return rows.Place{Source: o.source, Key: key}
}
