package extractor

// A Measurer is a [Cutter] that can tell how far it has come.
type Measurer interface {
	// Measure returns how much of its part lies before the next piece, counting what earlier runs
	// read, and how much there is in all. Any unit and any estimate will do; a total of 0 means
	// unknown. It is called between calls of Cut if [Scan.Measure] is set, and must be cheap.
	Measure() (done, total int64)
}

func (c *memoryCutter) Measure() (done, total int64) {
	return int64(c.left.From - c.first), int64(c.left.To - c.first)
}

// Measure counts bytes as they are stored.
func (c *fileCutter) Measure() (done, total int64) {
	set := c.files.set
	first := set.Offset(c.span.From.File, c.span.From.Offset)
	return set.Offset(c.at.File, c.at.Offset) - first, set.Offset(c.span.To.File, c.span.To.Offset) - first
}
