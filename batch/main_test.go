package batch_test

import (
	"context"
	"errors"
	"strings"
	"sync"
	"testing"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/batch/batchtest"
	"github.com/rowmill/rowmill/internal/expect"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func TestInMemory(t *testing.T) {
	batchtest.TestRepository(t, func(*testing.T) batch.Repository { return batch.InMemory() })
}

var errBoom = errors.New("boom")

// run runs the job without parameters, and checks its error.
func run(t testing.TB, repo batch.Repository, job batch.Job, want error) batch.Execution {
	t.Helper()
	execution, err := job.Run(t.Context(), repo, nil)
	expect.Is(t, err, want)
	return execution
}

func runStep(t testing.TB, step batch.Step) (batch.Report, error) {
	execution, err := batch.NewJob("job", step).Run(t.Context(), batch.InMemory(), nil)
	return execution.Step(step.Name()), err
}

// A trace notes which steps ran.
type trace struct {
	mu    sync.Mutex
	names []string
}

func (tr *trace) note(name string) {
	tr.mu.Lock()
	defer tr.mu.Unlock()
	tr.names = append(tr.names, name)
}

// take returns what was noted since the last call.
func (tr *trace) take() string {
	defer func() { tr.names = nil }()
	return strings.Join(tr.names, " ")
}

// step returns a step with an outcome for each start: an error, an exit code or nil. Later starts complete.
func (tr *trace) step(name string, outcomes ...any) batch.Step {
	return batch.NewStep(name, func(_ context.Context, e *batch.StepExecution) error {
		tr.note(name)
		if e.Attempt() <= len(outcomes) {
			switch outcome := outcomes[e.Attempt()-1].(type) {
			case error:
				return outcome
			case string:
				e.SetExitCode(outcome)
			}
		}
		return nil
	})
}

func numbers(to int) (all []int) {
	for n := 1; n <= to; n++ {
		all = append(all, n)
	}
	return all
}
