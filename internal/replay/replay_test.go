package replay

import (
	"sync"
	"testing"

	"github.com/rowmill/rowmill/internal/barrier"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/rows"
)

// The race detector sees what the runs share, even if they happen not to overlap.
func TestRunsThatStartAtOnceShareNothing(t *testing.T) {
	bound, err := Union{}.Bind([]rows.Schema{rows.OpenSchema()})
	expect.Is(t, err, nil)
	states, errs := make([]barrier.State, 8), make([]error, 8)
	var starting sync.WaitGroup
	for k := range states {
		starting.Go(func() { states[k], errs[k] = bound.Start(t.Context(), barrier.Env{Limit: int64(k)}) })
	}
	starting.Wait()
	for k, s := range states {
		expect.Is(t, errs[k], nil)
		expect.Equal(t, s.(state).env.Limit, int64(k))
	}
}
