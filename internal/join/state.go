package join

import (
	"context"
	"errors"
	"io"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/sorter"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

// A state is a join in one run. It is a [barrier.State] and a [barrier.Streamer].
//
// A quarter of its memory is for piles. The rest is for the one table, or else for the
// parts' tables and then for the merge of their results.
type state struct {
	*join
	env    barrier.Env
	space  *spill.Space
	passed [2]rows.ColumnSet // by input, the columns that go into the result
	needed [2]rows.ColumnSet // those and the keys

	// Set by Stream, before any left row comes:
	right side
	added rows.Schema // every column that a right row may add
	// Set by Results:
	leftNulls rows.Rows
}

func newState(j *join, env barrier.Env) *state {
	s := &state{join: j, env: env, space: spill.Open(env, env.Memory/4)}
	s.passed = [2]rows.ColumnSet{env.Wanted.With(sorter.KeyColumn), j.passes(env.Wanted).Without(sorter.KeyColumn)}
	for input, passed := range s.passed {
		s.needed[input] = passed.With(j.key.names[input]...)
	}
	return s
}

func (s *state) Open(_ context.Context, input, _ int, from loader.Position) (loader.Writer, error) {
	written, err := decodeSide(from)
	if written.Piles == nil {
		written.Piles = make([]spill.Pile, 1)
	}
	return &writer{s, input, s.space.NewWriter(), written}, err
}

func (s *state) Seal(_ context.Context, input int, finished []loader.Position) (loader.Position, error) {
	whole, err := decodeSide(finished...)
	whole.Fits = input == right && whole.load(sizeOf(whole.Piles), s.env.Memory/4*3) <= 1
	return sideFormat.Encode(whole), err
}

func (s *state) Close(ctx context.Context, keepStaged bool) error {
	return s.space.Close(ctx, keepStaged)
}

func (s *state) learnRight(sealed []loader.Position) (err error) {
	s.right, err = decodeSide(sealed[right])
	s.added = s.addedColumns(nullRow(s.inputs[right], s.right.Names, s.passed[right])).Schema()
	return err
}

// Stream does not apply to right and full joins, which have rows to give after the last left one.
func (s *state) Stream(ctx context.Context, sealed []loader.Position) (*transformer.Operator, error) {
	if err := s.learnRight(sealed); err != nil || s.Kind.keeps(right) || !s.right.Fits {
		return nil, err
	}
	t, err := s.wholeTable(ctx)
	if err != nil {
		return nil, err
	}
	apply := func(_ context.Context, in rows.Rows, out transformer.Output) error {
		in = s.admit(left, in, out.Fail)
		p := t.probe(in, t.find(in))
		for a := in.Arena(); !p.done(); a = nil { // an arena would hold a fan-out until its end
			if err := out.Emit(t.joined(a, p.next(a))); err != nil {
				return err
			}
		}
		return nil
	}
	return &transformer.Operator{Schema: s.env.Schema, Apply: apply, Parallel: true, Pure: true}, nil
}

func (s *state) wholeTable(ctx context.Context) (*table, error) {
	chunks, _, err := readWhile(ctx, s.space.Drain(s.right.Piles...), func(size, rows.Rows) bool { return true })
	if err != nil {
		return nil, err
	}
	return s.newTable(chunks)
}

func (s *state) Results(_ context.Context, sealed []loader.Position) (extractor.Source, error) {
	written, err := decodeSide(sealed[left])
	if err := errors.Join(err, s.learnRight(sealed)); err != nil {
		return nil, err
	}
	s.leftNulls = written.nulls(s.env.Schema.WithFields(s.env.Schema.Fields()[:s.inputs[left].Len()]...), s.passed[left])
	var next barrier.Batches
	var failure error // lasts, since the work that it cut short has used up its input
	return barrier.Results(s.String(), s.env.Schema, func(ctx context.Context) (barrier.Batch, error) {
		if next == nil && failure == nil {
			next, failure = s.start(ctx, written.Piles)
		}
		if failure != nil {
			return barrier.Batch{}, failure
		}
		return next(ctx)
	}), nil
}

func (s *state) start(ctx context.Context, lefts []spill.Pile) (barrier.Batches, error) {
	if !s.right.Fits {
		return s.joinInParts(ctx, lefts)
	}
	t, err := s.wholeTable(ctx)
	if err != nil {
		return nil, err
	}
	return t.scan(s.space.Drain(lefts...), t.find).next, nil
}

// readWhile reads chunks until they are used up, or more returns false for the size of those read.
func readWhile(ctx context.Context, from *spill.Reader, more func(total size, last rows.Rows) bool) (read []rows.Rows, total size, err error) {
	for last := (rows.Rows{}); more(total, last); last = read[len(read)-1] {
		chunk, err := from.Next(ctx)
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, total, err
		}
		read, total = append(read, chunk), size{total.rows + int64(chunk.Len()), total.bytes + int64(chunk.Footprint())}
	}
	return read, total, nil
}
