package flow

import (
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/flow/internal/plan"
	"github.com/rowmill/rowmill/flow/internal/run"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

// An Option changes how a flow runs. None changes its result, but for [Skip].
type Option func(*options) error

type options struct {
	run.Settings
	skipIf       func(error) bool
	repository   batch.Repository // or nil
	job          string
	params       batch.Params
	stopOnSignal bool
	observers    []batch.Observer
	wrap         func(run.Step) batch.Step // makes the job's step of the flow's own
}

func newOptions(list []Option) (options, error) {
	o := options{job: "flow", Settings: run.Settings{
		Workers: runtime.GOMAXPROCS(0), Partitions: 1, SpillStore: storage.Local(), SpillFolder: os.TempDir(),
	}}
	o.wrap = func(step run.Step) batch.Step { return step }
	for _, option := range list {
		if err := option(&o); err != nil {
			return o, err
		}
	}
	if o.skipIf != nil {
		if o.Rejects == nil {
			return o, errors.New("flow.SkipIf needs flow.Skip")
		}
		o.Skip = o.Skip.If(o.skipIf)
	}
	return o, nil
}

func positive[T int | int64](name string, n T, field func(*options) *T) Option {
	return func(o *options) error {
		if *field(o) = n; n < 1 {
			return fmt.Errorf("flow.%s(%d): it must be at least 1", name, n)
		}
		return nil
	}
}

// Workers sets how many cores a run uses. The default is GOMAXPROCS.
func Workers(n int) Option {
	return positive("Workers", n, func(o *options) *int { return &o.Workers })
}

// ChunkSize commits at most n of the source's records at a time, and in a [Job] saves a
// checkpoint at each commit. By default chunks are sized for speed, and a job saves about once a second.
func ChunkSize(n int) Option {
	return positive("ChunkSize", n, func(o *options) *int { return &o.ChunkSize })
}

// Partitions splits the source into up to n parts that run, fail and restart on their own.
// Users' functions are then called concurrently. A step with a Limit stays whole.
func Partitions(n int) Option {
	return positive("Partitions", n, func(o *options) *int { return &o.Partitions })
}

// MemoryLimit is the bytes within which a run's sorts, groups, joins and windows keep the process,
// by moving rows to disk. The default is half of what the machine or container has.
func MemoryLimit(bytes int64) Option {
	return positive("MemoryLimit", bytes, func(o *options) *int64 { return &o.Memory })
}

// SpillTo sets the folder for rows that do not fit in memory, by default the temporary folder.
// A job restarts from these files, and its workers exchange rows through them.
func SpillTo(store storage.Store, folder string) Option {
	return func(o *options) error {
		o.SpillStore, o.SpillFolder = store, folder
		return nil
	}
}

// Executor sets what runs the partitions. The default is a goroutine for each worker.
func Executor(executor batch.Executor) Option {
	return func(o *options) error {
		o.Executor = executor
		return nil
	}
}

// Handler hands the partitions to h, which may run them on other machines.
func Handler(h batch.Handler) Option {
	return func(o *options) error {
		o.Handler = h
		return nil
	}
}

// Job makes the run an instance of the named job, which completes once. After a failure or a
// crash, the same call goes on from the last checkpoint; after success it returns [batch.ErrAlreadyComplete].
// To run an unfinished instance with a corrected flow or file, see [StartOver].
//
// The repository comes from OpenRepository in adapter/sqlite or adapter/postgres. The parameters tell
// one instance from the next, as batch.Params{"day": "2027-01-02"} does for a nightly load.
func Job(repository batch.Repository, name string, params batch.Params) Option {
	return func(o *options) error {
		if repository == nil {
			return errors.New("flow.Job: the repository is nil")
		}
		o.repository, o.job, o.params, o.Restartable = repository, name, params, true
		return nil
	}
}

// StartOver makes a [Job] that failed, stopped or crashed begin at the first row, and not at its
// checkpoint, so that its calls, its sources and their options may have changed. The instance still
// completes once. The run is refused if the earlier one has begun to publish, or had a target that
// shows rows before that, such as an index or a callback. A flow with a [Cursor] needs no such option.
func StartOver() Option {
	return func(o *options) error {
		o.StartOver = true
		return nil
	}
}

// StopOnSignal makes SIGINT and SIGTERM end the run with [batch.ErrStopped], after a checkpoint if it is a [Job].
func StopOnSignal() Option {
	return func(o *options) error {
		o.stopOnSignal = true
		return nil
	}
}

// Skip lets up to limit rows fail to be read, processed or written without failing the run.
// Each goes to rejects once, with the columns source, line, key, stage, column, value, cause
// and raw, and raw_bytes where the record is not UTF-8. The key is the record's byte offset, id or number.
// Any loader will do for rejects. Like other targets, a file or a table gets them when the run succeeds.
func Skip(limit int64, rejects loader.Loader) Option {
	site := plan.Caller(0)
	return func(o *options) error {
		if rejects == nil {
			return errors.New("flow.Skip: skipped rows need a loader, such as loader.CSV(\"rejects.csv\")")
		}
		o.Skip, o.Rejects = batch.Skip(limit), &plan.Node{Site: site, Loader: rejects}
		return nil
	}
}

// SkipIf narrows [Skip] to the errors that skippable accepts.
func SkipIf(skippable func(error) bool) Option {
	return func(o *options) error {
		o.skipIf = skippable
		return nil
	}
}

// Retry repeats a user's function whose error the policy accepts, and a read or a write
// whose error is marked by [batch.Transient].
func Retry(policy batch.RetryPolicy) Option {
	return func(o *options) error {
		o.Retry = policy
		return nil
	}
}

// OnNote passes fn each of the sources' notes, as in [Report.Notes], also from the calls that
// give no report. A note comes again if its source is read again.
func OnNote(fn func(note string)) Option {
	return func(o *options) error {
		o.OnNote = fn
		return nil
	}
}

// Observe adds observers of the run, such as progress bars and telemetry. A flow that is a step
// of a job has the job's observers, and takes none of its own.
func Observe(observers ...batch.Observer) Option {
	return func(o *options) error {
		o.observers = append(o.observers, observers...)
		return nil
	}
}

// Log logs the run, its steps and its partitions, as [batch.Log] describes.
func Log(logger *slog.Logger) Option { return Observe(batch.Log(logger)) }
