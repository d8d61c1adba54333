package flow

import (
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/internal/replay"
)

// Union adds the rows of the other flows after this one's, in order. Columns are united by name
// and get the type that holds all their values; a value that it would alter fails its row.
// If any of the schemas is open, so is the result's, and each row keeps its own keys and types.
func (f Flow) Union(others ...Flow) Flow {
	sides := make([]*plan.Node, len(others))
	for i, other := range others {
		sides[i] = other.last
	}
	return f.then(plan.Node{Barrier: replay.Union{}, Sides: sides})
}

// Rebatch makes chunks of exactly n rows, but for the last, for a callback or [Flow.Chunks] that
// follows it. It holds all the rows first, as a sort does. A [ChunkSize] below n cuts them further.
func (f Flow) Rebatch(n int) Flow { return f.then(plan.Node{Barrier: replay.Rebatch(n)}) }
