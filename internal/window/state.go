package window

import (
	"context"
	"errors"
	"io"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/internal/sorter"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// The columns that are sorted beside the functions' arguments.
const (
	numberColumn = barrier.Hidden + "number" // the writer, above writerShift, and the row's number among its rows
	prefixColumn = barrier.Hidden + "prefix" // how many bytes of the key are the partition's
	levelColumn  = barrier.Hidden + "level"

	writerShift = 44
)

// written is what one writer has taken.
type written struct {
	Writer int          `json:"writer"`
	Rows   spill.Pile   `json:"rows"`
	Runs   []spill.Pile `json:"runs"`
}

// computed is all rows and their results, both in source order.
type computed struct {
	Rows    []spill.Pile `json:"rows"`
	Results spill.Pile   `json:"results"`
}

var (
	writtenFormat  = stored.Format[written]{Name: "input of a window", Version: 1}
	computedFormat = stored.Format[computed]{Name: "output of a window", Version: 1}
)

// state is a window in one run. It is a [barrier.State].
type state struct {
	*bound
	env    barrier.Env
	space  *spill.Space
	sorter sorter.Sorter
}

func newState(b *bound, env barrier.Env) *state {
	space := spill.Open(env, env.Memory/2)
	return &state{b, env, space, sorter.Sorter{
		Space: space, Memory: env.Memory / 2, Writers: min(env.Partitions, env.Workers), Workers: env.Workers,
	}}
}

func (s *state) Open(_ context.Context, _, partition int, from loader.Position) (_ loader.Writer, err error) {
	so := written{Writer: partition}
	if from != nil {
		if so, err = writtenFormat.Decode(from); err != nil {
			return nil, err
		}
	}
	return &writer{s, so, s.space.NewWriter(), s.sorter.NewWriter(so.Runs)}, nil
}

func (s *state) Seal(ctx context.Context, _ int, finished []loader.Position) (_ loader.Position, err error) {
	var out computed
	var runs []spill.Pile
	var numbers numbering
	for _, position := range finished {
		if position == nil {
			continue
		}
		part, err := writtenFormat.Decode(position)
		if err != nil {
			return nil, err
		}
		out.Rows, runs = append(out.Rows, part.Rows), append(runs, part.Runs...)
		numbers.add(part.Writer, part.Rows.Rows)
	}
	out.Results, err = s.compute(ctx, runs, numbers)
	return computedFormat.Encode(out), err
}

func (s *state) Results(_ context.Context, sealed []loader.Position) (extractor.Source, error) {
	all, err := computedFormat.Decode(sealed[0])
	if err != nil {
		return nil, err
	}
	input, results := s.space.Drain(all.Rows...), s.space.Drain(all.Results)
	var rest rows.Rows // of the results' chunk in hand
	return barrier.Results(s.String(), s.env.Schema, func(ctx context.Context) (barrier.Batch, error) {
		chunk, err := input.Next(ctx)
		var parts []rows.Rows
		for missing := chunk.Len(); missing > 0 && err == nil; {
			if n := min(missing, rest.Len()); n > 0 {
				parts, rest, missing = append(parts, rest.Slice(0, n)), rest.Slice(n, rest.Len()), missing-n
			} else if rest, err = results.Next(ctx); errors.Is(err, io.EOF) {
				err = io.ErrUnexpectedEOF
			}
		}
		return barrier.Batch{Len: chunk.Len(), Build: func(a, _ *rows.Arena) (rows.Rows, error) {
			own, err := rows.ConcatIn(a, parts)
			out := chunk.In(a)
			for _, name := range s.names {
				out = out.With(name, own.ColumnOrNull(name))
			}
			return out, err
		}}, err
	}), nil
}

func (s *state) Close(ctx context.Context, keepStaged bool) error {
	return s.space.Close(ctx, keepStaged)
}

type writer struct {
	state *state
	written
	out  *spill.Writer
	runs *sorter.Writer
}

func (w *writer) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	failed := rows.NewFailures(chunk, fail)
	work, err := w.runs.Prepare(failed.Without(w.state.work(chunk, scratch, failed.Fail)))
	if err != nil {
		return nil, err
	}
	kept, err := rows.Concat(failed.Without(chunk.Keep(w.state.env.Wanted.Has)))
	return func(ctx context.Context, _ loader.Receipt) error {
		numbers, first := rows.Alloc[int64](work.Arena(), work.Len()), int64(w.Writer)<<writerShift|w.Rows.Rows
		for i := range numbers {
			numbers[i] = first + int64(i)
		}
		if err := w.runs.Add(ctx, work.With(numberColumn, rows.FixedColumn(entry.Int64Type, numbers, nil))); err != nil {
			return err
		}
		return w.out.Append(ctx, &w.Rows, kept)
	}, err
}

// work computes the columns that are to be sorted.
func (b *bound) work(chunk rows.Rows, a *rows.Arena, fail rows.Fail) rows.Rows {
	n, values, split := chunk.Len(), b.key.Values(chunk, fail), len(b.Spec.Partition)
	offsets, prefixes := keys.Encode(a, n, b.key.Fields[:split], values[:split]).Offsets, rows.Alloc[int32](a, n)
	for i := range prefixes {
		prefixes[i] = offsets[i+1] - offsets[i]
	}
	names := []string{sorter.KeyColumn, prefixColumn}
	columns := []rows.Column{keys.Encode(a, n, b.key.Fields, values), rows.FixedColumn(entry.Int32Type, prefixes, nil)}
	for _, f := range b.functions {
		for _, arg := range f.arguments {
			names, columns = append(names, arg.column), append(columns, arg.values(chunk, fail))
		}
	}
	return rows.New(a, n, names, columns)
}

func (w *writer) Checkpoint(ctx context.Context) (_ loader.Position, err error) {
	w.Runs, err = w.runs.Flush(ctx)
	return writtenFormat.Encode(w.written), errors.Join(err, w.out.Flush())
}

func (w *writer) Finish(ctx context.Context) (loader.Position, error) { return w.Checkpoint(ctx) }

func (w *writer) Close() error { return errors.Join(w.runs.Close(), w.out.Close()) }
