// Package testformat serves the tests of file formats: it puts one through the conformance suites,
// and compares what a source gives with lines of JSON.
package testformat

import (
	"path/filepath"
	"testing"

	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest/extractortest"
	"github.com/rowmill/rowmill/flow/flowtest/loadertest"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A Format is an extractor and a loader of the same files, each of which checks the other.
type Format struct {
	name  string
	read  func(path string) extractor.Extractor
	write func(path string) loader.Loader
}

// New returns the format of files with this name.
func New[E extractor.Extractor, L loader.Loader](name string, read func(path string) E, write func(path string) L) Format {
	return Format{
		name,
		func(path string) extractor.Extractor { return read(path) },
		func(path string) loader.Loader { return write(path) },
	}
}

// Extractors returns s for the format's extractor.
func (f Format) Extractors(s extractortest.Suite) extractortest.Suite {
	s.New = func(t *testing.T) extractortest.Put {
		path := filepath.Join(t.TempDir(), f.name)
		return func(chunk rows.Rows) extractor.Extractor {
			Load(t, chunk, f.write(path))
			return f.read(path)
		}
	}
	return s
}

// Loaders returns s for the format's loader.
func (f Format) Loaders(s loadertest.Suite) loadertest.Suite {
	s.New = func(t *testing.T) (loader.Loader, loadertest.Read) {
		path := filepath.Join(t.TempDir(), f.name)
		return f.write(path), Fetch(t, flow.Extract(f.read(path)))
	}
	return s
}

// Run runs both suites as they are by default.
func (f Format) Run(t *testing.T) {
	t.Run("Extractor", f.Extractors(extractortest.Suite{}).Run)
	t.Run("Loader", f.Loaders(loadertest.Suite{}).Run)
}

// Load writes rows to a target, in chunks small enough that a format of blocks gets several.
func Load(t *testing.T, chunk rows.Rows, target loader.Loader) {
	t.Helper()
	_, err := flow.Extract(extractor.Chunks(chunk)).Load(target).Run(t.Context(), flow.ChunkSize(chunk.Len()/4+1))
	expect.Is(t, err, nil)
}

// Fetch reads a target back with a flow.
func Fetch(t *testing.T, f flow.Flow) loadertest.Read {
	return func() (rows.Rows, error) { return f.Fetch(t.Context()) }
}
