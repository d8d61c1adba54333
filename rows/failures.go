package rows

// Failures passes the failures of a chunk's rows on, and remembers the rows in order to leave them out.
type Failures struct {
	chunk Rows
	fail  Fail
	good  Bitmap // nil while no row has failed
}

// NewFailures returns a record of the failures that are reported to fail for the rows of chunk.
func NewFailures(chunk Rows, fail Fail) *Failures { return &Failures{chunk: chunk, fail: fail} }

// Fail is a [Fail].
func (f *Failures) Fail(row int, err error) (goOn bool) {
	if f.good == nil {
		f.good = NewBitmap(f.chunk.Arena(), f.chunk.Len(), true)
	}
	f.good.Clear(row)
	return f.fail(row, err)
}

// Without returns a chunk of the same length as the first, less the rows that failed.
func (f *Failures) Without(chunk Rows) Rows {
	if f.good == nil {
		return chunk
	}
	return chunk.Filter(f.good)
}
