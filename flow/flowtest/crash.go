package flowtest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/internal/seam"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A Trial is a flow for [Crash], with targets that nothing has written to yet.
type Trial struct {
	Flow flow.Flow
	// Options come after flow.ChunkSize(1) and flow.Workers(1), and so can replace them.
	Options []flow.Option
	// Results read the targets back. They are fetched once the flow has completed.
	Results []flow.Flow
}

// Crash runs a flow as a job, undisturbed. Then it kills it once at each point of that run: after every
// commit to a target, and before and after every checkpoint's save, every seal and every publish.
// It fails the test unless each restart completes with the same results and the same counts.
// newTrial is called for each point, so keep the sources to a few rows.
//
// From the kill on, nothing of the run reaches a target, the spill folder or the repository, which is
// in memory. Its writers and targets are closed only when the restart has been judged, or when it has
// taken half a second, since it may be waiting for a lock that the end of a process would free.
func Crash(t testing.TB, newTrial func() Trial, options ...Option) {
	t.Helper()
	spill := t.TempDir()
	newJob := func() job { return job{t, newTrial(), batch.InMemory(), spill} }
	var undisturbed victim
	want, err := newJob().complete(&undisturbed)
	if err != nil {
		t.Fatalf("the flow failed without a crash: %v", err)
	} else if len(want.results) == 0 {
		t.Fatal("the trial has no Results to compare")
	}
	// The last point follows the save that completes the job.
	for n := 1; n < len(undisturbed.points); n++ {
		v := &victim{diesAt: n}
		got, err := newJob().killAndRestart(v)
		if err == nil {
			err = want.compare(got, options)
		}
		if err != nil {
			t.Fatalf("killed %s: %v", describeLast(undisturbed.points[:n]), err)
		}
	}
}

func describeLast(points []string) string {
	point := points[len(points)-1]
	count := len(slices.DeleteFunc(slices.Clone(points), func(other string) bool { return other != point }))
	if !strings.HasPrefix(point, "after ") {
		point = "before " + point
	}
	return fmt.Sprintf("%s (number %d)", point, count)
}

// A job is a trial with what outlives a kill.
type job struct {
	t testing.TB
	Trial
	repo  batch.Repository
	spill string
}

const patience = time.Second / 2

func (j job) killAndRestart(v *victim) (outcome, error) {
	defer v.bury()
	switch report, err := j.run(v); {
	case err == nil: // with several workers, runs differ in their number of points
		return j.outcome(report)
	case !v.dead():
		return outcome{}, fmt.Errorf("the flow failed before that: %w", err)
	}
	defer time.AfterFunc(patience, v.bury).Stop()
	return j.complete(new(victim))
}

func (j job) run(v *victim) (flow.Report, error) {
	repo := fault.Hook(v.atSaves).Repository(j.repo)
	options := slices.Concat([]flow.Option{flow.ChunkSize(1), flow.Workers(1)}, j.Options,
		[]flow.Option{flow.SpillTo(fault.Hook(v.check).Store(storage.Local()), j.spill)})
	f, options, err := rewire(j.Flow, options, seam.Ends{
		Source: func(source extractor.Extractor) extractor.Extractor { return source },
		Target: func(target loader.Loader) loader.Loader { return mortalLoader{target, v} },
		Job:    repo, Cursors: repo,
	})
	if err != nil {
		return flow.Report{}, err
	}
	return f.Run(j.t.Context(), options...)
}

func (j job) complete(survivor *victim) (outcome, error) {
	report, err := j.run(survivor)
	if err != nil && !errors.Is(err, batch.ErrAlreadyComplete) {
		return outcome{}, err
	}
	return j.outcome(report)
}

type outcome struct {
	results []rows.Rows
	counts  batch.Counts
}

func (j job) outcome(report flow.Report) (outcome, error) {
	o := outcome{counts: report.Counts}
	o.counts.Commits, o.counts.Rollbacks = 0, 0
	for i, result := range j.Results {
		got, err := result.Fetch(j.t.Context())
		if err != nil {
			return o, fmt.Errorf("reading result %d: %w", i, err)
		}
		o.results = append(o.results, got)
	}
	return o, nil
}

func (o outcome) compare(got outcome, options []Option) error {
	for i, want := range o.results {
		if diff := Diff(want, got.results[i], options...); diff != "" {
			return fmt.Errorf("result %d differs (-undisturbed +restarted):\n%s", i, diff)
		}
	}
	if got.counts != o.counts {
		return fmt.Errorf("the counts differ:\nundisturbed %+v\n  restarted %+v", o.counts, got.counts)
	}
	return nil
}
