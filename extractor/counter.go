package extractor

import (
	"context"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A Counter is a source that can count rows without handing them over. An incremental flow counts
// those below its overlap, to notice any that came too late; of other sources it reads the cursors.
// The source of a [Tracker] must be a Counter to be checked, and counts in the snapshot that it was read in.
type Counter interface {
	// Count follows the scans. It returns errors.ErrUnsupported if it cannot count by that column.
	Count(ctx context.Context, census Census) (Counted, error)
}

// Buckets is how many counts a [Census] takes. A row's bucket is its cursor modulo this, from 0 up.
// For that a number is rounded down to a whole one, and a time to milliseconds since 1970 in UTC.
const Buckets = 32749

// A Census asks for the rows whose cursor is at least From and below To, whether or not a [Tracker] gave them.
type Census struct {
	Column string
	// From and To are as in a [Bookmark]. From may be null.
	From, To entry.Value
	// Where leaves out the rows that it would leave out of a [Scan].
	Where []rows.Condition
	// Stamp is that of an earlier count, or nil.
	Stamp []byte
}

// Counted is the result of a [Census].
type Counted struct {
	// Rows has the buckets that are not empty.
	Rows map[int]int64
	// Written is the lowest cursor of a row that is known to have been added or changed
	// below the floor since the census's Stamp, or null.
	Written entry.Value
	// Stamp stands for this moment and this floor, in a versioned form that only its source reads. It may be nil.
	Stamp []byte
}
