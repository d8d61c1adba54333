package batch_test

import (
	"context"
	"errors"
	"testing"

	"github.com/rowmill/rowmill/batch"
)

func TestChildPartitionsResume(t *testing.T) {
	boom, fail := errors.New("boom"), true
	three := batch.PartitionerFunc(func(context.Context, int) ([]batch.Partition, error) { return make([]batch.Partition, 3), nil })
	parts := batch.PartitionStep("parts", three, func(p batch.Partition) batch.Step {
		return batch.NewStep("w", func(ctx context.Context, e *batch.StepExecution) error {
			if p.Index == 1 && fail {
				return boom
			}
			e.Context.SetInt("index", int64(p.Index))
			return e.Commit(ctx, batch.Counts{Read: 1})
		})
	})
	var got batch.Report
	job := batch.NewJob("j", batch.NewStep("outer", func(ctx context.Context, e *batch.StepExecution) (err error) {
		got, err = e.RunChild(ctx, parts)
		return err
	}))
	repo := batch.InMemory()
	if _, err := job.Run(t.Context(), repo, nil); !errors.Is(err, boom) {
		t.Fatal(err)
	}
	fail = false
	run, err := job.Run(t.Context(), repo, nil)
	if err != nil || run.Counts.Read != 1 || run.Total.Read != 3 || len(got.Steps) != 3 {
		t.Fatalf("%+v, %v", run, err)
	}
	for i, p := range got.Steps {
		if p.Context.Int("index") != int64(i) {
			t.Errorf("partition %d: %+v", i, p)
		}
	}
}

func BenchmarkOneStepJob(b *testing.B) {
	step := batch.NewStep("s", func(ctx context.Context, e *batch.StepExecution) error { return e.Commit(ctx, batch.Counts{Read: 1}) })
	b.ReportAllocs()
	for b.Loop() {
		if _, err := batch.NewJob("j", step).Run(b.Context(), batch.InMemory(), nil); err != nil {
			b.Fatal(err)
		}
	}
}
