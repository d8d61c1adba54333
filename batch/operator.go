package batch

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/rowmill/rowmill/internal/errs"
)

// FindInstance returns the job's instance that params identify, or [ErrNoInstance].
func FindInstance(ctx context.Context, repo Repository, job string, params Params) (Instance, error) {
	_, key, err := params.encode()
	if err != nil {
		return Instance{}, err
	}
	instances, err := repo.Instances(ctx, job)
	if err != nil {
		return Instance{}, err
	}
	if i := slices.IndexFunc(instances, func(in Instance) bool { return in.Job == job && in.Key == key }); i >= 0 {
		return instances[i], nil
	}
	return Instance{}, ErrNoInstance
}

// Stop asks the process that runs an instance to stop at its next commit, and does not wait.
// It also reaches workers that have outlived that process. Running the instance again goes on from there.
func Stop(ctx context.Context, repo Repository, job string, params Params) error {
	in, err := FindInstance(ctx, repo, job, params)
	if err == nil {
		err = repo.RequestStop(ctx, in.ID)
	}
	if errors.Is(err, ErrNotRunning) {
		err = reachedWorkers(ctx, repo, in)
	}
	if err != nil {
		return fmt.Errorf("stopping job %q: %w", job, err)
	}
	return nil
}

// reachedWorkers returns ErrNotRunning unless workers of a dead launcher are at work, and will hear of a stop.
func reachedWorkers(ctx context.Context, repo Repository, in Instance) error {
	if stop, err := repo.Save(ctx, Lease{Instance: in.ID}); !stop {
		if err == nil || errors.Is(err, ErrFenced) {
			err = ErrNotRunning
		}
		return err
	}
	records, err := repo.Load(ctx, Query{Instance: in.ID, Descendants: true})
	if err == nil && !slices.ContainsFunc(records, func(r Record) bool { return r.Remote && r.Ended.IsZero() }) {
		err = ErrNotRunning
	}
	return err
}

// Abandon ends for good an instance that failed, stopped or crashed.
func Abandon(ctx context.Context, repo Repository, job string, params Params) error {
	in, err := FindInstance(ctx, repo, job, params)
	if err == nil {
		err = owning(ctx, repo, in, func(s *session) error {
			if isFinal(s.last(&s.root).Status) {
				return ErrAlreadyComplete
			}
			return s.amend(ctx, &s.root, func(r *Record) {
				r.Status, r.Ended = Abandoned, time.Now()
				r.Start, r.Execution = max(r.Start, 1), max(r.Start, 1)
			})
		})
	}
	if err != nil {
		return fmt.Errorf("abandoning job %q: %w", job, err)
	}
	return nil
}

func isFinal(status Status) bool { return status == Completed || status == Abandoned }

// inspect loads an instance's records without owning it.
func inspect(ctx context.Context, repo Repository, in Instance, steps bool) (*session, error) {
	s := &session{repo: repo, lease: Lease{Instance: in.ID}, job: in.Job, root: node{name: in.Job}}
	return s, s.load(ctx, &s.root, steps)
}

// owning calls fn while it owns the instance, with the job's own records loaded.
func owning(ctx context.Context, repo Repository, in Instance, fn func(*session) error) (err error) {
	s, ctx := newSession(ctx, repo, in.Job)
	defer s.cancel(nil)
	if s.lease, err = repo.Acquire(ctx, in.Job, in.Key, s.notify); err != nil {
		return err
	}
	defer func() { err = errs.Also(err, s.release(ctx)) }()
	if err := s.load(ctx, &s.root, false); err != nil {
		return err
	}
	return fn(s)
}

// Prune deletes the instances of a job, or of every job for "", that completed or were abandoned
// before the given time, and returns how many. A deleted instance can be run again from the start.
func Prune(ctx context.Context, repo Repository, job string, before time.Time) (pruned int, err error) {
	instances, err := repo.Instances(ctx, job)
	if err != nil {
		return 0, err
	}
	expired := func(s *session) bool {
		last := s.last(&s.root)
		return isFinal(last.Status) && last.Ended.Before(before)
	}
	for _, in := range instances {
		seen, err := inspect(ctx, repo, in, false)
		if err == nil && !in.Running && expired(seen) {
			err = owning(ctx, repo, in, func(s *session) error {
				if s.lease.Instance != in.ID && len(s.root.records) > 0 {
					return nil // pruned by another process, and run anew
				}
				if err := repo.Delete(ctx, s.lease); err != nil {
					return err
				}
				pruned++
				return nil
			})
		}
		if err != nil && !errors.Is(err, ErrAlreadyRunning) {
			return pruned, fmt.Errorf("pruning job %q: %w", in.Job, err)
		}
	}
	return pruned, nil
}

// An Incrementer makes the parameters of a job's next instance from those of its last, which are
// empty if there is none.
type Incrementer func(last Params) Params

// Sequence returns an incrementer that counts the named parameter up from 1 and keeps the others.
func Sequence(name string) Incrementer {
	return func(last Params) Params {
		next := Params{name: int64(1)}
		maps.Copy(next, last)
		if last[name] != nil {
			next[name] = last.Int(name) + 1
		}
		return next
	}
}

// RunNext restarts the job's newest instance if that is unfinished, and else runs the next one.
func (j Job) RunNext(ctx context.Context, repo Repository, next Incrementer) (Execution, error) {
	var params Params
	last, err := j.newest(ctx, repo)
	if err == nil {
		params, err = decodeParams(last.Params)
	}
	if err == nil && (last.Start == 0 || isFinal(last.Status) || j.noRestart) {
		err = catch(func() error { params = next(params); return nil })
	}
	if err != nil {
		return Execution{}, fmt.Errorf("job %q: finding the next instance: %w", j.name, err)
	}
	return j.Run(ctx, repo, params)
}

// newest returns the last record of the newest instance that has started, if any.
func (j Job) newest(ctx context.Context, repo Repository) (Record, error) {
	instances, err := repo.Instances(ctx, j.name)
	if err != nil {
		return Record{}, err
	}
	for _, in := range slices.Backward(instances) {
		if s, err := inspect(ctx, repo, in, false); err != nil || len(s.root.records) > 0 {
			return s.last(&s.root), err
		}
	}
	return Record{}, nil
}
