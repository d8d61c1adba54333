package sqldb

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/errs"
	"github.com/rowmill/rowmill/internal/filescan"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// heldBytes is how much of a read or a load waits in memory, before the rest goes to a temporary file.
const heldBytes = 16 << 20

func temporarySpace(memory int64) *spill.Space {
	return spill.Open(barrier.Env{Setup: loader.Setup{Run: rand.Text()}, Store: storage.Local(), Folder: os.TempDir()}, memory)
}

type cutter struct {
	*source
	columns []column
	next    func(context.Context) (rows.Rows, error)
	close   func() error
	at      []byte
	count   int64
}

func (s *source) Scan(ctx context.Context, scan extractor.Scan) (extractor.Cutter, error) {
	var journal string
	if s.loose {
		if _, err := s.ask(ctx, "PRAGMA journal_mode", nil, &journal); err != nil {
			return nil, err
		}
	}
	running, err := s.start(ctx, scan)
	if err != nil {
		return nil, err
	}
	c := &cutter{source: s, columns: s.wanted(scan), next: running.Next, close: running.Close, at: scan.From}
	// The flow, or its job, may have to write to this database before the last row is taken.
	pool := s.db.Stats()
	if pool.MaxOpenConnections > 0 && pool.InUse >= pool.MaxOpenConnections || s.loose && journal != "wal" {
		if err := errs.Also(c.fetchAll(ctx), running.Close()); err != nil {
			return nil, errs.Also(err, c.close())
		}
	}
	return c, nil
}

// fetchAll puts the query's rows aside, and goes on from there.
func (c *cutter) fetchAll(ctx context.Context) error {
	space := temporarySpace(heldBytes)
	c.close = func() error { return space.Close(context.WithoutCancel(ctx), false) }
	writer := space.NewWriter()
	defer writer.Close() //nolint:errcheck // it follows Flush or a better error
	var pile spill.Pile
	for {
		chunk, err := c.next(ctx)
		if err == io.EOF { //nolint:errorlint // a wrapped EOF is a lost connection
			c.next = space.Drain(pile).Next
			return writer.Flush()
		}
		if err == nil {
			err = writer.Append(ctx, &pile, chunk)
		}
		if err != nil {
			return err
		}
	}
}

func (c *cutter) Cut(ctx context.Context, memory extractor.Memory) (extractor.Piece, error) {
	raw, err := c.next(ctx)
	if err != nil {
		return nil, err
	}
	p := &piece{source: c.source, columns: c.columns, raw: raw, from: c.at, before: c.count, arena: memory.Chunks}
	c.at, c.count = p.PositionAfter(raw.Len()), c.count+int64(raw.Len())
	return p, nil
}

func (c *cutter) Close() error { return c.close() }

// A piece is rows whose values are still as the driver gave them.
type piece struct {
	source  *source
	columns []column
	raw     rows.Rows
	from    []byte
	before  int64
	arena   *rows.Arena
}

func (p *piece) Position() []byte { return p.from }

// PositionAfter implements [extractor.Seeker].
func (p *piece) PositionAfter(n int) []byte {
	var parts []keyPart
	for _, name := range p.source.key {
		v, _ := p.raw.Row(n - 1).Get(name)
		part, ok := keyPartOf(v)
		if !ok {
			return nil
		}
		parts = append(parts, part)
	}
	if parts == nil {
		return nil
	}
	return keyFormat.Encode(parts)
}

// Place implements [rows.Origin]. A row is known by its key, or else by its number from 1.
func (p *piece) Place(record int) rows.Place {
	key := strconv.FormatInt(p.before+int64(record)+1, 10)
	if p.source.key != nil {
		key = p.raw.Slice(record, record+1).In(nil).Select(p.source.key...).Row(0).String()
	}
	return rows.Place{Source: p.source.reader.String(), Key: key}
}

var errStray = errors.New("the value does not have its column's type")

func (p *piece) Decode() (extractor.Decoded, error) {
	faults, columns := filescan.Faults{}, make([]rows.Column, len(p.columns))
	for i, c := range p.columns {
		raw, fail := p.raw.Column(i), faults.Fail(c.name)
		if p.source.loose {
			raw = new(c.revive(p.arena, raw, fail))
		} else if c.isDecimal() && c.holds.Kind == entry.KindAny {
			raw = new(reviveText(p.arena, raw, readDecimal))
		}
		columns[i] = cast.Column(p.arena, raw, c.holds, fail)
	}
	if p.source.guessing && len(faults) > 0 {
		return extractor.Decoded{}, fmt.Errorf("a value does not have its column's declared type: %w", extractor.ErrMisfit)
	}
	return faults.Divide(rows.New(p.arena, p.raw.Len(), p.raw.Schema().Names(), columns).WithOrigin(p, 0)), nil
}

// revive gives SQLite's values the types that their column's declaration stands for.
func (c column) revive(a *rows.Arena, raw *rows.Column, fail rows.Fail) rows.Column {
	if read := c.revives(); read != nil {
		return reviveText(a, raw, read)
	}
	isBool := usualTypes[c.declared].Kind == entry.KindBool
	if raw.Type.Kind == c.holds.Kind || c.holds.Kind == entry.KindAny && !isBool {
		return *raw
	}
	return mapValues(a, raw, fail, func(v entry.Value) (entry.Value, error) {
		switch {
		case isBool && v.Kind() == entry.KindInt64 && uint64(v.Int()) <= 1:
			return entry.Bool("", v.Int() == 1).Value, nil
		case v.Kind() == c.holds.Kind || c.holds.Kind == entry.KindAny:
			return v, nil
		}
		return v, errStray
	})
}

// reviveText reads the strings that it can, and leaves all else.
func reviveText(a *rows.Arena, raw *rows.Column, read func(string) (entry.Value, bool)) rows.Column {
	return mapValues(a, raw, nil, func(v entry.Value) (entry.Value, error) {
		if v.Kind() == entry.KindString {
			if revived, ok := read(v.Text()); ok {
				return revived, nil
			}
		}
		return v, nil
	})
}
