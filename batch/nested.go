package batch

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/rowmill/rowmill/internal/errs"
)

// Split returns a step that runs its branches at the same time, waits for all of them, and takes
// the worst outcome. A branch of several steps is a [Job].
func Split(name string, branches ...Step) Step { return split{name, slices.Clone(branches)} }

type split struct {
	name     string
	branches []Step
}

func (s split) Name() string { return s.name }

func (s split) Execute(ctx context.Context, e *StepExecution) error {
	if err := checkNames(s.branches); err != nil {
		return err
	}
	outcomes := make([]error, len(s.branches))
	var running sync.WaitGroup
	for i, branch := range s.branches {
		outcomes[i] = &StepError{Step: branch.Name(), Err: errGoexit}
		running.Go(func() { outcomes[i] = e.runChild(ctx, e.session.child(e.node, branch.Name()), branch) })
	}
	running.Wait()
	err := worstOf(outcomes)
	if err == nil {
		e.mergeExitCodes(e.Children())
	}
	return err
}

func (s split) Locate(_ context.Context, _ *StepExecution, child string) (Step, error) {
	return findStep(s.branches, child)
}

const nestedParamsKey = "batch.params"

// JobStep returns a step, named as the job is, that runs the job as an instance of its own, with
// the parameters that params gives or, for nil, the outer job's. They are saved first, so that a
// restart resumes the same instance. If that instance has completed, so does the step.
func JobStep(job Job, params func(e *StepExecution) Params) Step {
	if params == nil {
		params = (*StepExecution).Params
	}
	return NewStep(job.name, func(ctx context.Context, e *StepExecution) error {
		if !e.Context.Has(nestedParamsKey) {
			encoded, _, err := params(e).encode()
			if err != nil {
				return err
			}
			e.Context.SetInt(nestedParamsKey, int64(len(encoded.slots)))
			e.Context.setSection(nestedParamsKey+".", encoded)
			if err := e.save(ctx, Counts{}); err != nil {
				return err
			}
		}
		saved, err := decodeParams(e.Context.section(nestedParamsKey + "."))
		if err != nil {
			return err
		}
		run, err := job.run(ctx, e.session.repo, saved, e.StopAsked())
		if errors.Is(err, ErrAlreadyComplete) && run.Status == Completed {
			err = nil
		}
		if run.Number == 0 {
			return err
		}
		if failure := e.save(ctx, run.Total.Sub(e.Total())); failure != nil {
			return errs.Also(err, fmt.Errorf("after the nested job: %w", failure))
		}
		return err
	})
}
