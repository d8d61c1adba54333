package batch

import (
	"context"
	"os"
	"os/signal"
	"sync"
	"syscall"
)

// catchSignals sends SIGINT and SIGTERM to c, unless the program ignores them.
func catchSignals(c chan<- os.Signal) {
	for _, sig := range []os.Signal{os.Interrupt, syscall.SIGTERM} {
		if !signal.Ignored(sig) {
			signal.Notify(c, sig)
		}
	}
}

// watchForStop stops the session on a signal, if asked to, or when outer closes, until the
// returned function is called.
func (s *session) watchForStop(ctx context.Context, onSignal bool, outer <-chan struct{}) (end func()) {
	signals := make(chan os.Signal, 1)
	if onSignal {
		catchSignals(signals)
	}
	return background(ctx, func(ctx context.Context) {
		select {
		case <-signals:
		case <-outer:
		case <-ctx.Done():
		}
		signal.Stop(signals)
		if ctx.Err() == nil {
			s.requestStop(ctx)
		}
	})
}

func (s *session) requestStop(ctx context.Context) {
	s.notify(ErrStopped)
	// If this fails, partitions in other processes run to their end, which is safe.
	_ = s.repo.RequestStop(ctx, s.lease.Instance)
}

// background runs fn in a goroutine. The returned function ends fn's context and waits for it.
func background(ctx context.Context, fn func(context.Context)) (end func()) {
	ctx, cancel := context.WithCancel(ctx)
	var running sync.WaitGroup
	running.Go(func() { fn(ctx) })
	return func() {
		cancel()
		running.Wait()
	}
}
