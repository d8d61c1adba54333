package batch

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A Reject is an item that a chunk step skipped. If the item can be stored as JSON or as a row, so
// can its Reject.
type Reject[T any] struct {
	Step     []string `json:"step"`     // the step's path, which with Position identifies the reject in its instance
	Position int64    `json:"position"` // in the source, from 1
	Phase    Phase    `json:"phase"`
	Item     T        `json:"item"`  // as the reader gave it, so that it can be fed back in
	Cause    string   `json:"cause"` // the text of Err
	Err      error    `json:"-"`
}

const (
	skipPrefix    = "batch.skip."
	keptSkips     = 100
	keptSkipBytes = 500
)

// noteSkips keeps the first skips of a step in its context, so that none goes unexplained for
// want of a sink.
func noteSkips[T any](c *ExecutionContext, rejects []Reject[T]) {
	room := max(0, keptSkips-len(c.section(skipPrefix).slots))
	for _, r := range rejects[:min(room, len(rejects))] {
		c.SetString(fmt.Sprintf("%s%019d", skipPrefix, r.Position), string(r.Phase)+":"+r.Cause[:min(len(r.Cause), keptSkipBytes)])
	}
}

// Skips returns the place and cause, but not the item, of the first 100 items that a chunk step
// skipped. They are saved with its checkpoints.
func (r Report) Skips() []Reject[struct{}] {
	var skips []Reject[struct{}]
	for _, s := range r.Context.section(skipPrefix).slots {
		position, _ := strconv.ParseInt(s.key, 10, 64) // written by noteSkips
		phase, cause, _ := strings.Cut(s.value, ":")
		skips = append(skips, Reject[struct{}]{Position: position, Phase: Phase(phase), Cause: cause, Err: errors.New(cause)})
	}
	return skips
}
