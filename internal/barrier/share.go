package barrier

import (
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A Divider is a state whose results can be made in parts, by separate processes.
type Divider interface {
	// Divide returns up to n shares of sealed input 0, or nil if that would not pay. With each in
	// that input's place, in order, [State.Results] gives the results of the whole.
	Divide(sealed []loader.Position, n int) ([]loader.Position, error)
}

// BatchesOf returns what is behind a source that [Results] made, and nil for any other.
func BatchesOf(source extractor.Source) Batches {
	if r, ok := source.(*results); ok {
		return r.next
	}
	return nil
}

// ResultsAfter is [Results] for those that follow the first n, which keep their places.
func ResultsAfter(n int64, name string, schema rows.Schema, next Batches) extractor.Source {
	return &results{name: name, schema: schema, next: next, at: n}
}
