package flow

// OnNote passes fn each of the sources' notes, as in [Report.Notes], also from the calls that
// give no report. A note comes again if its source is read again.
func OnNote(fn func(note string)) Option {
	return func(o *options) error {
		o.OnNote = fn
		return nil
	}
}
