package extractor

func (c *memoryCutter) Measure() (done, total int64) {
	return int64(c.left.From - c.first), int64(c.left.To - c.first)
}

// Measure counts bytes as they are stored.
func (c *fileCutter) Measure() (done, total int64) {
	set := c.files.set
	first := set.Offset(c.span.From.File, c.span.From.Offset)
	return set.Offset(c.at.File, c.at.Offset) - first, set.Offset(c.span.To.File, c.span.To.Offset) - first
}
