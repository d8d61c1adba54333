// Package replay holds rows and gives them back in the order in which they came:
// for unions, for batches of one size and for caches.
package replay

import (
	"context"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/spill"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// state is a barrier whose results are its inputs, one after another.
type state struct {
	name   string
	env    barrier.Env
	space  *spill.Space
	wanted rows.Schema // the results' columns that the flow needs
	// conform makes a chunk of an input into one of the results, less the rows that it fails.
	conform func(chunk rows.Rows, wanted rows.Schema, fail rows.Fail) rows.Rows
	// cut makes the results' batches.
	cut func(*spill.Reader) barrier.Batches
}

// bound returns a barrier of that many inputs, which needs of them what is wanted of it.
func (s state) bound(schema rows.Schema, inputs int) barrier.Bound {
	b := barrier.Bound{Schema: schema, Start: func(_ context.Context, env barrier.Env) (barrier.State, error) {
		own := s // several runs may start at once
		own.env, own.space, own.wanted = env, spill.Open(env, env.Memory), schema.Keep(env.Wanted.Has)
		return own, nil
	}}
	for range inputs {
		b.Inputs = append(b.Inputs, barrier.Input{Passes: barrier.PassWanted})
	}
	return b
}

var pilesFormat = stored.Format[[]spill.Pile]{Name: "list of held rows", Version: 1}

func decodePiles(positions ...loader.Position) (all []spill.Pile, err error) {
	for _, position := range positions {
		piles, err := pilesFormat.Decode(position)
		if err != nil {
			return nil, err
		}
		all = append(all, piles...)
	}
	return all, nil
}

func (s state) Open(_ context.Context, _, _ int, from loader.Position) (_ loader.Writer, err error) {
	var piles []spill.Pile
	if from != nil {
		piles, err = decodePiles(from)
	}
	return &writer{s.space.NewWriter(), s, append(piles, spill.Pile{})}, err
}

func (state) Seal(_ context.Context, _ int, finished []loader.Position) (loader.Position, error) {
	piles, err := decodePiles(finished...)
	return pilesFormat.Encode(piles), err
}

func (s state) Results(_ context.Context, sealed []loader.Position) (extractor.Source, error) {
	piles, err := decodePiles(sealed...)
	return barrier.Results(s.name, s.env.Schema, s.cut(s.space.Drain(piles...))), err
}

func (s state) Close(ctx context.Context, keepStaged bool) error {
	return s.space.Close(ctx, keepStaged)
}

type writer struct {
	*spill.Writer
	state state
	piles []spill.Pile // the last is this run's
}

func (w *writer) Encode(chunk rows.Rows, _ *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	chunk = w.state.conform(chunk.Keep(w.state.env.Wanted.Has), w.state.wanted, fail)
	chunk, err := rows.Concat(chunk) // the pile may keep it
	return func(ctx context.Context, _ loader.Receipt) error {
		return w.Append(ctx, &w.piles[len(w.piles)-1], chunk)
	}, err
}

func (w *writer) Checkpoint(context.Context) (loader.Position, error) {
	return pilesFormat.Encode(w.piles), w.Flush()
}

func (w *writer) Finish(ctx context.Context) (loader.Position, error) { return w.Checkpoint(ctx) }
