package batch

import (
	"context"
	"fmt"
	"slices"
	"strings"
)

// History returns the executions of a job, or of every job for "": by instance, oldest first.
// One whose process has died is [Failed].
func History(ctx context.Context, repo Repository, job string) ([]Execution, error) {
	instances, err := repo.Instances(ctx, job)
	if err != nil {
		return nil, err
	}
	var history []Execution
	for _, in := range instances {
		executions, err := executionsOf(ctx, repo, in)
		if err != nil {
			return nil, err
		}
		history = append(history, executions...)
	}
	return history, nil
}

// Latest is [History] with only the last execution of each instance.
func Latest(ctx context.Context, repo Repository, job string) ([]Execution, error) {
	history, err := History(ctx, repo, job)
	slices.Reverse(history)
	history = slices.CompactFunc(history, func(a, b Execution) bool { return a.InstanceID == b.InstanceID })
	slices.Reverse(history)
	return history, err
}

// Executions is [History] for the one instance whose ID starts with id, in any case. It returns
// at least one execution, whose Name and Params [Stop] and [Abandon] take, or else [ErrNoInstance].
func Executions(ctx context.Context, repo Repository, id string) ([]Execution, error) {
	instances, err := repo.Instances(ctx, "")
	if err != nil {
		return nil, err
	}
	instances = slices.DeleteFunc(instances, func(in Instance) bool {
		return id == "" || !strings.HasPrefix(strings.ToLower(in.ID), strings.ToLower(id))
	})
	if len(instances) > 1 {
		return nil, fmt.Errorf("%d instances have an ID that starts with %q; give more of it", len(instances), id)
	}
	if len(instances) == 1 {
		if executions, err := executionsOf(ctx, repo, instances[0]); err != nil || executions != nil {
			return executions, err
		}
	}
	return nil, fmt.Errorf("%w: %q", ErrNoInstance, id)
}

func executionsOf(ctx context.Context, repo Repository, in Instance) (executions []Execution, _ error) {
	s, err := inspect(ctx, repo, in, true)
	if err != nil {
		return nil, err
	}
	for i, r := range s.root.records {
		s.execution = r.Start
		if s.params, err = decodeParams(r.Params); err != nil {
			return nil, err
		}
		run := s.result()
		switch {
		case !in.Running || i < len(s.root.records)-1:
			run.markCrashed()
		case in.Stopping && run.Status == Started:
			run.Status = Stopping
		}
		executions = append(executions, run)
	}
	return executions, nil
}
