package batch

import (
	"context"
	"log/slog"
	"strings"
	"time"
)

// Log returns an observer that logs each start and end: of jobs and steps at the level Info, and of
// partitions and commits at Debug. A failed job is an Error. A failed step or partition is a Warn,
// since its job may get over it. Parameters and execution contexts are never logged.
func Log(logger *slog.Logger) Observer {
	return func(ctx context.Context, a *Activity) Observation {
		log := logger.With("job", a.Job, "instance", a.Instance, "attempt", a.Attempt)
		if a.Kind != JobKind {
			log = log.With("step", strings.Join(a.Path, "/"))
		}
		if a.About != "" {
			log = log.With("about", a.About)
		}
		level, failure := slog.LevelInfo, slog.LevelWarn
		switch a.Kind {
		case JobKind:
			failure = slog.LevelError
		case PartitionKind:
			level = slog.LevelDebug
		}
		log.Log(ctx, level, string(a.Kind)+" started")
		start := time.Now()
		return Observation{
			Commit: func(delta Counts) { log.DebugContext(ctx, "committed", logged(delta)) },
			End: func(r Report, err error) {
				attrs := []any{"elapsed", time.Since(start), logged(r.Total)}
				if statusOf(err) == Failed {
					level, attrs = failure, append(attrs, "error", err.Error())
				}
				log.Log(ctx, level, string(a.Kind)+" "+strings.ToLower(string(r.Status)), attrs...)
			},
		}
	}
}

// logged gives the main counts without a group around them.
func logged(c Counts) slog.Attr {
	return slog.Group("", "read", c.Read, "written", c.Written, "filtered", c.Filtered, "skipped", c.Skipped)
}
