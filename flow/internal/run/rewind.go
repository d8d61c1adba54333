package run

import (
	"fmt"

	"github.com/rowmill/rowmill/batch"
)

// Sealed reports whether the flow that a step runs has only publishing left.
func Sealed(e *batch.StepExecution) (bool, error) {
	if !e.Context.Has(stateKey) {
		return false, nil
	}
	saved, err := stateFormat.Decode(e.Context.Bytes(stateKey))
	return saved.Sealed != nil, err
}

// Rewind makes a step that is not [Sealed] start over, whatever flow and sources it had before.
// It keeps its identity, by which the targets find and remove what they had staged.
func (s Step) Rewind(e *batch.StepExecution) error {
	if !e.Context.Has(stateKey) {
		return nil
	}
	saved, err := stateFormat.Decode(e.Context.Bytes(stateKey))
	if err != nil {
		return err
	}
	e.Context.Delete(stateKey)
	r, err := s.load(e)
	if err != nil {
		return err
	}
	r.state.ID, r.state.Earlier, r.state.Generation, r.state.Spread = saved.ID, saved.Earlier, saved.Generation, saved.Spread
	e.Context.SetBytes(stateKey, stateFormat.Encode(r.state))
	return nil
}

// rewindIfAsked serves [Settings.StartOver]. It fails if any of the earlier run's rows may show.
func (s Step) rewindIfAsked(e *batch.StepExecution) error {
	if !s.Settings.StartOver || !e.Context.Has(stateKey) {
		return nil
	}
	const refusal = "cannot start over, since %s; run it to its end without flow.StartOver, or use new parameters"
	switch saved, err := stateFormat.Decode(e.Context.Bytes(stateKey)); {
	case err != nil:
		return err
	case saved.Sealed != nil:
		return fmt.Errorf(refusal, "the earlier run has begun to publish")
	case saved.Unstaged != "":
		return fmt.Errorf(refusal, saved.Unstaged+" keeps what the earlier run gave it")
	}
	return s.Rewind(e)
}

func (r *run) noteUnstaged() {
	for _, stage := range r.loads() {
		if !stage.Loader.Traits().Staged {
			r.state.Unstaged = stage.Loader.String()
		}
	}
}
