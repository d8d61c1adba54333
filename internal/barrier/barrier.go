// Package barrier defines the operations that must see all of an input before they give rows,
// such as a sort, a group-by or the build side of a join.
//
// To the engine a barrier is a loader on one side and a source on the other: each input ends a
// step by being written to it, and the next step scans its results.
package barrier

import (
	"context"
	"fmt"
	"strings"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
	"github.com/rowmill/rowmill/transformer"
)

// An Operation is an immutable description of a barrier.
// Input 0 is the flow that it was called on. The others, its sides, are written first.
type Operation interface {
	// Bind checks the operation against its inputs, as far as they are known before the run.
	Bind(inputs []rows.Schema) (Bound, error)
	// String shows the operation in plans and errors. It is the same in every run.
	String() string
}

// Bound is an operation that knows its inputs.
type Bound struct {
	// Schema is that of the results.
	Schema rows.Schema
	// Inputs says what is needed of each input.
	Inputs []Input
	// Aggregates means that the rows that do not come out count as aggregated, not as filtered.
	Aggregates bool
	// Lookup means that the sides are only looked up, and that the state may be a [Streamer].
	Lookup bool
	// Batched means that it matters where the results' chunks end.
	Batched bool
	// Impure means that chunks reach a user's function, which may keep them.
	Impure bool
	// Trace, if set, finds the only input that could bring a column that an open Schema does not
	// list, and the column's name there.
	Trace func(column string) (input int, name string, ok bool)
	// Start makes the state of one run.
	Start func(ctx context.Context, env Env) (State, error)
}

// Input is what a barrier needs of one input, in the terms of [transformer.Operator].
type Input struct {
	Reads  []string
	Passes func(wanted rows.ColumnSet) rows.ColumnSet
}

// PassWanted is the [Input.Passes] of an input whose columns come out under their own names.
func PassWanted(wanted rows.ColumnSet) rows.ColumnSet { return wanted }

// List shows the arguments of an [Operation].
func List[T fmt.Stringer](items []T) string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = fmt.Sprint(item)
	}
	return strings.Join(texts, ", ")
}

// Env is what a barrier is told about a run.
type Env struct {
	// Setup is as for a loader, with the results' schema. If the run is restartable, another
	// process must be able to go on from any position, so a position refers to files alone.
	loader.Setup
	// Wanted are the result columns that the flow needs.
	Wanted rows.ColumnSet
	// Limit, if positive, is how many results the flow needs.
	Limit int64
	// Workers is how many cores the run may use.
	Workers int
	// Memory is the bytes that this barrier may hold, over all its partitions.
	Memory int64
	// Store and Folder are where spill files go.
	Store  storage.Store
	Folder string
}

// State is a barrier in one run. Its writers borrow their chunks, and nothing that they do shows.
type State interface {
	// Open starts the writer of one partition of an input, as [loader.Target] does.
	Open(ctx context.Context, input, partition int, from loader.Position) (loader.Writer, error)
	// Seal makes one whole of an input's finished partitions, in order.
	Seal(ctx context.Context, input int, finished []loader.Position) (loader.Position, error)
	// Results opens the output, given what each input sealed. In a restartable run it is an
	// [extractor.Resumable] whose positions hold for the same sealed inputs.
	Results(ctx context.Context, sealed []loader.Position) (extractor.Source, error)
	// Close is called on every exit. It removes the spill files, unless a restart will need them.
	Close(ctx context.Context, keepStaged bool) error
}

// A Streamer is a state that may not need to hold input 0.
type Streamer interface {
	// Stream returns an operator that does the work on input 0 as it passes, or nil if that
	// input is to be written after all. The answer depends on the sealed sides alone.
	Stream(ctx context.Context, sealed []loader.Position) (*transformer.Operator, error)
}
