package adapter

import (
	"context"

	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// Write puts a pair for each row.
func Write(client Client) loader.Loader { return putter{client} }

type putter struct{ client Client }

func (putter) String() string { return "KV()" }

// Traits promises that a row which is put again is not doubled, and that no chunk is kept.
func (putter) Traits() loader.Traits { return loader.Traits{Idempotent: true, Borrows: true} }

func (p putter) Prepare(_ context.Context, setup loader.Setup) (loader.Target, error) {
	decoder, err := rows.NewStructDecoder[Pair](setup.Schema)
	return target{writer: writer{p.client, decoder}}, err
}

type target struct {
	loader.Unstaged
	writer writer
}

func (t target) Open(context.Context, int, loader.Position) (loader.Writer, error) {
	return t.writer, nil
}

type writer struct {
	client  Client
	decoder rows.StructDecoder[Pair]
}

func (w writer) Encode(chunk rows.Rows, _ *rows.Arena, fail rows.Fail) (loader.Commit, error) {
	pairs := w.decoder.Decode(chunk, fail)
	return func(ctx context.Context, receipt loader.Receipt) error {
		if err := w.client.Put(ctx, pairs); err != nil {
			return err
		}
		receipt.Written(len(pairs))
		return nil
	}, nil
}

// Checkpoint has nothing to wait for: a chunk is safe once its commit has returned.
func (writer) Checkpoint(context.Context) (loader.Position, error) { return nil, nil }
func (writer) Finish(context.Context) (loader.Position, error)     { return nil, nil }
func (writer) Close() error                                        { return nil }
