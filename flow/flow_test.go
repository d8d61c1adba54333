package flow_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testkill"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func TestMain(m *testing.M) {
	batch.ServeChild(serveChild)
	testkill.Serve(runVictim)
	goleak.VerifyTestMain(m)
}

// ids is a flow of rows with the ids 1 to n.
func ids(n int) flow.Flow {
	list := make([]rows.Row, n)
	for i := range list {
		list[i] = rows.NewRow(entry.Int("id", i+1))
	}
	return flow.Extract(extractor.Rows(list...))
}

func documents(lines ...string) flow.Flow {
	return flow.Extract(extractor.JSONFrom(strings.NewReader(strings.Join(lines, "\n"))))
}

func idOf(r rows.Row) int64 {
	v, _ := r.Get("id")
	return v.Int()
}

func fetchIDs(t *testing.T, f flow.Flow, options ...flow.Option) (got []int64) {
	t.Helper()
	all, err := f.Fetch(t.Context(), options...)
	if err != nil {
		t.Fatal(err)
	}
	for row := range all.All() {
		got = append(got, idOf(row))
	}
	return got
}

func ndjson(t *testing.T, f flow.Flow, options ...flow.Option) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "out.ndjson")
	if _, err := f.Load(loader.NDJSON(path)).Run(t.Context(), options...); err != nil {
		t.Fatal(err)
	}
	return read(t, path)
}

func read(t *testing.T, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(data)
}

func write(t *testing.T, name, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got error %v, want one with %q", err, part)
		}
	}
}

func wantFiles(t *testing.T, dir string, want ...string) {
	t.Helper()
	entries, err := os.ReadDir(dir)
	var got []string
	for _, e := range entries {
		got = append(got, e.Name())
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("the folder holds %q (%v), want %q", got, err, want)
	}
}

var errBoom = errors.New("boom")

func failOn(id int64) func(rows.Row) (rows.Row, error) {
	return func(r rows.Row) (rows.Row, error) {
		if idOf(r) == id {
			return r, errBoom
		}
		return r, nil
	}
}

func TestLimitAndFilterDoNotCommute(t *testing.T) {
	above := expr.Col("id").Gt(2)
	for _, size := range []int{1, 3, 100} {
		for _, f := range []flow.Flow{ids(8), ids(8).SortBy(expr.Col("id").Asc())} {
			if got := fetchIDs(t, f.Limit(4).Filter(above), flow.ChunkSize(size)); !slices.Equal(got, []int64{3, 4}) {
				t.Errorf("size %d: limit, filter: %v", size, got)
			}
			if got := fetchIDs(t, f.Filter(above).Limit(4), flow.ChunkSize(size)); !slices.Equal(got, []int64{3, 4, 5, 6}) {
				t.Errorf("size %d: filter, limit: %v", size, got)
			}
		}
	}
}

func TestLimitCountsNoReadAheadAndIgnoresLaterFailures(t *testing.T) {
	f := ids(50_000).Filter(expr.Col("id").Mod(2).Eq(0)).Map(failOn(12)).Limit(5)
	for _, size := range []int{1, 7, 50_000} {
		report, err := f.Run(t.Context(), flow.ChunkSize(size))
		if err != nil || report.Counts.Read != 10 || report.Counts.Filtered != 5 {
			t.Errorf("size %d: %+v, %v", size, report.Counts, err)
		}
	}
	if n, err := ids(3).Limit(0).Count(t.Context()); n != 0 || err != nil {
		t.Errorf("Limit(0) gave %d rows, %v", n, err)
	}
}

func TestLimitSparesMapTheOtherRows(t *testing.T) {
	calls := 0
	got := fetchIDs(t, ids(20_000).Map(func(r rows.Row) (rows.Row, error) { calls++; return r, nil }).Limit(3))
	if calls != 3 || len(got) != 3 {
		t.Errorf("%d calls gave %v", calls, got)
	}
}

func TestLoadBeforeLimitGetsEveryRow(t *testing.T) {
	var all, first strings.Builder
	report, err := ids(10_000).Load(loader.NDJSONTo(&all)).Limit(2).Load(loader.NDJSONTo(&first)).Run(t.Context())
	if err != nil || strings.Count(all.String(), "\n") != 10_000 || first.String() != "{\"id\":1}\n{\"id\":2}\n" {
		t.Fatalf("%d bytes, then %q, %v", all.Len(), first.String(), err)
	}
	if c := report.Counts; c.Read != 10_000 || c.Written != 10_002 || c.Filtered != 9998 {
		t.Errorf("%+v", c)
	}
}

func TestDocumentsKeepTheirKeys(t *testing.T) {
	source := documents(`{"a":1,"b":null}`, `{"b":"x","a":2.5}`, `{"c":[1]}`)
	identity := func(r rows.Row) (rows.Row, error) { return r, nil }
	for _, c := range []struct {
		f    flow.Flow
		want string
	}{
		{source.Map(identity), `{"a":1,"b":null} {"b":"x","a":2.5} {"c":[1]}`},
		{source.Select("b", "a"), `{"b":null,"a":1} {"b":"x","a":2.5} {}`},
		{source.Drop("b"), `{"a":1} {"a":2.5} {"c":[1]}`},
		{source.Rename("a", "c"), `{"c":1,"b":null} {"b":"x","c":2.5} {"c":[1]}`},
		{source.With("a", expr.Col("a").Mul(2)), `{"a":2,"b":null} {"b":"x","a":5.0} {"c":[1],"a":null}`},
		{source.Filter(expr.Col("a").Eq(1)).Select("c"), `{}`},
	} {
		for _, size := range []int{1, 3} {
			if got := strings.Join(strings.Fields(ndjson(t, c.f, flow.ChunkSize(size))), " "); got != c.want {
				t.Errorf("size %d:\n got %s\nwant %s", size, got, c.want)
			}
		}
	}
	_, err := source.Rename("a", "b").Count(t.Context())
	wantError(t, err, `:1: column "b"`, "two keys")
}

func TestMisspeltColumnOfDocumentsPublishesNothing(t *testing.T) {
	source := documents(`{"id":1,"price":2}`)
	for _, f := range []flow.Flow{
		source.Filter(expr.Col("prise").Gt(1)).Select("id"), source.Select("prise"), source.Drop("prise"), source.Rename("prise", "p"),
		source.Map(failOn(0)).With("x", expr.Col("prise")),
	} {
		out := write(t, "out.csv", "old")
		_, err := f.Load(loader.CSV(out)).Run(t.Context())
		wantError(t, err, `no column "prise"; the nearest is "price"`, "flow_test.go:")
		if wantFiles(t, filepath.Dir(out), "out.csv"); read(t, out) != "old" {
			t.Error("the old file was replaced")
		}
	}
	_, err := source.Drop("price").Select("price").Count(t.Context())
	wantError(t, err, `no column "price" is left after Drop("price")`)
}

func TestFailureNamesCallRowAndCause(t *testing.T) {
	_, err := documents(`{"id":1}`, `{"id":2}`).Map(failOn(2)).Count(t.Context())
	wantError(t, err, "Map(func) at flow_test.go:", "<reader>:2: boom")
	if located, ok := errors.AsType[*rows.ValueError](err); !ok || located.Raw != `{"id":2}` || !errors.Is(err, errBoom) {
		t.Errorf("%#v", located)
	}
	_, err = ids(1).Map(func(rows.Row) (rows.Row, error) { panic("oops") }).Count(t.Context())
	if p, ok := errors.AsType[*batch.PanicError](err); !ok || p.Value != "oops" {
		t.Errorf("got %v, want the panic", err)
	}
	_, err = ids(1).Map(func(r rows.Row) (rows.Row, error) { return r.With(entry.String("s", "\xff")), nil }).Count(t.Context())
	wantError(t, err, `column "s"`, "not UTF-8")
	_, err = flow.Flow{}.Count(t.Context())
	wantError(t, err, "no source")
	_, err = ids(1).Load(nil).Run(t.Context())
	wantError(t, err, "given nil")
	_, err = ids(1).Fetch(t.Context(), flow.Job(batch.InMemory(), "job", nil))
	wantError(t, err, "refuses flow.Job")
}

func TestIteratorYieldsTheRowsBeforeAFailure(t *testing.T) {
	for _, size := range []int{2, 10_000} {
		var got []int64
		var failure error
		for row, err := range ids(10_000).Map(failOn(4)).All(t.Context(), flow.ChunkSize(size)) {
			if failure = err; err == nil {
				got = append(got, idOf(row))
			}
		}
		if !slices.Equal(got, []int64{1, 2, 3}) || !errors.Is(failure, errBoom) {
			t.Errorf("size %d: %v, then %v", size, got, failure)
		}
	}
}

func TestLeavingAnIteratorPublishesNothing(t *testing.T) {
	for _, n := range []int{1, 50_000} {
		dir := t.TempDir()
		for range ids(n).Load(loader.CSV(filepath.Join(dir, "out.csv"))).Chunks(t.Context()) {
			break
		}
		wantFiles(t, dir)
		goleak.VerifyNone(t, goleak.IgnoreTopFunction("testing.(*T).Run"))
	}
}

func TestCancelEndsTheRun(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	dir := t.TempDir()
	_, err := ids(50_000).Map(func(r rows.Row) (rows.Row, error) { cancel(); return r, nil }).
		Load(loader.CSV(filepath.Join(dir, "out.csv"))).Run(ctx)
	if wantFiles(t, dir); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestKeptRowsStayValid(t *testing.T) {
	var lines []string
	for i := range 60_000 {
		lines = append(lines, fmt.Sprintf(`{"id":%d,"name":"n%d"}`, i, i))
	}
	var kept []rows.Row
	_, err := documents(lines...).Map(func(r rows.Row) (rows.Row, error) { kept = append(kept, r); return r, nil }).Count(t.Context())
	if err != nil || len(kept) != len(lines) {
		t.Fatal(len(kept), err)
	}
	for i, row := range kept {
		if name, _ := row.Get("name"); idOf(row) != int64(i) || name.Text() != fmt.Sprint("n", i) {
			t.Fatalf("row %d is %v", i, row)
		}
	}
}

func TestExplainShowsWhatIsPushedDown(t *testing.T) {
	got, err := documents(`{}`).With("b", expr.Col("a").Add(1)).Select("b").Limit(7).Explain(t.Context())
	if err != nil || !strings.Contains(got, "    columns: a, b\n    limit: 7\n") {
		t.Errorf("%s%v", got, err)
	}
}
