package barrier

import (
	"context"
	"strconv"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/rows"
)

// Hidden starts the name of each column that a barrier adds for its own use.
// It is not UTF-8, so no column of a user can have it.
const Hidden = "\xffrowmill "

// A Batch is some of a barrier's results, with the costly part of making them still to do.
type Batch struct {
	Len int
	// Build is called at most once, at the same time as other batches'. It makes its rows in a,
	// and may use scratch until it returns.
	Build func(a, scratch *rows.Arena) (rows.Rows, error)
	// Records, if set, makes the records of the last of the built rows, and may fail some.
	Records func(last rows.Rows) extractor.Decoded
}

// Ready returns the batch of a chunk that is made already.
func Ready(chunk rows.Rows) Batch {
	return Batch{Len: chunk.Len(), Build: func(_, _ *rows.Arena) (rows.Rows, error) { return chunk, nil }}
}

// Batches returns a barrier's next results, or io.EOF. Calls never overlap.
type Batches func(ctx context.Context) (Batch, error)

// Results returns the source of a barrier's results, which must be the same rows in the same
// order whenever they are made from the same sealed inputs. It drops their [Hidden] columns.
func Results(name string, schema rows.Schema, next Batches) extractor.Source {
	return &results{name: name, schema: schema, next: next}
}

type results struct {
	name   string
	schema rows.Schema
	next   Batches
	at     int64 // rows cut
	from   int64 // rows that an earlier run committed
}

var positionFormat = stored.Format[int64]{Name: "position in results", Version: 1}

func (r *results) Schema() rows.Schema { return r.schema }

func (r *results) Close(context.Context) error { return nil }

func (r *results) Scan(_ context.Context, scan extractor.Scan) (_ extractor.Cutter, err error) {
	if scan.From != nil {
		r.from, err = positionFormat.Decode(scan.From)
	}
	return cutter{r}, err
}

type cutter struct{ *results }

func (cutter) Close() error { return nil }

func (c cutter) Cut(ctx context.Context, memory extractor.Memory) (extractor.Piece, error) {
	for {
		batch, err := c.next(ctx)
		if err != nil {
			return nil, err
		}
		start := max(c.at, c.from)
		if c.at += int64(batch.Len); c.at > start {
			return &piece{c.name, batch, memory, start, int(c.at - start)}, nil
		}
	}
}

type piece struct {
	name   string
	batch  Batch
	memory extractor.Memory
	start  int64
	n      int // the last rows of the batch
}

func (p *piece) Position() []byte { return positionFormat.Encode(p.start) }

func (p *piece) Decode() (extractor.Decoded, error) {
	chunk, err := p.batch.Build(p.memory.Chunks, p.memory.Scratch)
	records := p.batch.Records
	if p.batch = (Batch{}); err != nil {
		return extractor.Decoded{}, err
	}
	if chunk = chunk.In(p.memory.Chunks).Slice(chunk.Len()-p.n, chunk.Len()); records != nil {
		return records(chunk), nil
	}
	return extractor.Decoded{Chunks: visibleChunks(chunk.WithOrigin(p, 0))}, nil
}

// Visible returns a chunk without its [Hidden] columns.
func Visible(chunk rows.Rows) rows.Rows {
	return chunk.Keep(func(name string) bool { return !isHidden(name) })
}

func (p *piece) Place(record int) rows.Place {
	return rows.Place{Source: p.name, Key: strconv.FormatInt(p.start+int64(record)+1, 10)}
}
