package batch

import (
	"context"
	"slices"
	"time"
)

// instancesSearched bounds what [StepExecution.Abandoned] costs a job that is never pruned.
const instancesSearched = 20

// Abandoned returns what this step last saved in those of the job's latest instances that were abandoned,
// so that it can remove what they had staged. It leaves out any that ended before a later, completed one began.
func (e *StepExecution) Abandoned(ctx context.Context) (saved []ExecutionContext, _ error) {
	repo := e.session.repo
	instances, err := repo.Instances(ctx, e.session.job)
	if err != nil {
		return nil, err
	}
	var swept time.Time
	for _, in := range slices.Backward(instances[max(len(instances)-instancesSearched, 0):]) {
		if in.ID == e.InstanceID() {
			continue
		}
		s, err := inspect(ctx, repo, in, false)
		if err != nil {
			return nil, err
		}
		switch last := s.last(&s.root); {
		case last.Status == Completed && swept.IsZero():
			swept = s.root.records[0].Started
		case last.Status == Abandoned && !last.Ended.Before(swept):
			own := &node{name: e.node.name, path: e.node.path}
			if err := s.load(ctx, own, false); err != nil {
				return nil, err
			}
			if step := s.last(own); step.Start > 0 && step.Status != Completed {
				saved = append(saved, step.Context)
			}
		}
	}
	return saved, nil
}
