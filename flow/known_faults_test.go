package flow_test

import (
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func TestLineBreaksInQuotesSurviveAnySettings(t *testing.T) {
	const records, want = "1,\"top\n\nend\"\n2,plain\n", `{"id":1,"note":"top\n\nend"}` + "\n" + `{"id":2,"note":"plain"}` + "\n"
	if got := ndjson(t, csvFlow("id,note\n"+records), flow.ChunkSize(1)); got != want {
		t.Errorf("got %s", got)
	}
	long := flow.Extract(extractor.CSV(write(t, "in.csv", "id,note\n"+strings.Repeat(records, 50_000))))
	for i, options := range [][]flow.Option{{flow.Workers(1)}, {flow.Workers(4), flow.ChunkSize(333)}, {flow.Partitions(3)}} {
		if got := ndjson(t, long, options...); got != strings.Repeat(want, 50_000) {
			t.Errorf("settings %d: got %d lines", i, strings.Count(got, "\n"))
		}
	}
}

func TestCodesKeepTheirLeadingZeros(t *testing.T) {
	want := jsonLines(`{"depot":"0042","rate":0.5} {"depot":"0910","rate":0.0} {"depot":"7300","rate":1.25}`)
	if got := ndjson(t, csvFlow("depot,rate\n0042,0.5\n0910,0\n7300,1.25\n")); got != want {
		t.Errorf("got %s", got)
	}
}

func TestLateFractionIsSummedOrRefused(t *testing.T) {
	for _, id := range []string{"1", strings.Repeat("x", 40)} { // within the sample, and past it
		e := extractor.CSV(write(t, "in.csv", "id,qty\n"+strings.Repeat(id+",1\n", 30_000)+id+",2.5\n"))
		flowtest.Equal(t, flow.Extract(e).Aggregate(expr.Col("qty").Sum().As("sum")), "sum \n 30002.5")
		_, err := flow.Extract(e.Schema(schemaOfFields("qty", entry.Int64Type))).Fetch(t.Context())
		wantError(t, err, `in.csv:30002: column "qty": "2.5"`)
	}
}

func TestQuoteThatNeverClosesFailsUnlessQuotesAreText(t *testing.T) {
	e := extractor.CSV(write(t, "in.csv", "id,item\n1,bolt\n2,\"nut\n3,washer\n4,pin\n"))
	for _, options := range [][]flow.Option{nil, {flow.Skip(9, new(loader.Memory))}} {
		_, err := flow.Extract(e).Count(t.Context(), options...)
		wantError(t, err, "in.csv:3: a quote opens here")
	}
	want := jsonLines(`{"item":"bolt"} {"item":"\"nut"} {"item":"washer"} {"item":"pin"}`)
	if got := ndjson(t, flow.Extract(e.NoQuotes()).Select("item")); got != want {
		t.Errorf("got %s", got)
	}
}

func TestLateKeyReachesParquet(t *testing.T) {
	var text strings.Builder
	for id := range 30_000 {
		fmt.Fprintf(&text, "{\"id\":%d}\n", id+1)
	}
	path := filepath.Join(t.TempDir(), "out.parquet")
	if _, err := documents(text.String() + `{"id":30001,"coupon":"K9"}`).Load(parquet.Write(path)).Run(t.Context()); err != nil {
		t.Fatal(err)
	}
	flowtest.Equal(t, flow.Extract(parquet.Read(path)).GroupBy("coupon").Aggregate(expr.Count().As("n"), expr.Col("id").Max().As("last")),
		"coupon | n | last \n null | 30000 | 30000 \n K9 | 1 | 30001")
}

func TestHalfWrittenMultiByteTextIsResumedToTheSameBytes(t *testing.T) {
	want := "id,name\n"
	for id := 1; id <= 7; id++ {
		want += fmt.Sprintf("%d,żółć 東京\n", id)
	}
	in, out := write(t, "in.csv", want), filepath.Join(t.TempDir(), "out.csv")
	store := failingOnce("write", 3, errBoom).Store(storage.Local()) // half-way through rows 5 and 6
	f := flow.Extract(extractor.CSV(in)).Load(loader.CSV(out).Store(store))
	options := []flow.Option{flow.Job(batch.InMemory(), "job", nil), flow.ChunkSize(2)}
	if report, err := f.Run(t.Context(), options...); !errors.Is(err, errBoom) || report.Counts.Written != 4 {
		t.Fatalf("%+v, %v", report.Counts, err)
	}
	if _, err := f.Run(t.Context(), options...); err != nil || read(t, out) != want {
		t.Errorf("got %q, %v", read(t, out), err)
	}
}

func TestRowsWhoseCheckpointWasNotSavedAreNotMissing(t *testing.T) {
	var seen []int64
	var armed atomic.Bool
	repo := fault.Hook(func(point string) error {
		if point == "save" && armed.Load() {
			return errBoom
		}
		return nil
	}).Repository(batch.InMemory())
	out := filepath.Join(t.TempDir(), "out.csv")
	f := ids(6).Load(loader.CSV(out)).Load(loader.Each(func(_ context.Context, row rows.Row) error {
		seen = append(seen, idOf(row))
		armed.Store(len(seen) == 6)
		return nil
	}))
	options := []flow.Option{flow.Job(repo, "job", nil), flow.ChunkSize(3)}
	if _, err := f.Run(t.Context(), options...); !errors.Is(err, errBoom) {
		t.Fatalf("the first run gave %v", err)
	}
	armed.Store(false)
	if _, err := f.Run(t.Context(), options...); err != nil || read(t, out) != "id\n1\n2\n3\n4\n5\n6\n" {
		t.Errorf("got %q, %v", read(t, out), err)
	}
	if want := []int64{1, 2, 3, 4, 5, 6, 4, 5, 6}; !slices.Equal(seen, want) { // a function gets rows at least once
		t.Errorf("the function saw %v, want %v", seen, want)
	}
}

func TestCountsWhenALoaderRefusesARow(t *testing.T) {
	var stored []int64
	var rejects loader.Memory
	report, err := ids(10).Filter(expr.Col("id").Mod(3).Ne(0)).Load(loader.Each(func(_ context.Context, row rows.Row) error {
		if idOf(row) == 7 {
			return errBoom
		}
		stored = append(stored, idOf(row))
		return nil
	})).Run(t.Context(), flow.Skip(1, &rejects))
	c := report.Counts
	if err != nil || c.Read != 10 || c.Filtered != 3 || c.Skipped != 1 || c.Written != 6 ||
		!slices.Equal(stored, []int64{1, 2, 4, 5, 8, 10}) || rejects.Rows().Len() != 1 {
		t.Errorf("stored %v with %d rejects, %+v, %v", stored, rejects.Rows().Len(), c, err)
	}
}
