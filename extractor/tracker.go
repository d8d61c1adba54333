package extractor

import (
	"context"
	"time"

	"github.com/rowmill/rowmill/entry"
)

// A Tracker is an extractor that knows which rows were written when, as a database does from its
// transactions. An incremental flow then need not guess how late a row can be.
// A tracker can be opened any number of times.
type Tracker interface {
	// Mark notes how far the source has come since last. It changes nothing, and returns a
	// bookmark without State if this source or column cannot be tracked after all.
	Mark(ctx context.Context, cursor Cursor, last Bookmark) (Bookmark, error)
	// Between returns an extractor, of the same name, of the rows that next covers and last did not.
	Between(column string, last, next Bookmark) (Extractor, error)
}

// A Cursor is a column whose values grow as rows are written.
type Cursor struct {
	Column string
	// Overlap is how far a new row's time may lie below the highest so far, and OverlapBy the same for a number.
	Overlap   time.Duration
	OverlapBy int64
}

// A Bookmark says which rows have been read. The zero value covers none.
type Bookmark struct {
	// High is the highest cursor, and Floor one below which no new row will lie. Each is an
	// int64, a timestamp or null. A date or a zoneless time is taken as UTC.
	High, Floor entry.Value
	// Serial means that the cursor identifies a row, which therefore is not new when it has changed.
	Serial bool
	// State is the rest, in a versioned form that only its source reads.
	State []byte
}
