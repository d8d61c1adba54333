// Package seam lets package flowtest replace all that a flow reaches outside the process,
// without a word of it in package flow's API.
package seam

import (
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/loader"
)

// Ends replace what a flow reads and writes. The flow's partitions then run in this process.
type Ends struct {
	Source func(extractor.Extractor) extractor.Extractor
	Target func(loader.Loader) loader.Loader // the rejects' too
	// Job holds the run's checkpoints, and Cursors those of an incremental flow and its cursor.
	// Where Job is nil, a run that has the option flow.Job gets an empty repository.
	Job, Cursors batch.Repository
}

// Rewire is set by package flow, whose types cannot be named here, to a
// func(flow.Flow, []flow.Option, Ends) (flow.Flow, []flow.Option, error).
var Rewire any
