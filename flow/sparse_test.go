package flow_test

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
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
			if got := narrowLines(t, c.flow(), options); got != c.want {
				t.Errorf("%s, with %d options:\n got %.400q\nwant %.400q", name, len(options), got, c.want)
			}
		}
	}
}

// narrowLines returns a flow's rows as lines of JSON, and fails the test if a chunk has far more slots than values.
func narrowLines(t *testing.T, f flow.Flow, options []flow.Option) string {
	t.Helper()
	var got strings.Builder
	for chunk, err := range f.Load(loader.NDJSONTo(&got)).Chunks(t.Context(), options...) {
		expect.Is(t, err, nil)
		if columns := chunk.Schema().Len(); chunk.Len()*columns > 100_000 {
			t.Fatalf("a chunk has %d rows of %d columns", chunk.Len(), columns)
		}
	}
	return got.String()
}

func TestJoinsKeepEverNewKeys(t *testing.T) {
	const n, matched, nullKeys = 1500, 1480, 1000
	documents := func(text string) flow.Flow { return flow.Extract(extractor.JSONFrom(strings.NewReader(text))) }
	text := everNewKeys(n, func(i int) int { return i })
	lines := strings.SplitAfter(text, "\n")[:n]
	var ids, idFirst []string
	nulls := []string{`"g":null`}
	for i, line := range lines {
		id := fmt.Sprintf(`"id":%d`, i)
		ids, idFirst = append(ids, "{"+id+"}\n"), append(idFirst, "{"+id+","+strings.Replace(line[1:], id+",", "", 1))
		if i%7 != 0 && len(nulls) < nullKeys-1 { // the id is one of them
			nulls = append(nulls, fmt.Sprintf(`"key%d":null`, i))
		}
	}
	few, many, on := documents(strings.Join(ids[:matched], "")+`{"id":-1}`), documents(text), flow.On("id")
	alone := `{"id":-1,` + strings.Join(nulls, ",") + "}\n"
	for name, c := range map[string]struct {
		flow flow.Flow
		want []string
	}{
		"inner":       {few.Join(many, on), idFirst[:matched]},
		"left":        {few.LeftJoin(many, on), slices.Concat(idFirst[:matched], []string{alone})},
		"right":       {few.RightJoin(many, on), idFirst},
		"full":        {few.FullJoin(many, on), slices.Concat(idFirst[:matched], []string{alone}, idFirst[matched:])},
		"inner, left": {many.Join(few, on), lines[:matched]},
		"full, left":  {many.FullJoin(few, on), slices.Concat(lines, []string{alone})},
	} {
		ways := [][]flow.Option{nil}
		if name == "full" || name == "inner, left" {
			ways = append(ways, []flow.Option{flow.MemoryLimit(2 << 20), flow.ChunkSize(97)}) // in parts
		}
		for _, options := range ways {
			if got, want := narrowLines(t, c.flow, options), strings.Join(c.want, ""); got != want {
				t.Errorf("%s, with %d options:\n got …%q\nwant …%q", name, len(options), got[max(len(got)-400, 0):], want[len(want)-400:])
			}
		}
	}
}

func TestOneChunkOfEverNewKeysIsRefused(t *testing.T) {
	const n = 100_000
	documents := flow.Extract(extractor.JSONFrom(strings.NewReader(everNewKeys(n, func(i int) int { return i }))))
	seen := 0
	_, err := documents.Map(func(r rows.Row) (rows.Row, error) { seen++; return r, nil }).Fetch(t.Context(), flow.Workers(1))
	if expect.Says(t, err, "different keys, too many for one chunk"); seen > n/2 {
		t.Errorf("the refusal came after %d rows", seen)
	}
	_, err = documents.Limit(15_000).Rebatch(15_000).Load(loader.NDJSONTo(io.Discard)).Run(t.Context())
	expect.Says(t, err, "Select the keys that you need")
}
