package flow_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// branching loads a.ndjson, b.ndjson and c.ndjson in branches, one inside another.
func branching(f flow.Flow, dir string) flow.Flow {
	id := expr.Col("id")
	to := func(name string) loader.Loader { return loader.NDJSON(filepath.Join(dir, name+".ndjson")) }
	return f.Branch(id.Le(3), func(low flow.Flow) flow.Flow {
		return low.With("l", expr.List(id, expr.Lit(6).IntDiv(id.Sub(2)))).Explode("l").Select("l").Load(to("a"))
	}).Branch(id.IsOdd(), func(odd flow.Flow) flow.Flow {
		return odd.Rename("id", "odd").Load(to("b")).Branch(expr.Col("odd").Gt(3), func(high flow.Flow) flow.Flow { return high.Load(to("c")) })
	})
}

func wantBranches(t *testing.T, dir string) {
	t.Helper()
	for name, want := range map[string]string{"a": `{"l":1} {"l":-6} {"l":3} {"l":6}`, "b": `{"odd":1} {"odd":3} {"odd":5}`, "c": `{"odd":5}`} {
		if got := read(t, filepath.Join(dir, name+".ndjson")); got != jsonLines(want) {
			t.Errorf("branch %s has %q, want %s", name, got, want)
		}
	}
}

func TestBranchesShareOnePass(t *testing.T) {
	for _, options := range operationSettings {
		dir := t.TempDir()
		var skipped, all loader.Memory
		report, err := branching(ids(6), dir).Limit(5).Load(&all).Run(t.Context(), append(slices.Clip(options), flow.Skip(1, &skipped))...)
		if c := report.Counts; err != nil || c.Read != 6 || c.Written != 13 || c.Skipped != 1 || c.Produced != 2 || c.Filtered != 1 {
			t.Fatalf("%+v, %v", c, err)
		}
		if fork := report.Stages[1]; fork.Call != "Branch(id <= 3)" || fork.In != 6 || fork.Out != 3 {
			t.Errorf("the branch reports %+v", fork)
		}
		if wantBranches(t, dir); all.Rows().Len() != 5 || !slices.Equal(all.Rows().Schema().Names(), []string{"id"}) {
			t.Errorf("after the branches come\n%v", all.Rows())
		}
	}
}

func TestBranchThatSplitsChunksPassesEachRowOnce(t *testing.T) {
	row := fmt.Sprintf(`{"id":%%d,"text":%q,"l":[0%s]}`, strings.Repeat("x", 5000), strings.Repeat(",0", 999))
	f := documents(fmt.Sprintf(row, 1), fmt.Sprintf(row, 2))
	exploded := 0
	got := fetchIDs(t, f.Branch(expr.Lit(true), func(b flow.Flow) flow.Flow {
		return b.Explode("l").Load(loader.Func(func(_ context.Context, c rows.Rows) error {
			exploded += c.Len()
			return nil
		}))
	}))
	if !slices.Equal(got, []int64{1, 2}) || exploded != 2000 {
		t.Errorf("got %v, and %d rows in the branch", got, exploded)
	}
}

func TestFailureInABranchEndsTheFlowAtItsRow(t *testing.T) {
	dir := t.TempDir()
	var got []int64
	var last error
	for row, err := range branching(ids(6), dir).All(t.Context()) {
		if last = err; err == nil {
			got = append(got, idOf(row))
		}
	}
	if wantError(t, last, "rows[1]", "zero"); !slices.Equal(got, []int64{1}) {
		t.Errorf("got %v before the failure", got)
	}
	wantFiles(t, dir)
}

func TestBranchIsChecked(t *testing.T) {
	var m loader.Memory
	for want, build := range map[string]func(flow.Flow) flow.Flow{
		"must end in a Load":     func(b flow.Flow) flow.Flow { return b.Select("id") },
		"cannot hold Limit(1)":   func(b flow.Flow) flow.Flow { return b.Limit(1).Load(&m) },
		"that holds rows":        func(b flow.Flow) flow.Flow { return b.Rebatch(1).Load(&m) },
		"the flow that it is gi": func(flow.Flow) flow.Flow { return ids(1).Load(&m) },
	} {
		_, err := ids(3).Branch(expr.Lit(true), build).Run(t.Context())
		wantError(t, err, want, "branch_test.go:")
	}
}

// runWithRestarts runs a job again until it completes. In each run, trip fails from its third chunk on.
func runWithRestarts(t *testing.T, build func(trip loader.Loader) flow.Flow, options ...flow.Option) batch.Counts {
	t.Helper()
	job := flow.Job(batch.InMemory(), "job", nil)
	for restarts := range 100 {
		chunks := make(chan struct{}, 2)
		trip := loader.Func(func(context.Context, rows.Rows) error {
			select {
			case chunks <- struct{}{}:
				return nil
			default:
				return errBoom
			}
		})
		report, err := build(trip).Run(t.Context(), append([]flow.Option{job, flow.ChunkSize(1)}, options...)...)
		if err == nil && restarts > 0 {
			return report.Counts
		} else if !errors.Is(err, errBoom) {
			t.Fatalf("after %d restarts: %v", restarts, err)
		}
	}
	t.Fatal("the job makes no progress")
	return batch.Counts{}
}

func TestBranchesRestart(t *testing.T) {
	for _, partitions := range []int{1, 2} {
		dir := t.TempDir()
		c := runWithRestarts(t, func(trip loader.Loader) flow.Flow { return branching(ids(6), dir).Load(trip) },
			flow.Partitions(partitions), flow.Skip(1, loader.NDJSON(filepath.Join(dir, "rejects"))))
		if wantBranches(t, dir); c.Read != 6 || c.Written != 14 || c.Skipped != 1 {
			t.Errorf("counts %+v", c)
		}
	}
}

func TestPositionsSurviveRestarts(t *testing.T) {
	id := expr.Col("id")
	for name, op := range map[string]func(flow.Flow) flow.Flow{
		"Offset": func(f flow.Flow) flow.Flow { return f.Offset(7) },
		"Sample": func(f flow.Flow) flow.Flow { return f.Sample(0.5, 3) },
		"Until":  func(f flow.Flow) flow.Flow { return f.Until(expr.Lit(1).Div(id.Sub(2)).Eq(0.125)) },
	} {
		dir := t.TempDir()
		out, skip := filepath.Join(dir, "out"), flow.Skip(1, loader.NDJSON(filepath.Join(dir, "rejects")))
		runWithRestarts(t, func(trip loader.Loader) flow.Flow { return op(ids(20).Load(trip)).Load(loader.NDJSON(out)) }, skip)
		if got, want := read(t, out), ndjson(t, op(ids(20)), skip); got != want || got == "" {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
