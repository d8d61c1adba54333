package temporal

import (
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"go.temporal.io/api/serviceerror"
	"go.temporal.io/sdk/activity"
	sdk "go.temporal.io/sdk/temporal"

	"github.com/rowmill/rowmill/batch"
)

var (
	errCancelled = errors.New("the work was cancelled")
	errReplaced  = errors.New("the work was given to another worker")
	errShutdown  = errors.New("the worker was shut down")
)

// runPartition returns an error only to ask for another attempt. A failure that the repository
// holds is the launcher's to report, and any other is the problem.
func (w Worker) runPartition(ctx context.Context, at batch.Address) (problem string, _ error) {
	job, err := w.job(at.Job)
	if err != nil {
		return blameWorker(err), nil
	}
	// An empty save only asks whether the instance has an owner, and whether that is to stop.
	ask := func() (stop bool, err error) { return w.repo.Save(ctx, batch.Lease{Instance: at.Instance}) }
	stopping := func() bool {
		stop, _ := ask()
		return stop
	}
	cutShort, err := w.attend(ctx, stopping, func(ctx context.Context) error { return batch.RunPartition(ctx, w.repo, job, at) })
	if errors.Is(err, batch.ErrFenced) {
		if _, err := ask(); errors.Is(err, batch.ErrFenced) {
			return "its launcher has ended", nil
		}
	}
	switch {
	case err == nil, errors.Is(err, batch.ErrStopped):
		return "", nil
	case cutShort != nil:
		return "", cutShort
	case mayPass(err):
		return "", again(ctx, err)
	case is[*batch.StepError](err):
		return "", nil
	case errors.Is(err, batch.ErrNoInstance):
		err = fmt.Errorf("it does not share the launcher's repository; open the same PostgreSQL database and schema in both: %w", err)
	}
	return blameWorker(err), nil
}

func mayPass(err error) bool {
	return batch.IsInterrupted(err) || batch.IsTransient(err)
}

// again asks for another attempt. The error's text may quote a row, and so stays in this process.
func again(ctx context.Context, err error) error {
	activity.GetLogger(ctx).Warn("The attempt failed, and may be repeated.", "Error", err)
	return errors.New(blameWorker(errors.New("it met an error that may pass; its log has the cause")))
}

func blameWorker(err error) string {
	host, _ := os.Hostname()
	return fmt.Sprintf("worker %d@%s: %.1000s", os.Getpid(), host, err)
}

// attend runs work, and tells Temporal meanwhile that it is alive. It cancels the work, and
// returns the reason as cutShort, if the attempt is no longer wanted or the worker shuts down.
// Work that is stopping by itself is left to do so, although Temporal cancels it.
//
// The SDK's own heartbeats would not do: they cancel the work whenever the server is out of
// reach, and cannot tell before it begins that an attempt has timed out in a paused process.
func (w Worker) attend(ctx context.Context, stopping func() bool, work func(context.Context) error) (cutShort, err error) {
	info, shutdown := activity.GetInfo(ctx), activity.GetWorkerStopChannel(ctx)
	ctx, cancel := context.WithCancelCause(ctx)
	beat := func() error {
		call, done := context.WithTimeout(ctx, info.HeartbeatTimeout)
		defer done()
		err := w.client.RecordActivityHeartbeat(call, info.TaskToken)
		if is[*serviceerror.NotFound](err) {
			cancel(errReplaced)
		} else if sdk.IsCanceledError(err) && !stopping() {
			cancel(errCancelled)
		}
		return err
	}
	var heart sync.WaitGroup
	defer heart.Wait()
	defer cancel(nil)
	if err := beat(); err != nil {
		return err, err
	}
	heart.Go(func() {
		for {
			select {
			case <-time.After(info.HeartbeatTimeout / 4):
				_ = beat() // if the server is away, the repository still fences this attempt
			case <-shutdown:
				cancel(errShutdown)
				return
			case <-ctx.Done():
				return
			}
		}
	})
	err = work(ctx)
	return context.Cause(ctx), err
}
