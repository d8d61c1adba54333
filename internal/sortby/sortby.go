// Package sortby is the barrier that sorts a flow.
package sortby

import (
	"context"
	"errors"
	"strings"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/keys"
	"github.com/rowmill/rowmill/internal/sorter"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// Operation sorts by its keys, and keeps the order of rows whose keys are equal.
type Operation []expr.Order

func (o Operation) String() string {
	texts := make([]string, len(o))
	for i, order := range o {
		texts[i] = order.String()
	}
	return "SortBy(" + strings.Join(texts, ", ") + ")"
}

// Bind implements [barrier.Operation].
func (o Operation) Bind(inputs []rows.Schema) (barrier.Bound, error) {
	if len(o) == 0 {
		return barrier.Bound{}, errors.New("there is no key to sort by")
	}
	key, err := keys.Bind(inputs[0], o)
	return barrier.Bound{
		Schema: inputs[0], Impure: key.Impure,
		Inputs: []barrier.Input{{Reads: key.Reads, Passes: func(wanted rows.ColumnSet) rows.ColumnSet { return wanted }}},
		Start: func(_ context.Context, env barrier.Env) (barrier.State, error) {
			return NewState(env, o.String(), key), nil
		},
	}, err
}

// State is a sort in one run. It is a [barrier.State].
type State struct {
	name   string
	env    barrier.Env
	key    keys.Bound
	sorter sorter.Sorter
}

// NewState starts a sort of the columns that env wants.
func NewState(env barrier.Env, name string, key keys.Bound) *State {
	return &State{name, env, key, sorter.Sorter{
		Space: spill.Open(env, env.Memory/2), Memory: env.Memory / 2, Limit: env.Limit,
		Writers: min(env.Partitions, env.Workers), Workers: env.Workers,
	}}
}

var runsFormat = stored.Format[[]spill.Pile]{Name: "list of sorted runs", Version: 1}

func decodeRuns(positions ...loader.Position) (all []spill.Pile, err error) {
	for _, position := range positions {
		if position == nil {
			continue
		}
		runs, err := runsFormat.Decode(position)
		if err != nil {
			return nil, err
		}
		all = append(all, runs...)
	}
	return all, nil
}

// Open implements [barrier.State].
func (s *State) Open(_ context.Context, _, _ int, from loader.Position) (loader.Writer, error) {
	runs, err := decodeRuns(from)
	return writer{s, s.sorter.NewWriter(runs)}, err
}

// Seal implements [barrier.State].
func (s *State) Seal(_ context.Context, _ int, finished []loader.Position) (loader.Position, error) {
	runs, err := decodeRuns(finished...)
	return runsFormat.Encode(runs), err
}

// Results implements [barrier.State].
func (s *State) Results(ctx context.Context, sealed []loader.Position) (extractor.Source, error) {
	runs, err := decodeRuns(sealed...)
	if err != nil {
		return nil, err
	}
	merge, err := s.sorter.Merge(ctx, runs)
	if err != nil {
		return nil, err
	}
	return barrier.Results(s.name, s.env.Schema, merge.Next), nil
}

// Close implements [barrier.State].
func (s *State) Close(ctx context.Context, keepStaged bool) error {
	return s.sorter.Space.Close(ctx, keepStaged)
}

type writer struct {
	state *State
	runs  *sorter.Writer
}

func (w writer) Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	key, failed := w.state.key, rows.NewFailures(chunk, fail)
	encoded := keys.Encode(scratch, chunk.Len(), key.Fields, key.Values(chunk, failed.Fail))
	chunk = failed.Without(chunk.Keep(w.state.env.Wanted.Has).With(sorter.KeyColumn, encoded))
	prepared, err := w.runs.Prepare(chunk)
	return func(ctx context.Context, _ loader.Receipt) error { return w.runs.Add(ctx, prepared) }, err
}

func (w writer) Checkpoint(ctx context.Context) (loader.Position, error) {
	runs, err := w.runs.Flush(ctx)
	return runsFormat.Encode(runs), err
}

func (w writer) Finish(ctx context.Context) (loader.Position, error) { return w.Checkpoint(ctx) }

func (w writer) Close() error { return w.runs.Close() }
