package groupby

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/kernel"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/rows"
)

// ErrDuplicate is why a row fails [Unique].
var ErrDuplicate = errors.New("an earlier row has the same key")

// Unique fails each row that [Distinct] would drop. It stores the rows with their places,
// and reads them back beside the ordinals of those that started a group.
type Unique []string

func (o Unique) String() string { return call("Unique", o) }

// Bind implements [barrier.Operation].
func (o Unique) Bind(inputs []rows.Schema) (barrier.Bound, error) {
	g, err := bindRowKey(inputs[0], o)
	return barrier.Bound{
		Schema: inputs[0], Inputs: g.needs(),
		Start: func(_ context.Context, env barrier.Env) (barrier.State, error) {
			s, wanted := newState(o.String(), g, env), env.Wanted.With(g.names...)
			s.store = func(chunk rows.Rows) rows.Rows { return withPlaces(chunk.Keep(wanted.Has)) }
			s.reshape = func(_ context.Context, sealed outcome) (func(barrier.Batches) barrier.Batches, error) {
				return func(groups barrier.Batches) barrier.Batches {
					return (&check{grouping: &s.grouping, input: s.space.Drain(sealed.Rows...), groups: groups}).next
				}, nil
			}
			return s, nil
		},
	}, err
}

// A check reads the stored rows.
type check struct {
	*grouping
	input  *spill.Reader
	groups barrier.Batches
	firsts []int64 // the next ordinals that start a group
	arena  rows.Arena
}

func (c *check) next(ctx context.Context) (barrier.Batch, error) {
	chunk, err := c.input.Next(ctx)
	if err != nil {
		return barrier.Batch{}, err
	}
	first := make([]bool, chunk.Len())
	for i, ordinal := range ordinalsOf(chunk) {
		if len(c.firsts) == 0 && c.groups != nil {
			groups, err := nextRows(ctx, &c.arena, c.groups)
			if c.firsts = ordinalsOf(groups); errors.Is(err, io.EOF) {
				c.groups = nil
			} else if err != nil {
				return barrier.Batch{}, err
			}
		}
		if len(c.firsts) > 0 && c.firsts[0] == ordinal {
			first[i], c.firsts = true, c.firsts[1:]
		}
	}
	out := barrier.Ready(chunk)
	out.Records = func(last rows.Rows) extractor.Decoded { return c.judge(last, first[len(first)-last.Len():]) }
	return out, nil
}

func (c *check) judge(chunk rows.Rows, first []bool) (d extractor.Decoded) {
	origin, keep := places{chunk}, rows.NewBitmap(chunk.Arena(), chunk.Len(), true)
	for i := range first {
		if !first[i] {
			keep.Clear(i)
			d.Failures = append(d.Failures, extractor.Failure{Record: i, Err: rows.Locate(c.duplicate(chunk, i), origin.Place(i))})
		}
	}
	d.Chunks = []rows.Rows{barrier.Visible(chunk).WithOrigin(origin, 0).Filter(keep)}
	return d
}

func (c *check) duplicate(chunk rows.Rows, row int) error {
	if len(c.names) == 1 {
		return &rows.ValueError{Column: c.names[0], Text: new(chunk.ColumnOrNull(c.names[0])).Value(row).String(), Err: ErrDuplicate}
	}
	return fmt.Errorf("%s: %w", c.describe(chunk, row), ErrDuplicate)
}

// The columns in which stored rows have their places.
const (
	sourceColumn = barrier.Hidden + "source"
	lineColumn   = barrier.Hidden + "line"
	recordColumn = barrier.Hidden + "record"
	rawColumn    = barrier.Hidden + "raw"
)

func withPlaces(chunk rows.Rows) rows.Rows {
	a, n := chunk.Arena(), chunk.Len()
	sources, records, raws := kernel.NewText(a, n, 32*n), kernel.NewText(a, n, 12*n), kernel.NewText(a, n, 2*chunk.Size())
	lines := rows.Alloc[int64](a, n)
	for i := range lines {
		p := chunk.Place(i)
		lines[i] = p.Line
		sources.Add(p.Source)
		records.Add(p.Key)
		raws.Add(p.Raw)
	}
	return chunk.With(sourceColumn, sources.Column(entry.BytesType)).With(lineColumn, rows.FixedColumn(entry.Int64Type, lines, nil)).
		With(recordColumn, records.Column(entry.BytesType)).With(rawColumn, raws.Column(entry.BytesType))
}

// places is the origin of rows that have been through withPlaces.
type places struct{ chunk rows.Rows }

func (p places) Place(row int) rows.Place {
	column := func(name string) *rows.Column { return new(p.chunk.ColumnOrNull(name)) }
	return rows.Place{
		Source: string(column(sourceColumn).Bytes(row)), Line: column(lineColumn).Value(row).Int(),
		Key: string(column(recordColumn).Bytes(row)), Raw: string(column(rawColumn).Bytes(row)),
	}
}
