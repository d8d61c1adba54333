package main

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/storage"
)

// runAsJob runs a conversion with checkpoints. The same ends and flags are one job, and each time
// that it starts from the beginning is an instance.
func (c *conversion) runAsJob(ctx context.Context, s *session, in source, out target, work flow.Flow, options []flow.Option) error {
	switch {
	case in.name == "" || out.name == "" || slices.ContainsFunc(in.files, func(f storage.File) bool { return f.Stream }):
		return usagef("--resume cannot go back in a pipe, or in standard input or output")
	case c.every < 0:
		return usagef("--checkpoint-every cannot be negative")
	case c.every > 0:
		options = append(options, flow.ChunkSize(c.every))
	}
	repo, err := openRepository(ctx, s, c.repository, true)
	if err != nil {
		return err
	}
	job := "convert-" + digest(in.name, out.name, c.flags.String()) // a query may hold secrets
	giveUp := func(e batch.Execution) error {
		err := work.Abandon(ctx, append(options, flow.Job(repo, job, e.Params))...)
		if errors.Is(err, flow.ErrDifferentFlow) { // it spelled the paths otherwise
			return removeLeftovers(ctx, e, nil)
		}
		return err
	}
	params, err := c.instance(ctx, repo, job, in, out, giveUp)
	if err = errors.Join(err, ctx.Err()); err != nil || params == nil {
		return err
	}
	// A signal stops the job at a checkpoint, where cancelling would fail it.
	err = c.execute(context.WithoutCancel(ctx), out, work, append(options, flow.Job(repo, job, params), flow.StopOnSignal()))
	if errors.Is(err, flow.ErrDifferentFlow) {
		return fmt.Errorf("an unfinished run spelled the paths otherwise; repeat its command, "+
			"or find it with 'rowmill jobs list %s' and abandon it", job)
	}
	return err
}

// instance returns the parameters of the instance to run, or nil if there is nothing to do.
func (c *conversion) instance(ctx context.Context, repo batch.Repository, job string, in source, out target, giveUp func(batch.Execution) error) (batch.Params, error) {
	next := batch.Params{"in": in.name, "out": out.name, "files": versionOf(in), "run": 1}
	history, err := batch.Latest(ctx, repo, job)
	if err != nil {
		return nil, err
	}
	if len(history) == 0 {
		return next, checkNew(ctx, out)
	}
	last := history[len(history)-1]
	next["run"] = last.Params.Int("run") + 1
	sameInput := last.Params["files"] == next["files"]

	switch {
	case last.Status == batch.Started || last.Status == batch.Stopping:
		return last.Params, nil // which its owner refuses, if it is alive
	case last.Status == batch.Abandoned:
	case last.Status == batch.Completed:
		if !sameInput || in.files == nil || !out.adds {
			break
		}
		if exists, err := out.exists(ctx); err != nil {
			return nil, err
		} else if exists {
			say("nothing to do: the same input was added on %s; to add it again, leave out --resume", last.Ended.Local().Format(time.DateTime))
			return nil, nil
		}
	case sameInput:
		c.note("going on after %s", count(last.Total.Read, "row"))
		return last.Params, nil
	case out.adds && !out.loader.Traits().Staged:
		return nil, fmt.Errorf("the input has changed since an unfinished run, which may have added rows to %s; "+
			"to add all rows regardless, first run 'rowmill jobs abandon %.*s'", out.name, shortID, last.InstanceID)
	default:
		if err := giveUp(last); err != nil {
			return nil, err
		}
		c.note("the input has changed since the unfinished run, so this one starts from the beginning")
	}
	return next, checkNew(ctx, out)
}

// versionOf changes when the input's files do.
func versionOf(in source) string {
	var states []string
	for _, file := range in.files {
		states = append(states, fmt.Sprint(file.Name, " ", file.Size, " ", file.Version))
	}
	return digest(states...)
}

func digest(parts ...string) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%q", parts))
	return fmt.Sprintf("%x", sum[:8])
}
