package extractor

// A Sharer is a source whose records other processes can read only while it is open, as those of a
// database's snapshot. A source that is [Resumable] and no Sharer is joined from its state.
type Sharer interface {
	// Share returns, in a versioned form, what lets [Extractor.Open] join this source.
	Share() ([]byte, error)
}
