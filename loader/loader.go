// Package loader writes rows: to CSV, JSON, text, fixed-width, Markdown and HTML files, to memory
// and to callbacks. Give a [Loader] to a flow's Load. Other formats and systems are in the packages
// under adapter.
//
// A file, as of [CSV] or [NDJSON], is staged beside its path and replaces the old one only when
// the run succeeds. Options are methods that return a copy; they can append, or make the path a
// folder of many files. The functions that end in To take an io.Writer. A stream, like a callback,
// gets rows as they are committed, so it may see some of a failed run, and again after a restart.
//
// # Writing a target
//
// [Func] and [Each] make one of a function. The interfaces are for a target that must stage or resume.
//
// A Loader describes a target and does nothing until a flow prepares it. The prepared
// [Target] is opened once for each partition. Chunks are encoded on all cores and committed in
// source order. When every partition has finished, all targets are sealed, and then published.
//
// Two interfaces are optional: a writer may be a [Checkpointer], and a target an [Informer].
//
// Package flow/flowtest/loadertest checks the result.
package loader

import (
	"context"

	"github.com/rowmill/rowmill/rows"
)

// A Loader is an immutable description of a target.
type Loader interface {
	// Prepare checks what it can before any row is read. It changes nothing that others can see.
	Prepare(ctx context.Context, setup Setup) (Target, error)
	// Traits tells the planner what it may count on.
	Traits() Traits
	// String names the target in plans and errors. It holds no secret and is the same in every run.
	String() string
}

// Traits are a loader's promises. The zero value promises nothing.
type Traits struct {
	// Staged means that nothing shows before Publish, so that a run may start over unseen.
	Staged bool
	// Idempotent means that writing rows again, under the same [Setup.Run], doubles none.
	Idempotent bool
	// Borrows means that a chunk is not used after its commit, so that its memory may be reused.
	Borrows bool
	// Replaces, if not empty, identifies what Publish replaces as a whole.
	// A flow refuses two loads that agree in it, since only the later would be left.
	Replaces string
}

// Setup is what a loader is told about a run.
type Setup struct {
	// Schema is that of the rows to come. Chunks may lack columns that hold only nulls, and if
	// the schema is open they may bring others.
	Schema rows.Schema
	// Run identifies this load of this job instance. It is the same after a restart and in every
	// process, unique otherwise, and safe in a file name.
	Run string
	// Generation grows each time the run starts over. What a target staged in an earlier one does not count.
	Generation int
	// Repeating means that an earlier attempt may have written rows that its last position does not cover.
	Repeating bool
	// Partitioned means that the writers run as partitions, which may be in other processes.
	Partitioned bool
	// Restartable means that a later run may go on from this one's positions.
	Restartable bool
	// Renumbering means that a restart may start over on rows that have changed and are known only by
	// their number, so that the [rows.Place] of one row comes to be another's.
	Renumbering bool
	// Durable means that what a position covers must survive a loss of power.
	Durable bool
	// Skipping means that the run may go on past a row that the target refuses.
	Skipping bool
	// Partial means that the rows are an increment or a range. A target that would delete the rows that
	// it is not given refuses to be prepared. A file may be made, but not replaced.
	Partial bool
	// Partitions is the most writers that the run will open, at least 1.
	Partitions int
	// Workers is how many cores the run uses, at least 1.
	Workers int
	// Memory is about how many bytes the target's writers should hold together, or 0 for no limit.
	Memory int64
}

// A Position says how far a writer or a target has come, in a versioned form that only its loader reads.
type Position []byte

// A Target is a prepared loader.
type Target interface {
	// Open starts a partition's writer. Writers of different partitions may run at once.
	// from is nil, or what the partition's [Checkpointer] returned in an earlier run: whatever
	// was written after that does not count, and its writer may still be alive.
	Open(ctx context.Context, partition int, from Position) (Writer, error)
	// Seal makes one whole of the finished partitions, in order, and shows nothing yet.
	Seal(ctx context.Context, finished []Position) (Position, error)
	// Publish shows what was sealed. It may be repeated after a crash.
	Publish(ctx context.Context, sealed Position) error
	// Close is called on every exit, with a context that is not cancelled.
	// It removes what was staged, unless a restart will need it.
	Close(ctx context.Context, keepStaged bool) error
}

// A Writer takes the chunks of one partition.
type Writer interface {
	// Encode does the costly part of the work on a chunk that is not empty. Calls run at once, and
	// must have no effect, since the chunk may never be committed. scratch lasts until then.
	Encode(chunk rows.Rows, scratch *rows.Arena, fail rows.Fail) (Commit, error)
	// Finish follows the last commit. It returns once everything is written.
	Finish(ctx context.Context) (Position, error)
	// Close is called on every exit. Nothing that the writer started outlives it.
	Close() error
}

// A Commit writes an encoded chunk. Commits come one at a time, in source order.
// One that fails with an error marked by batch.Transient may be called again.
//
// It tells the receipt what became of each row that Encode did not fail. A writer that does not
// borrow may do so later and from any goroutine, up to the return of its next Checkpoint, Finish or Close.
type Commit func(ctx context.Context, receipt Receipt) error

// A Receipt takes a target's answer for the rows of one chunk.
type Receipt interface {
	// Written counts rows that the target has accepted.
	Written(n int)
	// Refused reports a row that the target would not take. If it returns an error,
	// the run cannot go on and the writer fails with that error.
	Refused(row int, err error) error
}

// Unstaged supplies the end of a [Target] whose rows show as they are committed.
type Unstaged struct{}

// Seal has nothing to do.
func (Unstaged) Seal(context.Context, []Position) (Position, error) { return nil, nil }

// Publish has nothing to do.
func (Unstaged) Publish(context.Context, Position) error { return nil }

// Close has nothing to do.
func (Unstaged) Close(context.Context, bool) error { return nil }
