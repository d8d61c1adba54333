package flow_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
)

// everNewKeys returns documents that each have a key of their own, with values of every kind.
func everNewKeys(n int, id func(line int) int) string {
	values := []string{`1`, `-0.0`, `"x"`, `""`, `null`, `true`, `[1,{"a":2.50}]`, `0.10000000000000001`, `9007199254740993`, `1e999`}
	var text strings.Builder
	for line := range n {
		if i := id(line); i%7 == 0 {
			fmt.Fprintf(&text, "{\"id\":%d,\"g\":1}\n", i)
		} else {
			fmt.Fprintf(&text, "{\"key%d\":%s,\"id\":%d,\"g\":1}\n", i, values[i%len(values)], i)
		}
	}
	return text.String()
}

func TestEverNewKeysStayInNarrowChunks(t *testing.T) {
	const n = 1200
	shuffled, ordered := everNewKeys(n, func(i int) int { return i * 7919 % n }), everNewKeys(n, func(i int) int { return i })
	documents := func(text string) flow.Flow { return flow.Extract(extractor.JSONFrom(strings.NewReader(text))) }
	byID := expr.Col("id").Asc()
	for name, c := range map[string]struct {
		flow func() flow.Flow
		want string
	}{
		"sort":           {func() flow.Flow { return documents(shuffled).SortBy(byID) }, ordered},
		"top":            {func() flow.Flow { return documents(shuffled).SortBy(byID).Limit(900) }, everNewKeys(900, func(i int) int { return i })},
		"distinct":       {func() flow.Flow { return documents(shuffled + ordered).Distinct("id") }, shuffled},
		"distinct whole": {func() flow.Flow { return documents(shuffled + ordered).Distinct() }, shuffled},
	} {
		for _, options := range [][]flow.Option{nil, {flow.MemoryLimit(1), flow.ChunkSize(97)}} {
			var got strings.Builder
			for chunk, err := range c.flow().Load(loader.NDJSONTo(&got)).Chunks(t.Context(), options...) {
				if err != nil {
					t.Fatalf("%s: %v", name, err)
				}
				if columns := chunk.Schema().Len(); chunk.Len()*columns > 100_000 {
					t.Fatalf("%s: a chunk has %d rows of %d columns", name, chunk.Len(), columns)
				}
			}
			if got.String() != c.want {
				t.Errorf("%s, with %d options:\n got %.400q\nwant %.400q", name, len(options), got.String(), c.want)
			}
		}
	}
}

func TestJoinInPartsKeepsEverNewKeys(t *testing.T) {
	text := everNewKeys(1000, func(i int) int { return i })
	var ids, got strings.Builder
	for i := range 1000 {
		fmt.Fprintf(&ids, "{\"id\":%d}\n", i)
	}
	joined := flow.Extract(extractor.JSONFrom(strings.NewReader(text))).
		Join(flow.Extract(extractor.JSONFrom(strings.NewReader(ids.String()))), flow.On("id"))
	if _, err := joined.Load(loader.NDJSONTo(&got)).Run(t.Context(), flow.MemoryLimit(1)); err != nil || got.String() != text {
		t.Errorf("got %.400q, %v\nwant %.400q", got.String(), err, text)
	}
}
