package flow_test

import (
	"context"
	"errors"
	"iter"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func upTo(n int64) (list []int64) {
	for id := range n {
		list = append(list, id+1)
	}
	return list
}

func TestRowsAreDocumentsAndABadOneFailsAlone(t *testing.T) {
	list := []rows.Row{
		rows.NewRow(entry.Int("a", 1), entry.Null("b")),
		rows.NewRow(entry.String("a", "\xff")),
		rows.NewRow(entry.Bool("b", true), entry.String("a", "007")),
		rows.NewRow(),
	}
	f := flow.Extract(extractor.Rows(list...))
	clear(list)
	_, err := f.Count(t.Context())
	wantError(t, err, "rows", `column "a"`, "not UTF-8")
	var rejects []struct{ Key string }
	got := ndjson(t, f, flow.Skip(1, loader.Structs(&rejects)), flow.Partitions(2))
	if got != "{\"a\":1,\"b\":null}\n{\"b\":true,\"a\":\"007\"}\n{}\n" || len(rejects) != 1 || rejects[0].Key != "1" {
		t.Errorf("%q, rejects %v", got, rejects)
	}
}

// A counter yields ids from 1, and fails after the last if it has an error.
type counter struct {
	last, yielded int64
	err           error
	running       bool
}

func (c *counter) all() iter.Seq2[rows.Row, error] {
	return func(yield func(rows.Row, error) bool) {
		c.yielded, c.running = 0, true
		defer func() { c.running = false }()
		for c.yielded < c.last {
			if c.yielded++; !yield(rows.NewRow(entry.Int("id", c.yielded)), nil) {
				return
			}
		}
		if c.err != nil {
			yield(rows.Row{}, c.err)
		}
	}
}

func TestSeqIsRangedOverByEachRunAndAlwaysStopped(t *testing.T) {
	c := &counter{last: 8192}
	f := flow.Extract(extractor.Seq(c.all()))
	if got := fetchIDs(t, f, flow.Partitions(2)); !slices.Equal(got, upTo(8192)) {
		t.Errorf("got %d rows", len(got))
	}
	c.last = 1 << 62
	if got := fetchIDs(t, f.Limit(3)); !slices.Equal(got, upTo(3)) || c.yielded != 3 || c.running {
		t.Errorf("under a limit: %v, %+v", got, c)
	}
	if got := fetchIDs(t, f.Filter(expr.Col("id").Gt(5000)).Limit(1)); !slices.Equal(got, []int64{5001}) || c.running {
		t.Errorf("under a limit after a filter: %v, %+v", got, c)
	}
	if _, err := f.Map(failOn(2)).Count(t.Context()); !errors.Is(err, errBoom) || c.running {
		t.Errorf("after a failure: %v, %+v", err, c)
	}
}

func TestErrorOfASeqFollowsItsRowsAndIsNeverSkipped(t *testing.T) {
	c := &counter{last: 5000, err: errBoom}
	var got []int64
	var failure error
	for row, err := range flow.Extract(extractor.Seq(c.all())).All(t.Context(), flow.Skip(1, new(loader.Memory))) {
		if failure = err; err == nil {
			got = append(got, idOf(row))
		}
	}
	if !errors.Is(failure, errBoom) || !slices.Equal(got, upTo(5000)) {
		t.Errorf("%d rows, %v", len(got), failure)
	}
}

func TestJobOverASeqStartsOver(t *testing.T) {
	c, out := &counter{last: 3, err: errBoom}, write(t, "out.csv", "old")
	f, job := flow.Extract(extractor.Seq(c.all())).Load(loader.CSV(out)), flow.Job(batch.InMemory(), "job", nil)
	if _, err := f.Run(t.Context(), job, flow.ChunkSize(1)); !errors.Is(err, errBoom) || read(t, out) != "old" {
		t.Fatal(err)
	}
	c.err = nil
	if report, err := f.Run(t.Context(), job); err != nil || read(t, out) != "id\n1\n2\n3\n" || report.Counts.Written != 3 {
		t.Errorf("%q, %+v, %v", read(t, out), report.Counts, err)
	}
}

func TestFuncGetsChunksInOrderToKeep(t *testing.T) {
	var kept []rows.Rows
	keep := loader.Func(func(_ context.Context, chunk rows.Rows) error {
		if len(kept) == 9 {
			return errBoom
		}
		kept = append(kept, chunk)
		return nil
	})
	report, err := ids(20_000).Load(keep).Run(t.Context(), flow.Workers(4), flow.ChunkSize(1024), flow.Skip(5000, new(loader.Memory)))
	if c := report.Counts; !errors.Is(err, errBoom) || c.Written != 9*1024 || c.Skipped != 0 {
		t.Errorf("%+v, %v", c, err)
	}
	if got := fetchIDs(t, flow.Extract(extractor.Chunks(kept...))); !slices.Equal(got, upTo(9*1024)) {
		t.Errorf("kept %d rows", len(got))
	}
}
