// Package extractor reads rows: from CSV, JSON, text and fixed-width files, and from Go values.
// Give an [Extractor] to flow.Extract. Other formats and systems are in the packages under adapter.
//
// A path, as for [CSV] or [JSON], is a file, a folder or a glob, and may be compressed. The
// functions that end in From take an io.Reader. Options are methods that return a copy, and an
// ordinary file needs none. A CSV column gets the type that holds all of its values unchanged. JSON
// rows stay documents, each with its own keys and types.
//
// # Writing a source
//
// [Seq] makes one of an iterator. The interfaces are for a source that must resume or be split.
//
// An Extractor describes a source and does nothing until a flow opens it. The open [Source]
// is then scanned. A scan only cuts: it hands out each [Piece], such as a block of bytes or a
// page of hits, as cheaply as it can, and the engine decodes the pieces on all cores.
//
// The other interfaces are optional:
//
//   - to restart: [Resumable]; with it [Snapshot] if the server's copy can expire, and [Seeker] if a piece can change
//   - to run in partitions: [Splitter]; with it [Sharer] if other processes must join the open source
//   - to infer types: [Guesser]
//   - to give only new rows: [Tracker]; and to count old ones: [Counter]
//   - to inform the user: [Noter] and [Measurer]
//
// Package flow/flowtest/extractortest checks the result.
package extractor

import (
	"context"

	"github.com/rowmill/rowmill/rows"
)

// An Extractor is an immutable description of a source.
type Extractor interface {
	// Open learns the schema and fixes what will be read. To go on with an earlier run, or to
	// join one from another process, saved is what [Resumable.State] or [Sharer.Share] returned; else it is nil.
	Open(ctx context.Context, saved []byte) (Source, error)
	// String names the source in plans and errors. It holds no secret and is the same in every run.
	String() string
}

// A Source is an opened extractor.
type Source interface {
	// Schema lists all the columns, whichever of them a scan asks for.
	Schema() rows.Schema
	// Scan starts to read. Scans of different parts may run at once.
	Scan(ctx context.Context, scan Scan) (Cutter, error)
	// Close is called on every exit, with a context that is not cancelled.
	Close(ctx context.Context) error
}

// A Scan says what to read. Columns, Limit, Where and Sieve are hints: they may make a source faster,
// and the flow enforces them anyway.
type Scan struct {
	// Columns are those that the flow needs.
	Columns rows.ColumnSet
	// Limit, if positive, is how many records the flow needs.
	Limit int64
	// Where lists conditions that every needed row meets. The source may leave out any row that
	// fails one, and such a row is not counted as read. It is the same for every scan of a source
	// in a job instance, restarts included, and is never set together with Limit.
	Where []rows.Condition
	// Sieve, if not nil, tells which rows the flow will drop unseen.
	Sieve *rows.Sieve
	// Part is one of a [Splitter]'s parts, or nil for the whole source.
	Part []byte
	// From is the [Piece.Position] at which a [Resumable] source starts, or nil for the part's start.
	From []byte
	// Measure means that someone watches the scan's progress. See [Measurer].
	Measure bool
}

// A Cutter hands out the pieces of a scan, in order.
type Cutter interface {
	// Cut returns the next piece, or io.EOF. Calls never overlap.
	// After an error that is marked by batch.Transient, it may be called again.
	Cut(ctx context.Context, memory Memory) (Piece, error)
	// Close is called on every exit.
	Close() error
}

// Memory is where one piece lives.
type Memory struct {
	// Chunks holds the piece's columns, and whatever their [rows.Origin] refers to.
	Chunks *rows.Arena
	// Scratch holds what is not needed once Decode has returned.
	Scratch *rows.Arena
}

// A Piece is a run of records that is not yet decoded. A good one fills a core's cache.
type Piece interface {
	// Decode is called once, at the same time as Cut and as other pieces' Decode. If the piece
	// cannot be read to its end, it returns the records before the fault, and the error.
	Decode() (Decoded, error)
	// Position returns where the piece starts, in a versioned form that only its source reads.
	// A source that is not [Resumable] returns nil.
	Position() []byte
}

// Decoded is the records of one piece. They are numbered from 0, the bad ones included,
// and each chunk carries its rows' numbers; see [rows.Rows.WithOrigin].
type Decoded struct {
	// Chunks are the good records, in order.
	Chunks []rows.Rows
	// Failures are the bad records, in order.
	Failures []Failure
	// Omitted names keys that the records have and the scan did not need.
	// It serves to suggest the nearest name for a misspelt one.
	Omitted []string
}

// Len returns the number of records.
func (d Decoded) Len() (n int) {
	for _, chunk := range d.Chunks {
		if chunk.Len() > 0 {
			n = chunk.Record(chunk.Len()-1) + 1
		}
	}
	if len(d.Failures) > 0 {
		n = max(n, d.Failures[len(d.Failures)-1].Record+1)
	}
	return n
}

// A Failure is a record that could not be read, where the records after it could.
type Failure struct {
	Record int
	Err    *rows.ValueError
}
