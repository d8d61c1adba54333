package loader

import (
	"context"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/rows"
)

// Func calls f with each chunk, in order. The chunk is f's to keep. Calls overlap only between
// partitions. An error fails the run, and a restart may repeat chunks that f has seen.
func Func(f func(ctx context.Context, chunk rows.Rows) error) Loader {
	return funcLoader{name: "func", writer: func(chunk rows.Rows) Commit {
		return func(ctx context.Context, receipt Receipt) error {
			if err := f(ctx, chunk); err != nil {
				return err
			}
			receipt.Written(chunk.Len())
			return nil
		}
	}}
}

// Each is like [Func], row by row. An error refuses that row alone, which the run may skip.
// One that is marked by [batch.Transient] is never skipped: the run retries from that row, or fails.
func Each(f func(ctx context.Context, row rows.Row) error) Loader {
	return funcLoader{name: "each", writer: func(chunk rows.Rows) Commit {
		next := 0
		return func(ctx context.Context, receipt Receipt) error {
			written := 0
			defer func() { receipt.Written(written) }()
			for ; next < chunk.Len() && ctx.Err() == nil; next++ {
				switch err := f(ctx, chunk.Row(next)); {
				case err == nil:
					written++
				case ctx.Err() != nil: // the row is not at fault
				case batch.IsTransient(err):
					return rows.Locate(err, chunk.Place(next))
				default:
					if err := receipt.Refused(next, err); err != nil {
						return err
					}
				}
			}
			return context.Cause(ctx)
		}
	}}
}

type funcLoader struct {
	Unstaged
	name   string
	writer funcWriter
}

func (l funcLoader) String() string { return l.name }

func (funcLoader) Traits() Traits { return Traits{} }

func (l funcLoader) Prepare(context.Context, Setup) (Target, error) { return l, nil }

func (l funcLoader) Open(context.Context, int, Position) (Writer, error) { return l.writer, nil }

type funcWriter func(chunk rows.Rows) Commit

func (f funcWriter) Encode(chunk rows.Rows, _ *rows.Arena, _ rows.Fail) (Commit, error) {
	return f(chunk), nil
}

// Checkpoint has nothing to wait for: a chunk is done with once its commit has returned.
func (funcWriter) Checkpoint(context.Context) (Position, error) { return nil, nil }

func (funcWriter) Finish(context.Context) (Position, error) { return nil, nil }

func (funcWriter) Close() error { return nil }
