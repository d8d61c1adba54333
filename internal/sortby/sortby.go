// Package sortby is the barrier that sorts a flow.
package sortby

import (
	"context"
	"errors"
	"slices"
	"sync"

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

func (o Operation) String() string { return "SortBy(" + barrier.List(o) + ")" }

// Bind implements [barrier.Operation].
func (o Operation) Bind(inputs []rows.Schema) (barrier.Bound, error) {
	if len(o) == 0 {
		return barrier.Bound{}, errors.New("there is no key to sort by")
	}
	key, err := keys.Bind(inputs[0], o)
	return barrier.Bound{
		Schema: inputs[0], Impure: key.Impure,
		Inputs: []barrier.Input{{Reads: key.Reads, Passes: barrier.PassWanted}},
		Start: func(_ context.Context, env barrier.Env) (barrier.State, error) {
			return newState(env, o.String(), key), nil
		},
	}, err
}

// A state is a sort in one run. It is a [barrier.State].
type state struct {
	name   string
	env    barrier.Env
	key    keys.Bound
	holder *sorter.Holder

	mu   sync.Mutex
	held [][]sorter.Held // of each finished writer
}

func newState(env barrier.Env, name string, key keys.Bound) *state {
	return &state{name: name, env: env, key: key, holder: sorter.Sorter{
		Space: spill.Open(env, env.Memory/2), Memory: env.Memory / 2, Limit: env.Limit,
		Writers: min(env.Partitions, env.Workers), Workers: env.Workers,
	}.NewHolder()}
}

// A part is rows in runs, followed by those that are held. A restartable run holds none.
type part struct {
	Runs []spill.Pile `json:"runs,omitempty"`
	Held []int        `json:"held,omitempty"` // positions in state.held
}

var partFormat = stored.Format[part]{Name: "part of a sort", Version: 1}

func (s *state) Open(_ context.Context, _, _ int, from loader.Position) (_ loader.Writer, err error) {
	var earlier part
	if from != nil {
		earlier, err = partFormat.Decode(from)
	}
	return &writer{state: s, runs: s.holder.NewWriter(earlier.Runs)}, err
}

// Seal leaves the rows held only if all of them are.
func (s *state) Seal(ctx context.Context, _ int, finished []loader.Position) (_ loader.Position, err error) {
	parts := make([]part, len(finished))
	for i, position := range finished {
		if parts[i], err = partFormat.Decode(position); err != nil {
			return nil, err
		}
	}
	var whole part
	inRuns := slices.ContainsFunc(parts, func(p part) bool { return p.Runs != nil })
	for _, p := range parts {
		if inRuns && p.Held != nil {
			w := &writer{state: s, runs: s.holder.NewWriter(p.Runs), held: s.take(p)}
			p, err = w.flush(ctx)
			if err := errors.Join(err, w.Close()); err != nil {
				return nil, err
			}
		}
		whole = part{append(whole.Runs, p.Runs...), append(whole.Held, p.Held...)}
	}
	return partFormat.Encode(whole), nil
}

// take returns a part's held chunks, and forgets them.
func (s *state) take(p part) (chunks []sorter.Held) {
	for _, k := range p.Held {
		chunks, s.held[k] = append(chunks, s.held[k]...), nil
	}
	return chunks
}

func (s *state) Results(ctx context.Context, sealed []loader.Position) (extractor.Source, error) {
	whole, err := partFormat.Decode(sealed[0])
	if err != nil {
		return nil, err
	}
	var sorted barrier.Batches
	if whole.Held != nil {
		sorted, err = s.holder.Sort(ctx, s.take(whole))
	} else {
		sorted, err = s.holder.Merge(ctx, whole.Runs)
	}
	if err != nil {
		return nil, err
	}
	return barrier.Results(s.name, s.env.Schema, sorted), nil
}

func (s *state) Close(ctx context.Context, keepStaged bool) error {
	s.held = nil
	return s.holder.Space.Close(ctx, keepStaged)
}
