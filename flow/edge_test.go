package flow_test

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
	"github.com/rowmill/rowmill/transformer"
)

// repeated is a transformer that emits each row so many times.
type repeated int

func (repeated) String() string { return "repeated" }

func (n repeated) Bind(in rows.Schema) (transformer.Operator, error) {
	return transformer.Operator{Schema: in, Parallel: true, Pure: true, Apply: func(_ context.Context, in rows.Rows, out transformer.Output) error {
		for i := range in.Len() * int(n) {
			if err := out.Emit(in.Slice(i/int(n), i/int(n)+1)); err != nil {
				return err
			}
		}
		return nil
	}}, nil
}

func TestLoadBeforeALargeFanOutKeepsItsText(t *testing.T) {
	text := strings.Repeat("x", 10_000)
	chunk, _ := rows.Of(rows.NewRow(entry.Int("id", 1), entry.String("s", text)), rows.NewRow(entry.Int("id", 2), entry.String("s", text)))
	var before, after strings.Builder
	f := flow.Extract(extractor.Chunks(slices.Repeat([]rows.Rows{chunk}, 8)...)).Load(loader.CSVTo(&before).NoHeader()).
		Rows(repeated(400)).Select("id").Load(loader.CSVTo(&after).NoHeader())
	if _, err := f.Run(t.Context(), flow.ChunkSize(1), flow.Workers(1)); err != nil {
		t.Fatal(err)
	}
	if before.String() != strings.Repeat("1,"+text+"\n2,"+text+"\n", 8) {
		t.Error("the load before the fan-out wrote other text")
	}
	if after.String() != strings.Repeat(strings.Repeat("1\n", 400)+strings.Repeat("2\n", 400), 8) {
		t.Error("the load after the fan-out wrote other text")
	}
}

func TestLimitAfterAFanOutCountsAndRejectsNoReadAhead(t *testing.T) {
	f := documents(`{"id":1}`, `{"id":2}`, `{"id":3}`, `{"id":`, `{"id":5}`).Rows(repeated(2)).Limit(3).Load(new(loader.Memory))
	for _, size := range []int{1, 100} {
		var rejects loader.Memory
		report, err := f.Run(t.Context(), flow.ChunkSize(size), flow.Skip(1, &rejects))
		if c := report.Counts; err != nil || c.Read != 2 || c.Written != 3 || rejects.Rows().Len() != 0 {
			t.Errorf("chunks of %d: %+v, %d rejects, %v", size, c, rejects.Rows().Len(), err)
		}
	}
}

func TestEarlyStopTypesTheSameInPartitions(t *testing.T) {
	f := flow.Extract(extractor.CSV(write(t, "in.csv", lateFraction))).Filter(expr.Col("id").Eq(1)).Limit(1)
	for _, n := range []int{1, 2} {
		if got := ndjson(t, f, flow.Partitions(n)); got != "{\"id\":1,\"qty\":1}\n" {
			t.Errorf("%d partitions: %q", n, got)
		}
	}
}

func TestErrDoneOfAUserIsAFailure(t *testing.T) {
	out := write(t, "out.csv", "old")
	_, err := ids(3).Load(loader.Func(func(context.Context, rows.Rows) error { return batch.ErrDone })).Load(loader.CSV(out)).Run(t.Context())
	if !errors.Is(err, batch.ErrDone) || read(t, out) != "old" {
		t.Errorf("%q, %v", read(t, out), err)
	}
}

func TestSourceReplacedAfterItsSampleIsAnError(t *testing.T) {
	for _, limit := range []int{1, 1 << 30} {
		path := write(t, "in.csv", "a,b\n1,2\n")
		replace := fault.Hook(func(point string) error {
			if point != "workspace" {
				return nil
			}
			return os.WriteFile(path, []byte("b,a\n"+strings.Repeat("2,1\n", 100_000)), 0o600)
		})
		_, err := flow.Extract(extractor.CSV(path)).Limit(limit).Load(loader.CSV(path + ".out").Store(replace.Store(storage.Local()))).Run(t.Context())
		if !errors.Is(err, extractor.ErrChanged) {
			t.Errorf("limit %d: got %v", limit, err)
		}
	}
}

func TestTwoLoadsCannotReplaceOneTarget(t *testing.T) {
	out := write(t, "out.txt", "old")
	var memory loader.Memory
	_, err := ids(2).Load(loader.CSV(out)).Limit(1).Load(loader.NDJSON(filepath.Dir(out) + "/./out.txt")).Run(t.Context())
	wantError(t, err, "Load(NDJSON(", "could delete the rows of", "Load(CSV(")
	_, err = ids(2).Load(loader.CSV(out)).Run(t.Context(), flow.Skip(1, loader.CSV(out)))
	wantError(t, err, "could delete the rows of")
	_, err = ids(2).Load(&memory).Load(&memory).Run(t.Context())
	wantError(t, err, "could delete the rows of")
	if wantFiles(t, filepath.Dir(out), "out.txt"); read(t, out) != "old" {
		t.Errorf("the target is now %q", read(t, out))
	}
}

func TestFailureAfterPublishingSaysWhatShows(t *testing.T) {
	for _, point := range []string{"rename", "discard"} {
		dir, store := t.TempDir(), failingOnce(point, 2, errBoom).Store(storage.Local())
		first, second := filepath.Join(dir, "a.csv"), filepath.Join(dir, "b.json")
		_, err := ids(1).Load(loader.CSV(first).Store(store)).Load(loader.JSON(second).Store(store)).Run(t.Context())
		if wantError(t, err, "boom", "already published: CSV("); read(t, first) != "id\n1\n" {
			t.Errorf("%s: %q", point, read(t, first))
		}
	}
}

func TestStreamTakesPartitionsAndTheRejectsOfSeveralSteps(t *testing.T) {
	var out, rejects strings.Builder
	f := ids(4).Map(failOn(1)).SortBy(expr.Col("id").Desc()).Map(failOn(3)).Load(loader.NDJSONTo(&out))
	for _, n := range []int{1, 2} {
		out.Reset()
		rejects.Reset()
		_, err := f.Run(t.Context(), flow.Partitions(n), flow.Skip(2, loader.CSVTo(&rejects)))
		if err != nil || out.String() != "{\"id\":4}\n{\"id\":2}\n" || strings.Count(rejects.String(), "\n") != 3 {
			t.Errorf("%d partitions: %q, %q, %v", n, out.String(), rejects.String(), err)
		}
	}
}

func TestEmptyInputsAndRowsWithoutColumns(t *testing.T) {
	for name, c := range map[string]struct {
		flow   flow.Flow
		ndjson string
	}{
		"empty CSV":   {flow.Extract(extractor.CSV(write(t, "in.csv", ""))), ""},
		"header only": {flow.Extract(extractor.CSV(write(t, "in.csv", "a,b\n"))).Select("b"), ""},
		"empty JSON":  {flow.Extract(extractor.JSON(write(t, "in.json", ""))).Select("b"), ""},
		"no rows":     {flow.Extract(extractor.Rows()), ""},
		"no chunks":   {flow.Extract(extractor.Chunks()), ""},
		"limit 0":     {ids(2).Limit(0), ""},
		"no keys":     {documents("{}", "{}"), "{}\n{}\n"},
		"empty rows":  {flow.Extract(extractor.Rows(rows.NewRow(), rows.NewRow())), "{}\n{}\n"},
		"all dropped": {flow.Extract(extractor.CSV(write(t, "in.csv", "a\n1\n2\n"))).Drop("a"), "{}\n{}\n"},
	} {
		for _, partitions := range []flow.Option{flow.Partitions(1), flow.Partitions(3)} {
			want := strings.Count(c.ndjson, "\n")
			all, err := c.flow.Fetch(t.Context(), partitions)
			if got := ndjson(t, c.flow, partitions); got != c.ndjson || all.Len() != want || err != nil {
				t.Errorf("%s: %q, %d fetched, %v", name, got, all.Len(), err)
			}
			if _, err := c.flow.Load(loader.CSV(write(t, "out.csv", ""))).Run(t.Context(), partitions); (err != nil) != (want > 0) {
				t.Errorf("%s, as CSV: %v", name, err)
			}
		}
	}
}

func TestColumnNameThatIsNotUTF8IsRefused(t *testing.T) {
	const bad = "caf\xe9"
	type tagged struct {
		N int `rowmill:"caf\xe9"`
	}
	for name, f := range map[string]flow.Flow{
		"With":    ids(1).With(bad, expr.Lit(1)),
		"Rename":  ids(1).Rename("id", bad),
		"Map":     ids(1).Map(func(r rows.Row) (rows.Row, error) { return r.With(entry.Int(bad, 1)), nil }),
		"Rows":    flow.Extract(extractor.Rows(rows.NewRow(entry.Int(bad, 1)))),
		"Structs": flow.Extract(extractor.Structs([]tagged{{1}})),
		"JSON":    documents(`{"` + bad + `":1}`),
	} {
		var out strings.Builder
		if _, err := f.Load(loader.NDJSONTo(&out)).Run(t.Context()); err == nil || !strings.Contains(err.Error(), "UTF-8") || out.Len() > 0 {
			t.Errorf("%s: wrote %q, %v", name, out.String(), err)
		}
	}
}

// mislabelled is a source that claims a schema which its chunks do not have.
type mislabelled struct {
	extractor.Extractor
	extractor.Source
	schema rows.Schema
}

func (m mislabelled) Schema() rows.Schema { return m.schema }

func (m mislabelled) Open(ctx context.Context, saved []byte) (_ extractor.Source, err error) {
	m.Source, err = m.Extractor.Open(ctx, saved)
	return m, err
}

func TestChunkThatDisagreesWithItsSchemaKeepsItsValues(t *testing.T) {
	f := flow.Extract(mislabelled{
		Extractor: extractor.Rows(rows.NewRow(entry.Float("n", 1.5), entry.Int("extra", 2))),
		schema:    rows.NewSchema(entry.Field{Name: "n", Type: entry.Int64Type}),
	}).With("n", expr.Col("n").Add(1))
	if got := ndjson(t, f); got != "{\"n\":2.5,\"extra\":2}\n" {
		t.Errorf("got %q", got)
	}
	_, err := f.Load(loader.CSVTo(io.Discard)).Run(t.Context())
	wantError(t, err, `a column "extra" that their schema lacks`)
	whole, _ := rows.Of(rows.NewRow(entry.Int("n", 1)))
	fraction, _ := rows.Of(rows.NewRow(entry.Float("n", 1.5)))
	if got := ndjson(t, flow.Extract(extractor.Chunks(whole, fraction)).With("n", expr.Col("n").Add(1))); got != "{\"n\":2}\n{\"n\":2.5}\n" {
		t.Errorf("chunks of two types gave %q", got)
	}
}

// A halting writer takes half of its first write and reports a passing failure.
type halting struct{ text []byte }

func (h *halting) Write(p []byte) (int, error) {
	if h.text == nil {
		h.text = slices.Clone(p[:len(p)/2])
		return len(h.text), batch.Transient(errBoom)
	}
	h.text = append(h.text, p...)
	return len(p), nil
}

func TestHalfWrittenChunkIsNotWrittenAgain(t *testing.T) {
	var out halting
	_, err := ids(2).Load(loader.NDJSONTo(&out)).Run(t.Context(), flow.Retry(batch.Retry(2).Backoff(0, 0)))
	if !errors.Is(err, errBoom) || string(out.text) != "{\"id\":1}\n" {
		t.Errorf("%q, %v", out.text, err)
	}
}

func TestRowsThatABranchPassesByKeepTheirText(t *testing.T) {
	f := flow.Extract(extractor.CSV(write(t, "in.csv", "id,name\n1,ann\n2,bo\n"))).
		Branch(expr.Col("id").Eq(1), func(f flow.Flow) flow.Flow { return f.Load(new(loader.Memory)) })
	if got := ndjson(t, f); got != "{\"id\":1,\"name\":\"ann\"}\n{\"id\":2,\"name\":\"bo\"}\n" {
		t.Errorf("got %q", got)
	}
}

// columnSpy is a transformer that may drop rows, for all the planner knows, and notes the columns that reach it.
type columnSpy struct{ names []string }

func (*columnSpy) String() string { return "columnSpy" }

func (s *columnSpy) Bind(in rows.Schema) (transformer.Operator, error) {
	return transformer.Operator{
		Schema: in, Passes: func(wanted rows.ColumnSet) rows.ColumnSet { return wanted },
		Apply: func(_ context.Context, in rows.Rows, out transformer.Output) error {
			s.names = in.Schema().Names()
			return out.Emit(in)
		},
	}, nil
}

func TestSpentColumnsAreNotCopiedOn(t *testing.T) {
	spy := new(columnSpy)
	f := closedRows(t, `{"id":1,"text":"a b"}`).With("word", expr.Col("text").Split(" ")).Explode("word").Rows(spy).Select("id", "word")
	wantRows(t, f, `{"id":1,"word":"a"} {"id":1,"word":"b"}`, "")
	if want := []string{"id", "word"}; !slices.Equal(spy.names, want) {
		t.Errorf("the columns %q came, want %q", spy.names, want)
	}
}
