package flow_test

import (
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

func randomSource(t *testing.T, r *rand.Rand) extractor.Extractor {
	t.Helper()
	var text strings.Builder
	n, csv := pick(r, 0, 1, 40, 40, 900, 12_000), r.IntN(2) == 0
	if csv {
		text.WriteString("id,n,note\n")
	}
	for id := range n {
		number, note := pick(r, "1", "2", "-7", "2.5", "0", "30", "4", "5"), pick(r, "a", "żółć\n\"x\",", "", strings.Repeat("long ", 20))
		switch {
		case r.IntN(n) == 0 && r.IntN(2) == 0:
			text.WriteString("{malformed,,,\n")
		case csv:
			fmt.Fprintf(&text, "%d,%s,\"%s\"\n", id, pick(r, number, number, ""), strings.ReplaceAll(note, `"`, `""`))
		default:
			fmt.Fprintf(&text, pick(r, `{"id":%d,"n":%s,"note":%q}`, `{"note":%[3]q,"n":%[2]s,"id":%[1]d}`, `{"id":%d,"other":%s,"note":[%q]}`)+"\n", id, number, note)
		}
	}
	if csv {
		return extractor.CSV(write(t, "in.csv", text.String()))
	}
	return extractor.JSON(write(t, "in.ndjson", text.String()))
}

func randomFlow(t *testing.T, r *rand.Rand) flow.Flow {
	t.Helper()
	f, n := flow.Extract(randomSource(t, r)), expr.Col("n")
	for range r.IntN(5) {
		f = pick(r,
			f.Filter(n.Gt(r.IntN(5))), f.Filter(expr.Col("id").Mod(3).Ne(0)), f.With("n", n.Mul(2)), f.With("q", expr.Lit(1).Div(n)),
			f.Limit(r.IntN(1<<r.IntN(13))), f.Select("note", "id", "n"), f.Drop("note"), f.Rename("note", "text"), f.Map(failOn(int64(r.IntN(99)))),
			f.Map(func(row rows.Row) (rows.Row, error) {
				return row.With(entry.Int(fmt.Sprint("k", idOf(row)%3), idOf(row))), nil
			}),
		)
	}
	return f
}

// Either the bytes, the rejects and the counts are the same, or the error is, with its partition named.
func TestSettingsChangeNothing(t *testing.T) {
	succeeded := 0
	for seed := range uint64(120) {
		r := rand.New(rand.NewPCG(seed, 0))
		dir := t.TempDir()
		out, rejects := filepath.Join(dir, "out"), filepath.Join(dir, "rejects")
		f, skip := randomFlow(t, r).Load(pick[loader.Loader](r, loader.CSV(out), loader.NDJSON(out), loader.JSON(out))), r.IntN(2) == 0
		outcome := func(options ...flow.Option) string {
			if skip {
				options = append(options, flow.Skip(1e9, loader.CSV(rejects)))
			}
			report, err := f.Run(t.Context(), options...)
			if err != nil {
				return err.Error()
			}
			succeeded++
			result := fmt.Sprintf("%+v\n%s", rowCounts(report.Counts), read(t, out))
			if skip {
				result += read(t, rejects)
			}
			return result
		}
		want := outcome(flow.Workers(1))
		size, workers, partitions := pick(r, 3, 64, 1000), 1+r.IntN(5), pick(r, 1, 1, 4)
		if got := outcome(flow.ChunkSize(size), flow.Workers(workers), flow.Partitions(partitions)); got != want && (partitions == 1 || !strings.Contains(got, ": "+want)) {
			t.Errorf("seed %d, size %d, %d workers, %d partitions:\n got %.700s\nwant %.700s", seed, size, workers, partitions, got, want)
		}
	}
	if succeeded < 100 {
		t.Errorf("only %d runs succeeded", succeeded)
	}
}

func TestFilterGivesTheSameRowsAtTheSource(t *testing.T) {
	var text strings.Builder
	r := rand.New(rand.NewPCG(1, 0))
	text.WriteString("note,id,last\r\n")
	for id := range 30_000 {
		fmt.Fprintf(&text, "%s,%d,%s\r\n", pick(r, "", `""`, `"a,""b"""`, "plain", strings.Repeat("long", 30)), id, pick(r, "", "x", `"y"`))
	}
	source, id := flow.Extract(extractor.CSV(write(t, "in.csv", text.String()))), expr.Col("id")
	for _, condition := range []expr.Expr{id.Mod(7).Eq(0), id.Eq(29_999), id.Gt(9), expr.Col("last").Eq("y")} {
		if got := ndjson(t, source.Filter(condition)); got == "" || got != ndjson(t, source.Rows(new(meter)).Filter(condition)) {
			t.Errorf("%s gives other rows", condition)
		}
	}
}
