package flowtest_test

import (
	"context"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// untouchable panics at any use.
type untouchable struct{ batch.Repository }

func TestASandboxTouchesNothingReal(t *testing.T) {
	dir := t.TempDir()
	in := flow.Extract(extractor.CSV(filepath.Join(dir, "in.csv")))
	out := loader.CSV(filepath.Join(dir, "out.csv"))
	box := flowtest.Isolate(t, in.Union(in).Load(out), flow.Job(untouchable{}, "job", nil), flow.Partitions(2)).Source("in.csv", "id\n1\n2")
	for range 2 {
		flowtest.Equal(t, box.Run().Loaded("out.csv"), "id\n1\n2\n1\n2")
	}

	box = flowtest.Isolate(t, in.Incremental(flow.NewCursor(untouchable{}, "sync", "id")).Load(out))
	flowtest.Equal(t, box.Source("in.csv", "id\n1\n2").Run().Loaded("out.csv"), "id\n1\n2")
	box = box.Source("in.csv", "id\n1\n2\n3")
	flowtest.Equal(t, box.Run().Loaded("out.csv"), "id\n3")
	box.Crash()

	files, err := os.ReadDir(dir)
	expect.Is(t, err, nil)
	expect.Equal(t, len(files), 0)
}

func TestASandboxRefusesDoubtfulNames(t *testing.T) {
	f, options := nightly()
	box := func(t *T) flowtest.Sandbox {
		return flowtest.Isolate(t, f, options...).Source("orders", "id | customer | total | quantity\n1 | 7 | 1 | 1")
	}
	run := func(t *T) flowtest.Result { return box(t).Source("customers", "customer | country\n7 | NO").Run() }
	fails(t, "would read the real JSON(/srv/in/customers.json)", func(t *T) { box(t).Run() })
	fails(t, `no source is called "clients"; the flow has: CSV(/srv/in/orders.csv); JSON(`, func(t *T) { box(t).Keep("clients").Run() })
	fails(t, `"/srv/in" fits more than one source`, func(t *T) { box(t).Keep("/srv/in").Run() })
	fails(t, "the flow failed", func(t *T) { box(t).Keep("customers").Run() })
	fails(t, `no target is called "profit"`, func(t *T) { run(t).Loaded("profit") })
	fails(t, `".csv" fits more than one target`, func(t *T) { run(t).Loaded(".csv") })
}

func TestASandboxTellsApartSourcesOfOneName(t *testing.T) {
	in := extractor.CSV("in.csv")
	f := flow.Extract(in).Union(flow.Extract(in.Skip(5))).Load(loader.CSV("out.csv"))
	flowtest.Equal(t, flowtest.Isolate(t, f).Source("#1", "id\n1").Source("#2", "id\n2").Run().Loaded("out"), "id\n1\n2")
	fails(t, "CSV(in.csv) #1; CSV(in.csv) #2", func(t *T) { flowtest.Isolate(t, f).Source("in.csv", "id").Run() })
}

func TestAFailedRunLoadsNothing(t *testing.T) {
	f := flow.Extract(extractor.CSV("in.csv")).With("x", expr.Lit(1).Div(expr.Col("n"))).Load(loader.CSV("out.csv"))
	result, err := flowtest.Isolate(t, f, flow.ChunkSize(1)).Source("in", "n\n1\n0").Try()
	expect.Says(t, err, "division by zero")
	flowtest.Equal(t, result.Loaded("out"), "n | x")
}

func TestFilesSurviveEveryCrash(t *testing.T) {
	in := flow.Extract(flowtest.Extractor(t, "n\n3\n0\n1\n2")).With("x", expr.Lit(6).Div(expr.Col("n")))
	for _, partitions := range []int{1, 2} {
		flowtest.Crash(t, func() flowtest.Trial {
			dir := t.TempDir()
			all, sorted, rejects := filepath.Join(dir, "all.csv"), filepath.Join(dir, "sorted.json"), filepath.Join(dir, "rejects.csv")
			return flowtest.Trial{
				Flow:    in.Load(loader.CSV(all)).SortBy(expr.Col("n").Asc()).Load(loader.JSON(sorted)),
				Options: []flow.Option{flow.Skip(1, loader.CSV(rejects)), flow.Partitions(partitions), flow.ChunkSize(2)},
				Results: []flow.Flow{flow.Extract(extractor.CSV(all)), flow.Extract(extractor.JSON(sorted)), flow.Extract(extractor.CSV(rejects))},
			}
		})
	}
}

func TestCrashFindsAFunctionThatRemembersRows(t *testing.T) {
	fails(t, "differs (-undisturbed +restarted)", func(t *T) {
		var last int64
		markRepeats := func(r rows.Row) (rows.Row, error) {
			id, err := rows.Value[int64](r, "id")
			again := id == last
			last = id
			return r.With(entry.Bool("again", again)), err
		}
		f := flow.Extract(extractor.CSV("in.csv")).Map(markRepeats).Load(loader.CSV("out.csv"))
		flowtest.Isolate(t, f).Source("in", "id\n1\n2").Crash()
	})
}

// A careless loader stages its rows in a list that all runs share.
type careless struct {
	staged, shown []rows.Row
	safe          int
	fault         string
}

func (*careless) String() string                                                 { return "careless" }
func (*careless) Traits() loader.Traits                                          { return loader.Traits{Staged: true} }
func (c *careless) Prepare(context.Context, loader.Setup) (loader.Target, error) { return c, nil }
func (c *careless) Close(context.Context, bool) error                            { return nil }

func (c *careless) Open(_ context.Context, _ int, from loader.Position) (loader.Writer, error) {
	if c.fault != "counts on Close" {
		c.staged = c.staged[:len(from)]
	}
	return carelessWriter{c}, nil
}

func (c *careless) Seal(context.Context, []loader.Position) (loader.Position, error) {
	if c.fault == "seals twice" {
		c.staged = append(c.staged, c.staged[0])
	}
	return nil, nil
}

func (c *careless) Publish(context.Context, loader.Position) error {
	if c.fault != "publishes twice" {
		c.shown = nil
	}
	c.shown = append(c.shown, c.staged...)
	return nil
}

type carelessWriter struct{ *careless }

func (w carelessWriter) Encode(chunk rows.Rows, _ *rows.Arena, _ rows.Fail) (loader.Commit, error) {
	return func(context.Context, loader.Receipt) error {
		w.staged = append(w.staged, chunk.Row(0))
		return nil
	}, nil
}

func (w carelessWriter) Checkpoint(context.Context) (loader.Position, error) {
	w.safe = len(w.staged)
	return make(loader.Position, w.safe), nil
}

func (w carelessWriter) Finish(ctx context.Context) (loader.Position, error) {
	return w.Checkpoint(ctx)
}

func (w carelessWriter) Close() error {
	if w.fault == "counts on Close" {
		w.staged = w.staged[:w.safe]
	}
	return nil
}

func TestCrashFindsLoadersThatDoubleRows(t *testing.T) {
	crash := func(fault string) func(*T) {
		return func(t *T) {
			flowtest.Crash(t, func() flowtest.Trial {
				target := &careless{fault: fault}
				return flowtest.Trial{Flow: flow.Extract(flowtest.Extractor(t, "id\n1\n2")).Load(target), Results: []flow.Flow{readBack(&target.shown)}}
			})
		}
	}
	// The clock stands still, or a slow restart would meet the Close of the killed run.
	synctest.Test(t, func(t *testing.T) {
		expect.Equal(t, failures(crash("none")), "")
		fails(t, "killed after a commit to careless", crash("counts on Close"))
		fails(t, "killed after sealing careless", crash("seals twice"))
		fails(t, "killed after publishing careless", crash("publishes twice"))
	})
}

// A locking target holds a lock from Publish until it is closed.
type locking struct {
	*careless
	lock chan struct{}
	held bool
}

func (l locking) Prepare(context.Context, loader.Setup) (loader.Target, error) { return &l, nil }

func (l *locking) Publish(ctx context.Context, sealed loader.Position) error {
	l.lock <- struct{}{}
	l.held = true
	return l.careless.Publish(ctx, sealed)
}

func (l *locking) Close(context.Context, bool) error {
	if l.held {
		<-l.lock
	}
	return nil
}

func TestARestartGetsTheLocksOfTheKilledRun(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		flowtest.Crash(t, func() flowtest.Trial {
			target := locking{careless: &careless{}, lock: make(chan struct{}, 1)}
			return flowtest.Trial{Flow: flow.Extract(flowtest.Extractor(t, "id\n1")).Load(target), Results: []flow.Flow{readBack(&target.shown)}}
		})
	})
}
