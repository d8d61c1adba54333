package loader

import (
	"context"

	"github.com/rowmill/rowmill/rows"
)

// Func calls f with each chunk, in order. The chunk is f's to keep. Calls overlap only between
// partitions. An error fails the run, and a restart may repeat chunks that f has seen.
func Func(f func(ctx context.Context, chunk rows.Rows) error) Loader { return funcLoader{f: f} }

type funcLoader struct {
	Unstaged
	f func(context.Context, rows.Rows) error
}

func (funcLoader) String() string { return "func" }

func (funcLoader) Traits() Traits { return Traits{} }

func (l funcLoader) Prepare(context.Context, Setup) (Target, error) { return l, nil }

func (l funcLoader) Open(context.Context, int, Position) (Writer, error) { return funcWriter(l.f), nil }

type funcWriter func(context.Context, rows.Rows) error

func (f funcWriter) Encode(chunk rows.Rows, _ *rows.Arena, _ rows.Fail) (Commit, error) {
	return func(ctx context.Context, receipt Receipt) error {
		if err := f(ctx, chunk); err != nil {
			return err
		}
		receipt.Written(chunk.Len())
		return nil
	}, nil
}

// Checkpoint has nothing to wait for: a chunk is done with once f has returned.
func (funcWriter) Checkpoint(context.Context) (Position, error) { return nil, nil }

func (funcWriter) Finish(context.Context) (Position, error) { return nil, nil }

func (funcWriter) Close() error { return nil }
