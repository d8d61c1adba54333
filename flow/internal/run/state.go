package run

import (
	"context"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/internal/stored"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// state is what the flow's own step saves. Its maps are by stage ID.
type state struct {
	Flow       string `json:"flow"` // the plan's fingerprint
	ID         string `json:"id"`   // of this instance of the flow
	Partitions int    `json:"partitions"`
	Skipping   bool   `json:"skipping,omitempty"`
	// Partitioned means that the children are partition steps, if only of one partition.
	Partitioned bool `json:"partitioned,omitempty"`
	// Spread means that a handler has had the partitions, and that barriers' results are split too.
	Spread bool `json:"spread,omitempty"`
	// Narrowed means that the source is asked only for the rows from its cursor's bound on.
	Narrowed bool `json:"narrowed,omitempty"`
	// Earlier is what the step had counted when it began: a job may run one step several times.
	Earlier batch.Counts `json:"earlier,omitzero"`
	// Unstaged names a target, if any, that shows its rows before they are published.
	Unstaged string `json:"unstaged,omitempty"`
	// Generation grows each time the run starts over, which leaves the earlier children behind.
	Generation int            `json:"generation"`
	Sources    map[int][]byte `json:"sources,omitempty"`
	// Shared is what other processes open a source from, where that is not its saved state.
	Shared map[int][]byte `json:"shared,omitempty"`
	// Done counts the segments that have finished, and the next three fields hold their results.
	Done     int                       `json:"done"`
	Inputs   map[int][]loader.Position `json:"inputs,omitempty"`   // each barrier's sealed inputs
	Finished map[int][]loader.Position `json:"finished,omitempty"` // each target's partitions
	Tallies  []Tally                   `json:"tallies"`
	// Sealed is set when all is ready to publish. From then on the sources are not needed.
	Sealed    map[int]sealedTarget `json:"sealed"`
	Published int                  `json:"published,omitempty"`
}

type sealedTarget struct {
	Schema   rows.Schema     `json:"schema"`
	Position loader.Position `json:"position"`
}

// A checkpoint is what one partition of a segment saves.
type checkpoint struct {
	// Part is this partition's share of the source, one of Parts.
	Part  []byte `json:"part,omitempty"`
	Parts int    `json:"parts,omitempty"`
	// Position is that of the piece in hand, and Taken how many of its records are committed.
	Position []byte                  `json:"position,omitempty"`
	Taken    int                     `json:"taken,omitempty"`
	Writers  map[int]loader.Position `json:"writers,omitempty"` // by stage ID
	Tallies  []Tally                 `json:"tallies,omitempty"` // by stage ID
	Watches  map[int]*watch          `json:"watches,omitempty"` // by stage ID
	Finished bool                    `json:"finished,omitempty"`
}

var (
	stateFormat      = stored.Format[state]{Name: "state of a flow", Version: 1}
	checkpointFormat = stored.Format[checkpoint]{Name: "checkpoint of a flow", Version: 1}
)

const (
	stateKey      = "flow"
	checkpointKey = "checkpoint"
)

func (r *run) save(ctx context.Context, e *batch.StepExecution, delta batch.Counts) error {
	if r.Restartable {
		e.Context.SetBytes(stateKey, stateFormat.Encode(r.state))
	}
	return e.Commit(ctx, delta)
}

func savedCheckpoint(c batch.ExecutionContext) (checkpoint, error) {
	if !c.Has(checkpointKey) {
		return checkpoint{}, nil
	}
	return checkpointFormat.Decode(c.Bytes(checkpointKey))
}
