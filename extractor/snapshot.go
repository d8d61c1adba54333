package extractor

import "context"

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
