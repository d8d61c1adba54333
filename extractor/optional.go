package extractor

import (
	"context"
	"errors"
)

// A Resumable source gives the same records when it is opened again from its state,
// and can scan from a piece's position. If its data has changed, Open fails.
type Resumable interface {
	// State returns, in a versioned form, what identifies the data and fixes its types.
	// It returns nil if this source cannot be resumed after all, as when it reads a pipe.
	State() ([]byte, error)
}

// A Snapshot is a [Resumable] source that reads what a server holds for a limited time.
// Its state names that snapshot, so that restarts and other processes share it.
type Snapshot interface {
	// Leave is called in place of Close where a restart or another process may still need the snapshot.
	Leave(ctx context.Context) error
	// Expired says why a source that was opened from its state cannot go on from a position, or
	// returns nil. The flow then starts over, if its targets can take that.
	Expired() error
}

// A Seeker is a [Piece] that may hold other records when it is cut again, so that a count of
// its records does not say where to go on.
type Seeker interface {
	// PositionAfter returns where a scan starts that leaves out the piece's first n records, one or more.
	PositionAfter(n int) []byte
}

// Resume returns how to go on after a piece's first n records, one or more: a position to
// scan from, and how many records to leave out there.
func Resume(piece Piece, n int) (position []byte, skip int) {
	if seeker, ok := piece.(Seeker); ok {
		return seeker.PositionAfter(n), 0
	}
	return piece.Position(), n
}

// A Splitter is a source that can be scanned in parts.
type Splitter interface {
	// Split returns about n parts, which in order hold each record once, or nil if it cannot.
	Split(ctx context.Context, n int) ([][]byte, error)
}

// A Sharer is a source whose records other processes can read only while it is open, as those of a
// database's snapshot. A source that is [Resumable] and no Sharer is joined from its state.
type Sharer interface {
	// Share returns, in a versioned form, what lets [Extractor.Open] join this source.
	Share() ([]byte, error)
}

// ErrMisfit is how Decode says that a value does not fit the type that a [Guesser] guessed.
var ErrMisfit = errors.New("the value does not fit the type of its column")

// A Guesser is a source whose types were guessed from a sample. It can be scanned more than once.
type Guesser interface {
	// Guessing reports whether records beyond the sample could still change a type.
	Guessing() bool
	// Survey widens the schema's types to fit scan's columns and records, and ends the guessing.
	// Malformed records are left for the real scan to report.
	Survey(ctx context.Context, scan Scan, workers int) error
}

// A Noter is a source that decides things for itself, and tells the user which.
type Noter interface {
	// Notes returns each thing that was detected, passed over or left in doubt so far.
	Notes() []Note
}

// A Note is a sentence for a run's report.
type Note struct {
	Text string
	// Ambiguous, if not empty, names a column that stays text because its values can be read in
	// two ways, or because of one that is bad. Text says which option settles that, and is added to the errors that the column causes.
	Ambiguous string
}

// NotesOf makes a note of each sentence.
func NotesOf(texts ...string) (notes []Note) {
	for _, text := range texts {
		notes = append(notes, Note{Text: text})
	}
	return notes
}

// A Measurer is a [Cutter] that can tell how far it has come.
type Measurer interface {
	// Measure returns how much of its part lies before the next piece, counting what earlier runs
	// read, and how much there is in all. Any unit and any estimate will do; a total of 0 means
	// unknown. It is called between calls of Cut if [Scan.Measure] is set, and must be cheap.
	Measure() (done, total int64)
}
