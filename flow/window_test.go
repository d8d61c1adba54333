package flow_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func ExampleFlow_Window() {
	orders := flow.Extract(extractor.CSVFrom(strings.NewReader("customer,day,total\nann,2,30\nbob,1,5\nann,1,10\n")))
	var out strings.Builder
	_, err := orders.Window(flow.Over("customer").OrderBy(expr.Col("day").Asc()),
		expr.RowNumber().As("n"),
		expr.Col("total").Sum().As("running"),
		expr.Col("total").Lag(1).Default(0).As("previous"),
	).Load(loader.CSVTo(&out)).Run(context.Background())
	fmt.Print(out.String(), err)
	// Output:
	// customer,day,total,n,running,previous
	// ann,2,30,2,40,10
	// bob,1,5,1,5,0
	// ann,1,10,1,10,0
	// <nil>
}

type windowInput struct{ Part, At, Value int64 }

type windowOutput struct {
	windowInput
	Rank, Dense, Count    int64
	Sum, Min, Lag, Latest *int64
	Max                   *string
}

// windowModel computes each frame from scratch.
func windowModel(in []windowInput, frame []int, lag int) []windowOutput {
	out, partitions := make([]windowOutput, len(in)), map[int64][]int{}
	for i, row := range in {
		partitions[row.Part] = append(partitions[row.Part], i)
	}
	for _, order := range partitions {
		slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(in[i].At, in[j].At) })
		var values []int64
		for _, i := range order {
			values = append(values, in[i].Value)
		}
		var rank, dense int64
		for k, i := range order {
			if k == 0 || in[order[k-1]].At != in[i].At {
				rank, dense = int64(k)+1, dense+1
			}
			from, to := 0, k
			for frame == nil && to < len(order) && in[order[to]].At == in[i].At {
				to++
			}
			if frame != nil {
				from, to = max(k-min(frame[0], len(in)), 0), min(k+min(frame[1], len(in))+1, len(order))
			}
			o := windowOutput{windowInput: in[i], Rank: rank, Dense: dense}
			if from < to {
				sum, least, most := int64(0), values[from], values[from]
				for _, v := range values[from:to] {
					sum, least, most = sum+v, min(least, v), max(most, v)
				}
				o.Count, o.Sum, o.Min, o.Max, o.Latest = int64(to-from), &sum, &least, new(fmt.Sprint(most)), &values[to-1]
			}
			if 0 <= k-lag && k-lag < len(order) {
				o.Lag = &values[k-lag]
			}
			out[i] = o
		}
	}
	return out
}

// The comparison with PostgreSQL covers each function on a few rows. Here frames, peers and partitions span many pages.
func TestWindowsOverManyPages(t *testing.T) {
	reaches := []int{0, 1, 7, 900, 2500, -1, -700, flow.Unbounded}
	for seed := range uint64(20) {
		r := rand.New(rand.NewPCG(seed, 0))
		in, parts, times := make([]windowInput, 1+r.IntN(6000)), int64(1)<<(3*r.IntN(3)), int64(2)<<(4*r.IntN(4))
		for i := range in {
			in[i] = windowInput{r.Int64N(parts), r.Int64N(times), 100_000 + r.Int64N(900_000)}
		}
		over, lag := flow.Over("Part").OrderBy(expr.Col("At").Asc()), reaches[r.IntN(len(reaches)-1)]
		frame := []int{reaches[r.IntN(len(reaches))], reaches[r.IntN(len(reaches))]}
		if seed%5 == 0 || frame[0] < -frame[1] {
			frame = nil
		} else {
			over = over.Rows(frame[0], frame[1])
		}
		value, folder := expr.Col("Value"), t.TempDir()
		f := flow.Extract(extractor.Structs(in)).Window(over,
			expr.Rank().As("Rank"), expr.DenseRank().As("Dense"), expr.Count().As("Count"), value.Sum().As("Sum"), value.Min().As("Min"),
			expr.Concat(value).Max().As("Max"), value.Lag(lag).As("Lag"), value.LastValue().As("Latest"))
		fetched, err := f.Fetch(t.Context(), flow.ChunkSize(50+r.IntN(3000)), flow.Workers(1+r.IntN(4)), flow.Partitions(1+r.IntN(3)),
			flow.MemoryLimit(1<<(18+r.IntN(8))), flow.SpillTo(storage.Local(), folder))
		got, decodeErr := rows.ToStructs[windowOutput](fetched)
		if want := windowModel(in, frame, lag); err != nil || decodeErr != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("seed %d, frame %v: the rows differ from the model's; errors %v, %v", seed, frame, err, decodeErr)
		}
		wantFiles(t, folder)
	}
}

func TestSlidingSumForgetsWhatHasLeftItsFrame(t *testing.T) {
	type row struct{ X float64 }
	in := flow.Extract(extractor.Structs([]row{{1e20}, {1}, {2}, {math.Inf(1)}, {0.25}, {0.5}}))
	got, err := in.Window(flow.Over().Rows(1, 0), expr.Col("X").Sum().As("X")).Fetch(t.Context())
	sums, _ := rows.ToStructs[row](got)
	if want := []row{{1e20}, {1e20}, {3}, {math.Inf(1)}, {math.Inf(1)}, {0.75}}; err != nil || !slices.Equal(sums, want) {
		t.Fatalf("got %v, %v", sums, err)
	}
}

func TestWindowOverDocuments(t *testing.T) {
	in := flow.Extract(extractor.JSON(write(t, "in.ndjson", `{"k":1,"v":1}`+"\n"+`{"v":7}`+"\n"+`{"k":1.0,"v":2.5,"late":true}`+"\n"+`{"k":1}`)))
	v := expr.Col("v")
	flowtest.Equal(t, in.Window(flow.Over("k").Rows(1, 0), v.Sum().As("sum"), v.Max().As("max"), v.Lag(1).Default("none").As("lag")), `
		k   | v   | late | sum | max | lag
		1   | 1   |      | 1   | 1   | none
		    | 7   |      | 7   | 7   | none
		1.0 | 2.5 | true | 3.5 | 2.5 | 1
		1   |     |      | 2.5 | 2.5 | 2.5`)
}

func TestWindowMistakes(t *testing.T) {
	id := expr.Col("id")
	for want, f := range map[string]flow.Flow{
		"there is no function":             ids(3).Window(flow.Over()),
		"must be an expr.Analytic":         ids(3).Window(flow.Over(), nil),
		`"di"`:                             ids(3).Window(flow.Over("di"), expr.Rank()),
		"the frame ends before it starts":  ids(3).Window(flow.Over().Rows(1, -2), id.Sum()),
		`two results are named "n"`:        ids(3).Window(flow.Over(), expr.Rank().As("n"), id.Sum().As("n")),
		"tiles must be positive":           ids(3).Window(flow.Over(), expr.NTile(0)),
		"takes no default":                 ids(3).Window(flow.Over(), expr.Rank().Default(1)),
		"cannot be computed over a window": ids(3).Window(flow.Over(), id.Median()),
		"the result is out of range":       ids(3).Window(flow.Over(), expr.Lit(math.MaxInt64).Sum()),
	} {
		_, err := f.Fetch(t.Context())
		wantError(t, err, want)
	}
}

func TestWindowLeavesOutSkippedRows(t *testing.T) {
	in := flow.Extract(extractor.CSV(write(t, "in.csv", "id\n2\n0\n3\n")))
	out, rejects := new(loader.Memory), new(loader.Memory)
	f := in.Window(flow.Over(), expr.RowNumber().As("n"), expr.Lit(6).IntDiv(expr.Col("id")).Sum().As("sum")).Drop("id")
	if report, err := f.Load(out).Run(t.Context(), flow.Skip(1, rejects)); err != nil || report.Counts.Skipped != 1 || report.Counts.Filtered != 0 {
		t.Fatalf("%+v, %v", report.Counts, err)
	}
	flowtest.Equal(t, flow.Extract(extractor.Chunks(out.Rows())), `
		n | sum
		1 | 5
		2 | 5`)
}

func TestWindowSurvivesTheFailureOfEachCall(t *testing.T) {
	source := flow.Extract(extractor.CSV(write(t, "in.csv", "id\n3\n1\n6\n2\n5\n4\n"))).
		Window(flow.Over().OrderBy(expr.Col("id").Asc()).Rows(1, 1), expr.Col("id").Sum().As("sum"))
	for n, failed := int64(1), true; failed; n++ {
		var calls atomic.Int64
		hook := fault.Hook(func(string) error {
			if calls.Add(1) == n {
				return errBoom
			}
			return nil
		})
		out, folder := filepath.Join(t.TempDir(), "out.csv"), t.TempDir()
		f, options := source.Load(loader.CSV(out)), []flow.Option{
			flow.Job(hook.Repository(batch.InMemory()), "job", nil), flow.SpillTo(hook.Store(storage.Local()), folder), flow.ChunkSize(2), flow.Partitions(2),
		}
		report, err := f.Run(t.Context(), options...)
		if failed = calls.Load() >= n; errors.Is(err, errBoom) {
			report, err = f.Run(t.Context(), options...)
		}
		if err != nil && !errors.Is(err, batch.ErrAlreadyComplete) || report.Counts.Read != 6 || report.Counts.Written != 6 {
			t.Fatalf("call %d: %+v, %v", n, report.Counts, err)
		}
		if got := read(t, out); got != "id,sum\n3,9\n1,3\n6,11\n2,6\n5,15\n4,12\n" {
			t.Fatalf("call %d: got %q", n, got)
		}
	}
}
