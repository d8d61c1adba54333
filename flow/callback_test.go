package flow_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/transformer"
)

type lookedUp struct {
	Key  int    `json:"k"`
	Name string `json:"name"`
}

func findOdd(_ context.Context, keys []int) (map[int]lookedUp, error) {
	found := map[int]lookedUp{}
	for _, key := range keys {
		if key%2 == 1 {
			found[key] = lookedUp{key, fmt.Sprint("n", key)}
		}
	}
	return found, nil
}

func TestLookupAddsColumns(t *testing.T) {
	odd := transformer.Lookup("k", findOdd)
	const in = `{"k":1} {"k":2} {"k":null} {"k":"x"} {"k":1}`
	cases := []operationCase{
		{odd, in, `{"k":1,"name":"n1"} {"k":2,"name":null} {"k":null,"name":null} {"k":1,"name":"n1"}`, "k|x|int"},
		{odd.Required().CacheSize(1), in, `{"k":1,"name":"n1"} {"k":1,"name":"n1"}`, "k|2|found nothing; k||found nothing; k|x|int"},
	}
	checkOperations(t, closedRows, cases)
	checkOperations(t, openRows, append(cases, operationCase{odd, `{"k":3} {"k":1,"name":"own"}`, `{"k":3,"name":"n3"}`, "name|own|two keys"}))
	_, err := closedRows(t, `{"k":1,"name":"own"}`).Rows(odd).Explain(t.Context())
	wantError(t, err, `a column "name" already`)
}

func TestLookupByTwoColumns(t *testing.T) {
	type pair struct{ A, B string }
	type joined struct{ AB string }
	f := openRows(t, `{"a":"x","b":"y"} {"a":"y","b":"x"}`).With("key", expr.Struct(expr.Col("a"), expr.Col("b")))
	wantRows(t, f.Rows(transformer.Lookup("key", func(_ context.Context, keys []pair) (map[pair]joined, error) {
		found := map[pair]joined{}
		for _, key := range keys {
			found[key] = joined{key.A + key.B}
		}
		return found, nil
	})).Select("AB"), `{"AB":"xy"} {"AB":"yx"}`, "")
}

func TestLookupBatchesAndRemembers(t *testing.T) {
	var calls [][]int
	lookup := transformer.Lookup("k", func(ctx context.Context, keys []int) (map[int]lookedUp, error) {
		if calls = append(calls, keys); len(calls) == 1 {
			return nil, batch.Transient(errBoom)
		}
		return findOdd(ctx, keys)
	}).ChunkSize(3)
	f := ids(10).With("k", expr.Col("id").Mod(5))
	for size, want := range map[int]string{5: "[[1 2 3] [1 2 3] [4 0]]", 1: "[[1 2 3] [1 2 3] [4 0] [1 2 3] [4]]"} {
		calls = nil
		_, err := f.Rows(lookup.CacheSize(size)).Run(t.Context(), flow.ChunkSize(5), flow.Retry(batch.Retry(2)))
		if got := fmt.Sprint(calls); err != nil || got != want {
			t.Errorf("a cache of %d: asked for %s (%v), want %s", size, got, err, want)
		}
	}
	calls = nil
	if _, err := f.Rows(lookup).Run(t.Context()); !errors.Is(err, errBoom) {
		t.Errorf("got %v, want the function's error", err)
	}
}

func TestEachRefusesOneRowAndRetriesFromAnother(t *testing.T) {
	var calls []int64
	f := ids(5).Load(loader.Each(func(_ context.Context, row rows.Row) error {
		switch calls = append(calls, idOf(row)); len(calls) {
		case 2:
			return errBoom
		case 4:
			return batch.Transient(errBoom)
		}
		return nil
	}))
	var skipped loader.Memory
	report, err := f.Run(t.Context(), flow.Skip(1, &skipped), flow.Retry(batch.Retry(2)))
	if c := report.Counts; err != nil || c.Written != 4 || c.WriteSkipped != 1 || !slices.Equal(calls, []int64{1, 2, 3, 4, 4, 5}) {
		t.Errorf("calls %v, counts %+v, %v", calls, c, err)
	}
	wantRejected(t, skipped.Rows(), "||boom")
	calls = nil
	_, err = f.Run(t.Context())
	if wantError(t, err, "rows[1]: boom"); len(calls) != 2 {
		t.Errorf("the calls %v went on after the failure", calls)
	}
}
