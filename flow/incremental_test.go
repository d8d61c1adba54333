package flow_test

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

// A ledger is a target that appends when it publishes, once for each run.
type ledger struct {
	ids  []int64
	runs map[string]bool
	fail func() error // called before and after it publishes
}

func (*ledger) String() string { return "ledger" }

func (*ledger) Traits() loader.Traits { return loader.Traits{Staged: true} }

func (l *ledger) Prepare(_ context.Context, setup loader.Setup) (loader.Target, error) {
	return ledgerTarget{ledger: l, run: setup.Run}, nil
}

type ledgerTarget struct {
	loader.Unstaged
	*ledger
	run string
}

func (ledgerTarget) Open(context.Context, int, loader.Position) (loader.Writer, error) {
	return &ledgerWriter{}, nil
}

func (ledgerTarget) Seal(_ context.Context, finished []loader.Position) (loader.Position, error) {
	return slices.Concat(finished...), nil
}

func (t ledgerTarget) Publish(_ context.Context, sealed loader.Position) error {
	if err := t.fail(); err != nil || t.runs[t.run] {
		return err
	}
	t.runs[t.run] = true
	for field := range strings.FieldsSeq(string(sealed)) {
		var id int64
		_, _ = fmt.Sscan(field, &id)
		t.ids = append(t.ids, id)
	}
	return t.fail()
}

type ledgerWriter struct{ text []byte }

func (w *ledgerWriter) Encode(chunk rows.Rows, _ *rows.Arena, _ rows.Fail) (loader.Commit, error) {
	return func(_ context.Context, receipt loader.Receipt) error {
		for row := range chunk.All() {
			w.text = fmt.Appendln(w.text, idOf(row))
		}
		receipt.Written(chunk.Len())
		return nil
	}, nil
}

func (w *ledgerWriter) Finish(context.Context) (loader.Position, error) { return w.text, nil }

func (*ledgerWriter) Close() error { return nil }

func newLedger() *ledger { return &ledger{runs: map[string]bool{}, fail: func() error { return nil }} }

// delivers runs an incremental flow over documents, and checks the ids that it loads.
func delivers(t *testing.T, cursor flow.Cursor, objects string, want ...int64) {
	t.Helper()
	target := newLedger()
	_, err := documents(objects).Incremental(cursor).Load(target).Run(t.Context())
	expect.Is(t, err, nil)
	expect.Equal(t, fmt.Sprint(target.ids), fmt.Sprint(want))
}

func TestIncrementalDeliversTiesLateRowsNullsAndTwinsOnce(t *testing.T) {
	cursor := flow.NewCursor(batch.InMemory(), "sync", "at")
	all := `{"id":1,"at":"2020-01-01T09:00:00Z"} {"id":2,"at":"2020-01-01T12:00:00Z"} {"id":3}`
	delivers(t, cursor, all, 1, 2, 3)
	delivers(t, cursor, all)
	all += `{"id":4,"at":"2020-01-01T13:00:00+01:00"} {"id":5,"at":"2020-01-01T11:30:00Z"} {"id":6,"at":null} {"at":"2020-01-01T12:00:00Z","id":2}`
	delivers(t, cursor, all, 4, 5, 6, 2)
	all += `{"id":7,"at":"9999-01-01T00:00:00Z"}`
	delivers(t, cursor, all, 7)
	all += `{"id":8,"at":"2020-01-01T12:00:01.000000001Z"} {"id":9,"at":"2020-01-01T10:59:00Z"}`
	cursor = cursor.IgnoreLate()
	delivers(t, cursor, all, 8) // 9 is later than the overlap allows
	delivers(t, cursor, `{"id":3,"at":null}`)
	delivers(t, cursor, all, 6) // it was gone, and a null cursor does not say when it came
}

func TestIncrementalByDateReachesTheDayBefore(t *testing.T) {
	cursor := flow.NewCursor(batch.InMemory(), "sync", "day")
	all := `{"id":1,"day":"2020-01-01"} {"id":2,"day":"2020-01-02"}`
	delivers(t, cursor, all, 1, 2)
	delivers(t, cursor, all+`{"id":3,"day":"2020-01-01"}`, 3)
}

func TestAKeySaysWhichChangesCount(t *testing.T) {
	repo := batch.InMemory()
	plain, keyed := flow.NewCursor(repo, "plain", "at"), flow.NewCursor(repo, "keyed", "at").Key("id")
	for _, cursor := range []flow.Cursor{plain, keyed} {
		delivers(t, cursor, `{"id":1,"at":5,"v":1} {"id":2,"at":5,"v":1} {"id":3,"at":5,"v":1}`, 1, 2, 3)
	}
	const changed = `{"id":1,"at":5,"v":2} {"id":2,"at":6,"v":1} {"id":3,"at":5,"v":1.0,"new":null}`
	delivers(t, plain, changed, 1, 2)
	delivers(t, keyed, changed, 2)
}

func TestReadingAndResettingACursor(t *testing.T) {
	repo, ctx := batch.InMemory(), t.Context()
	cursor := flow.NewCursor(repo, "sync", "id")
	isAt := func(want string) {
		t.Helper()
		got, err := cursor.Value(ctx)
		expect.Is(t, err, nil)
		expect.Equal(t, got.String(), want)
	}
	const all = `{"id":1,"n":1} {"id":2} {"id":3}`
	isAt("null")
	delivers(t, cursor, all, 1, 2, 3)
	_, err := batch.Prune(ctx, repo, "", time.Now().Add(time.Hour))
	expect.Is(t, err, nil)
	isAt("3")
	_, err = documents(all).Incremental(flow.NewCursor(repo, "sync", "n")).Load(newLedger()).Run(ctx)
	wantError(t, err, `saved for column "id", not "n"`)
	_, err = documents(all).Incremental(cursor.Key("n")).Load(newLedger()).Run(ctx)
	wantError(t, err, `saved with the key`)
	expect.Is(t, cursor.ResetTo(ctx, 2), nil)
	delivers(t, cursor, all, 2, 3)
	expect.Is(t, cursor.Reset(ctx), nil)
	isAt("null")
	delivers(t, cursor, all, 1, 2, 3)
}

func TestWhatAnIncrementalFlowRefuses(t *testing.T) {
	cursor := flow.NewCursor(batch.InMemory(), "sync", "id")
	f := ids(10).Incremental(cursor)
	for want, bad := range map[string]flow.Flow{
		"cannot hold Limit(3)":           f.SortBy(expr.Col("id").Asc()).Limit(3),
		"right after Extract":            ids(10).Limit(3).Incremental(cursor),
		"one cursor":                     f.Union(f),
		"needs a repository":             ids(10).Incremental(flow.Cursor{}),
		`no column "id"`:                 documents(`{"ID2":1}`).Incremental(cursor),
		"a cursor must be a number":      documents(`{"id":"x"}`).Incremental(cursor),
		"both numbers and times":         documents(`{"id":1} {"id":"2020-01-01"}`).Incremental(cursor),
		"more than 9 rows lie within":    ids(10).Incremental(cursor.Remember(9)),
		"more than 1 rows have a null c": documents(`{"id":null} {"id":null}`).Incremental(cursor.Remember(1)),
	} {
		target := newLedger()
		_, err := bad.Load(target).Run(t.Context())
		wantError(t, err, want)
		expect.Equal(t, len(target.ids), 0)
	}
	_, err := f.Fetch(t.Context())
	wantError(t, err, "ends in a Load and Run")
	_, err = f.Run(t.Context(), flow.Job(batch.InMemory(), "job", nil))
	wantError(t, err, "has a job of its own")
	_, err = f.Map(func(r rows.Row) (rows.Row, error) {
		_, err := f.Run(t.Context())
		return r, err
	}).Run(t.Context())
	expect.Is(t, err, batch.ErrAlreadyRunning)
	delivers(t, cursor.Remember(2).OverlapBy(1), `{"id":1} {"id":1} {"id":1} {"id":5} {"id":6}`, 1, 1, 1, 5, 6)
}

func TestASkippedRowIsRejectedOnce(t *testing.T) {
	f := documents(`{"id":1} {"id":0}`).Incremental(flow.NewCursor(batch.InMemory(), "sync", "id")).With("x", expr.Lit(1).Div(expr.Col("id")))
	for _, want := range []int64{1, 0} {
		report, err := f.Load(newLedger()).Run(t.Context(), flow.Skip(5, &loader.Memory{}))
		expect.Is(t, err, nil)
		expect.Equal(t, [2]int64{report.Counts.Written, report.Counts.Skipped}, [2]int64{want, want})
	}
}

func TestTheCursorIsPushedDownUnlessItHidesANull(t *testing.T) {
	dir := t.TempDir()
	write := func(day, text string) {
		expect.Is(t, os.MkdirAll(filepath.Join(dir, "day="+day), 0o700), nil)
		expect.Is(t, os.WriteFile(filepath.Join(dir, "day="+day, "part.csv"), []byte("id\n"+text), 0o600), nil)
	}
	target := newLedger()
	f := flow.Extract(extractor.CSV(filepath.Join(dir, "*", "*.csv"))).Incremental(flow.NewCursor(batch.InMemory(), "sync", "day")).Load(target)
	reads := func(want int64) {
		t.Helper()
		report, err := f.Run(t.Context())
		expect.Is(t, err, nil)
		expect.Equal(t, report.Counts.Read, want)
	}
	write("2020-01-01", "1")
	write("2020-01-05", "2")
	reads(2)
	write("2020-01-06", "3")
	plan, err := f.Explain(t.Context())
	if err != nil || !strings.Contains(plan, "where: day >= 2020-01-04") {
		t.Errorf("%s%v", plan, err)
	}
	reads(2)
	write("2020-01-02", "9")
	_, err = f.Run(t.Context())
	wantError(t, err, `new rows (at least 1) have "day" below`)
	expect.Is(t, os.RemoveAll(filepath.Join(dir, "day=2020-01-02")), nil)
	write("__HIVE_DEFAULT_PARTITION__", "4")
	reads(4)
	expect.Equal(t, fmt.Sprint(target.ids), "[1 2 3 4]")
}

func TestEachBackfillCompletesOnceAndLeavesTheCursor(t *testing.T) {
	cursor, target := flow.NewCursor(batch.InMemory(), "sync", "id"), newLedger()
	const all = `{"id":1} {"id":2} {"id":3} {"id":4} {"id":5}`
	expect.Is(t, cursor.ResetTo(t.Context(), 5), nil)
	for i, from := range []int{3, 1, 3} {
		_, err := documents(all).Backfill(cursor, from, from+2).Load(target).Run(t.Context())
		expect.Is(t, err, []error{nil, nil, batch.ErrAlreadyComplete}[i])
	}
	expect.Equal(t, fmt.Sprint(target.ids), "[3 4 1 2]")
	delivers(t, cursor, all, 5)
}

func TestAnIncrementalFlowIsAStepOfAJob(t *testing.T) {
	repo := batch.InMemory()
	for day, want := range []int64{3, 2} {
		step := ids(3 + 2*day).Incremental(flow.NewCursor(repo, "sync", "id")).Load(newLedger()).Step("sync")
		run, err := batch.NewJob("nightly", step).Run(t.Context(), repo, batch.Params{"day": day})
		expect.Is(t, err, nil)
		expect.Equal(t, run.Step("sync").Counts.Written, want)
	}
}

// A flakyRepository fails a save, which may land all the same.
type flakyRepository struct {
	batch.Repository
	fail func() error
}

func (r flakyRepository) Save(ctx context.Context, lease batch.Lease, records ...batch.Record) (bool, error) {
	if err := r.fail(); err != nil {
		return false, err
	}
	stop, err := r.Repository.Save(ctx, lease, records...)
	return stop, errors.Join(err, r.fail())
}

func TestIncrementalIsExactThroughFailuresAtAnyPoint(t *testing.T) {
	for seed := range uint64(12) {
		r, countdown := rand.New(rand.NewPCG(seed, 0)), atomic.Int64{}
		fail := func() error {
			if countdown.Add(-1) == 0 {
				return errBoom
			}
			return nil
		}
		targets := []*ledger{newLedger(), newLedger()}
		targets[0].fail, targets[1].fail = fail, fail
		repo := flakyRepository{batch.InMemory(), fail}
		cursor := flow.NewCursor(repo, "sync", "at").OverlapBy(5).Remember(400)
		if seed%2 == 0 {
			cursor = cursor.Key("id")
		}
		var source []rows.Row
		var want []int64
		for round := range 42 {
			for range r.IntN(20) * min(40-min(round, 40), 1) {
				row := rows.NewRow(entry.Int("id", len(want)), entry.Int("at", round-r.IntN(6)))
				if r.IntN(20) == 0 {
					row = row.Without("at")
				}
				if len(source) > 0 && seed%2 == 1 && r.IntN(5) == 0 {
					twin := source[r.IntN(len(source))]
					if at, ok := twin.Get("at"); !ok || at.Int() >= int64(round-5) {
						row = twin
					}
				}
				source, want = slices.Insert(source, r.IntN(len(source)+1), row), append(want, idOf(row))
			}
			countdown.Store(int64(r.IntN(60) * min(40-min(round, 40), 1)))
			f := flow.Extract(extractor.Rows(source...)).Incremental(cursor).Load(targets[0]).SortBy(expr.Col("id").Asc()).Load(targets[1])
			options := []flow.Option{flow.Partitions(1 + r.IntN(3)), flow.ChunkSize(1 + r.IntN(100)), flow.SpillTo(storage.Local(), t.TempDir())}
			if _, err := f.Run(t.Context(), options...); err != nil && (round >= 40 || !errors.Is(err, errBoom)) {
				t.Fatalf("seed %d, round %d: %v", seed, round, err)
			}
		}
		for _, target := range targets {
			expect.Equal(t, fmt.Sprint(seed, slices.Sorted(slices.Values(target.ids))), fmt.Sprint(seed, slices.Sorted(slices.Values(want))))
		}
	}
}

func TestAGrowingFileIsAppendedToAnother(t *testing.T) {
	in, out := write(t, "in.csv", ""), filepath.Join(t.TempDir(), "out.ndjson")
	f := flow.Extract(extractor.CSV(in)).Incremental(flow.NewCursor(batch.InMemory(), "sync", "id")).Select("id").Load(loader.NDJSON(out).Append())
	text := "id,price\n"
	for _, line := range []string{"", "2,5\n", "", "1,2.50\n"} { // the last changes the type of price
		text += line
		expect.Is(t, os.WriteFile(in, []byte(text), 0o600), nil)
		_, err := f.Run(t.Context())
		expect.Is(t, err, nil)
	}
	expect.Equal(t, read(t, out), "{\"id\":2}\n{\"id\":1}\n")
}

func TestARowBelowTheOverlapIsNoticed(t *testing.T) {
	for _, cursor := range []flow.Cursor{flow.NewCursor(batch.InMemory(), "sync", "at"), flow.NewCursor(batch.InMemory(), "sync", "at").Key("id")} {
		cursor = cursor.OverlapBy(1)
		delivers(t, cursor, `{"id":1,"at":1} {"id":2,"at":2} {"id":3,"at":3} {"id":4,"at":10}`, 1, 2, 3, 4)
		delivers(t, cursor, ``)
		const moved = `{"id":1,"at":20} {"id":3,"at":3} {"id":4,"at":10}` // one is updated and one deleted
		late, target := moved+`{"id":5,"at":3}`, newLedger()
		_, err := documents(late).Incremental(cursor).Load(target).Run(t.Context(), flow.Partitions(2))
		wantError(t, err, `new rows (at least 1) have "at" below 9`)
		expect.Equal(t, len(target.ids), 0)
		delivers(t, cursor, moved, 1)
		delivers(t, cursor.IgnoreLate(), late)
		delivers(t, cursor, late+`{"id":6,"at":19}`, 6)
	}
}

func TestOldRowsAreKnownThoughColumnsDrift(t *testing.T) {
	for _, c := range []struct{ first, second, refusal string }{
		{first: "id,at\n1,2020-03-29T01:50:00+01:00\n", second: "id,at\n1,2020-03-29T01:50:00+01:00\n2,2020-03-29T03:10:00+02:00\n"},
		{first: "id,at,a,b,c,d,e\n1,1,2.50,TRUE,09:30,2020-01-01,NA\n", second: "id,at,a,b,c,d,e\n2,1,x,x,x,x,x\n1,1,2.50,TRUE,09:30,2020-01-01,NA\n"},
		{first: "id,at,a\n1,1,2.50\n0,1,x\n", second: "id,at,a\n1,1,2.50\n2,2,1\n"},
		{first: "id,at,a\n1,1,0.0000001\n", second: "id,at,a\n1,1,0.0000001\n2,2,0.12345678901234567890123\n"},
		{first: "id,at\n1,1\n", second: "id,at,a\n1,1,7\n2,1,7\n"},
		{first: "id,at,a\n1,1,\n", second: "id,at\n1,1\n2,1\n"},
		{first: "id,at,a\n1,1,7\n", second: "id,at\n1,1\n2,2\n", refusal: `column "a" is gone`},
		{first: "id;at;a\n1;1;7,5\n", second: "id;at;a\n1;1;7,5\n2;2;x\n", refusal: `column "a" is gone or has changed to or from text`},
	} {
		cursor, target := flow.NewCursor(batch.InMemory(), "sync", "at"), newLedger()
		night := func(text string) error {
			_, err := flow.Extract(extractor.CSVFrom(strings.NewReader(text))).Incremental(cursor).Filter(expr.Col("id").Gt(0)).Load(target).Run(t.Context())
			return err
		}
		expect.Is(t, night(c.first), nil)
		if c.refusal != "" {
			wantError(t, night(c.second), c.refusal)
			expect.Is(t, cursor.ResetTo(t.Context(), 2), nil)
		}
		expect.Is(t, errors.Join(night(c.second), night(c.second)), nil)
		expect.Equal(t, fmt.Sprint(c.second, target.ids), c.second+"[1 2]")
	}
}

func TestAnIncrementReplacesNoFile(t *testing.T) {
	for _, to := range []func(path string) (loader.Loader, loader.Loader){
		func(path string) (loader.Loader, loader.Loader) { return loader.CSV(path), &loader.Memory{} },
		func(path string) (loader.Loader, loader.Loader) {
			return loader.CSV(path).PartitionBy("id"), &loader.Memory{}
		},
		func(path string) (loader.Loader, loader.Loader) { return newLedger(), loader.CSV(path) },
	} {
		path := filepath.Join(t.TempDir(), "out")
		target, rejects := to(path)
		f := documents(`{"id":1} {"id":0}`).Incremental(flow.NewCursor(batch.InMemory(), "sync", "id")).With("x", expr.Lit(1).Div(expr.Col("id"))).Load(target)
		for _, want := range []error{nil, os.ErrExist} {
			_, err := f.Run(t.Context(), flow.Skip(5, rejects))
			expect.Is(t, err, want)
			got, err := flow.Extract(extractor.CSV(path)).Fetch(t.Context())
			expect.Is(t, err, nil)
			expect.Equal(t, got.Len(), 1)
		}
	}
}
