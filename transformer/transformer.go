// Package transformer holds the operators that change rows between a source and a target. Most
// are also methods of flow.Flow; give the others, such as [Lookup] and [Func], to its method Rows.
// A [Transformer] describes an operation. Binding it to a schema checks it and gives an
// [Operator], which works on one chunk at a time.
package transformer

import (
	"context"

	"github.com/rowmill/rowmill/rows"
)

// A Transformer is an immutable description of an operation.
type Transformer interface {
	// Bind checks the operation against its input, as far as that is known before the run.
	Bind(in rows.Schema) (Operator, error)
	// String shows the operation in plans and errors. It is the same in every run.
	String() string
}

// An Operator is a bound transformer. Beyond Schema and Apply, its fields are promises that let
// the planner do better; their zero values promise nothing.
type Operator struct {
	// Schema is that of the output.
	Schema rows.Schema
	// Apply works on a chunk that is not empty. It emits rows in the order of those that they came
	// from, marked with their origin, which every method of [rows.Rows] keeps.
	Apply func(ctx context.Context, in rows.Rows, out Output) error

	// Parallel means that Apply may run on several chunks at once, in any order.
	Parallel bool
	// Pure means that Apply keeps no chunk and has no effect but its output.
	Pure bool
	// OneToOne means that each row gives exactly one, or fails.
	OneToOne bool
	// Positional means that what becomes of a row depends on the rows before it. Such an operator
	// sees all rows in one partition, and may use [Output.Seen] and [Output.Stop].
	Positional bool
	// Limit, if positive, means that the operator does nothing but keep at most this many first rows.
	Limit int64
	// Sieve, if not nil, tells beforehand which rows give no output and do not fail.
	Sieve *rows.Sieve
	// Where lists conditions on the input. A row that fails one gives no output and has no effect.
	Where []rows.Condition
	// Carries, if not nil, means that the operator fails no row, has no effect but its output, and
	// treats each row by itself. It names the input column that an output column is a copy of, if any.
	Carries func(column string) (input string, ok bool)
	// Reads lists the input columns that the operation names. Over an open schema,
	// the run fails before it publishes if one of them never appears.
	Reads []string
	// Passes maps the wanted output columns to the input columns that become them unchanged.
	// Chunks may then lack every column but those and Reads. An operator that sets it
	// makes no column but those that its Schema lists.
	Passes func(wanted rows.ColumnSet) rows.ColumnSet
}

// Output takes an operator's result for one chunk.
type Output interface {
	// Emit passes rows on. An operator whose output can be far larger than its input emits it in
	// several chunks, built on the heap, and memory stays bounded. Apply must return Emit's error.
	Emit(chunk rows.Rows) error
	// Fail is a [rows.Fail] for the rows of the input. A row fails before any later row is emitted.
	Fail(row int, err error) (goOn bool)
	// Retry takes the error of a call to a user's function, repeats the call as far as the run's
	// policy allows, and returns the last error, or nil.
	Retry(err error, again func() error) error
	// Seen counts the rows that came in and went out before this chunk, over all restarts.
	// It leaves out those that the operator failed.
	Seen() (in, out int64)
	// Stop says that no input is needed after the first n rows of this chunk.
	// More may come all the same, if a loader before the operator needs it.
	Stop(n int)
}
