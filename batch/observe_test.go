package batch_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log"
	"math"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rowmill/rowmill/batch"
)

// halfway commits half of its work and fails, and completes when it is restarted.
func halfway(name string) batch.Step {
	return batch.NewStep(name, func(ctx context.Context, e *batch.StepExecution) error {
		time.Sleep(time.Second)
		e.SetProgress(0.5, batch.Counts{Read: 1500})
		if err := errors.Join(e.NoteLeftovers(ctx, batch.Leftover{Text: "/staged"}), e.Commit(ctx, batch.Counts{Read: 1500})); err != nil || e.Attempt() > 1 {
			return err
		}
		return errors.New("broken")
	})
}

func TestObserversHearOfSavedOutcomes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		type parentKey struct{}
		var heard []string
		observer := func(ctx context.Context, a *batch.Activity) batch.Observation {
			name := fmt.Sprint(a.Kind, " ", a.Job, a.Path)
			heard = append(heard, fmt.Sprint(name, " in ", ctx.Value(parentKey{})))
			return batch.Observation{
				Context: context.WithValue(ctx, parentKey{}, a.Kind),
				Commit:  func(delta batch.Counts) { heard = append(heard, fmt.Sprint("read ", delta.Read)) },
				End: func(r batch.Report, err error) {
					heard = append(heard, fmt.Sprint(name, " ", r.Status, " ", err != nil))
				},
			}
		}
		inner := batch.NewJob("inner", batch.PartitionStep("p", batch.SimplePartitioner(1, 1), func(p batch.Partition) batch.Step { return halfway(p.Name) }))
		_, err := batch.NewJob("outer", batch.JobStep(inner, nil)).Observe(observer).Run(t.Context(), batch.InMemory(), nil)
		want := []string{
			"job outer[] in <nil>", "step outer[inner] in job", "job inner[] in step", "step inner[p] in job",
			"partition inner[p partition0] in step", "read 1500", "partition inner[p partition0] FAILED true",
			"step inner[p] FAILED true", "job inner[] FAILED true", "step outer[inner] FAILED true", "job outer[] FAILED true",
		}
		if err == nil || !slices.Equal(heard, want) {
			t.Errorf("%v:\n%s", err, strings.Join(heard, "\n"))
		}
	})
}

// A farHandler runs partitions as another process would, and calls after when each has ended.
type farHandler struct {
	repo  batch.Repository
	job   *batch.Job
	after func()
}

func (h farHandler) Handle(_ context.Context, tasks []*batch.Task) error {
	for _, task := range tasks {
		_ = batch.RunPartition(context.Background(), h.repo, *h.job, task.Address) // the repository has the outcome
		h.after()
	}
	return nil
}

func TestProgressOfPartitionsElsewhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var job batch.Job
		var step *batch.Activity
		var seen []string
		repo := batch.InMemory()
		job = batch.NewJob("job", batch.PartitionStep("p", batch.SimplePartitioner(1, 2), func(p batch.Partition) batch.Step { return halfway(p.Name) }).
			GridSize(2).Handler(farHandler{repo, &job, func() {
			p, err := step.Progress(t.Context())
			seen = append(seen, fmt.Sprint(p.Done, p.Counts.Read, p.Partitions[1].Status == batch.Planned, err))
		}}))
		ctx := batch.WithObservers(t.Context(), func(_ context.Context, a *batch.Activity) batch.Observation {
			step = a
			return batch.Observation{}
		})
		_, first := job.Run(ctx, repo, nil)
		_, second := job.Run(ctx, repo, nil)
		want := []string{"0.25 1500 true <nil>", "0.5 3000 false <nil>", "0.75 4500 false <nil>", "1 6000 false <nil>"}
		if first == nil || second != nil || !slices.Equal(seen, want) {
			t.Errorf("%v, %v: got %q", first, second, seen)
		}
	})
}

func TestExecutionPrintsAndMarshals(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		params := batch.Params{"day": "monday", "ratio": batch.NonIdentifying(math.Inf(1))}
		run, _ := batch.NewJob("job", halfway("a\tb")).Run(t.Context(), batch.InMemory(), params)
		run.InstanceID = "ID"
		want := `instance ID, execution 1, day=monday ratio=+Inf
step    status   read  time
job     FAILED  1,500    1s
  a\tb  FAILED  1,500    1s
error: step "a\tb": broken
staged: /staged`
		if got := fmt.Sprint(run); got != want {
			t.Errorf("got\n%s", got)
		}
		run.Steps, run.Started, run.Ended = nil, run.Started.UTC(), run.Ended.UTC()
		want = `{"name":"job","status":"FAILED","exitCode":"FAILED","failure":"step \"a\\tb\": broken","ran":true,` +
			`"counts":{"read":1500,"commits":1},"total":{"read":1500,"commits":1},"started":"2000-01-01T00:00:00Z","ended":"2000-01-01T00:00:01Z",` +
			`"leftovers":[{"text":"/staged"}],"instance":"ID","execution":1,"params":{"day":"monday","ratio":"+Inf"}}`
		if got, err := json.Marshal(run); err != nil || string(got) != want {
			t.Errorf("%v: got %s", err, got)
		}
	})
}

func TestFindingInstances(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		ctx, repo, job := t.Context(), batch.InMemory(), batch.NewJob("job", halfway("a"))
		for _, day := range []int{1, 2, 1} {
			_, _ = job.Run(ctx, repo, batch.Params{"day": day})
		}
		latest, err := batch.Latest(ctx, repo, "")
		if err != nil || len(latest) != 2 || latest[0].Number != 2 || latest[0].Leftovers != nil || latest[1].Status != batch.Failed {
			t.Fatal(latest, err)
		}
		found, err := batch.Executions(ctx, repo, strings.ToLower(latest[0].InstanceID[:12]))
		if err != nil || len(found) != 2 || found[0].Status != batch.Failed {
			t.Error(found, err)
		}
		for _, id := range []string{"", "no such"} {
			if _, err := batch.Executions(ctx, repo, id); !errors.Is(err, batch.ErrNoInstance) {
				t.Errorf("%q: got %v", id, err)
			}
		}
	})
}

func ExampleLatest() {
	ctx, repo := context.Background(), batch.InMemory()
	broken := batch.NewStep("load", func(context.Context, *batch.StepExecution) error { return errors.New("no input") })
	_, _ = batch.NewJob("nightly", broken).Run(ctx, repo, batch.Params{"day": "2027-01-02"})

	instances, err := batch.Latest(ctx, repo, "")
	if err != nil {
		log.Fatal(err)
	}
	for _, run := range instances {
		fmt.Println(run.Name, run.Params.Text(), run.Status, batch.Abandon(ctx, repo, run.Name, run.Params))
	}
	// Output: nightly day=2027-01-02 FAILED <nil>
}
