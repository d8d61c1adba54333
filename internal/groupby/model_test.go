package groupby_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

// A record has its fields as CSV spells them. An empty one is null.
type record struct{ id, number, word, v, text string }

func randomRecords(r *rand.Rand) []record {
	records, keys := make([]record, []int{40, 1500, 6000}[r.IntN(3)]), []int{3, 200, 4000}[r.IntN(3)]
	maybe := func(text string) string { return []string{"", text}[min(r.IntN(8), 1)] }
	for i := range records {
		key := r.IntN(keys) * min(r.IntN(4), 1)
		records[i] = record{
			strconv.Itoa(i), maybe(strconv.Itoa(key)), maybe(strings.Repeat("é", 1+key%2*9)),
			maybe(fmt.Sprint(float64(r.IntN(400)-200) / 4)), maybe("t" + strconv.Itoa(r.IntN(500))),
		}
	}
	return records
}

func writeRecords(t *testing.T, records []record, asJSON bool) extractor.Extractor {
	t.Helper()
	var text strings.Builder
	if !asJSON {
		text.WriteString("id,number,word,v,text\n")
	}
	for _, r := range records {
		if !asJSON {
			fmt.Fprintf(&text, "%s,%s,%s,%s,%s\n", r.id, r.number, r.word, r.v, r.text)
			continue
		}
		members := []string{`"id":` + r.id, `"number":` + r.number, `"word":"` + r.word + `"`, `"v":` + r.v, `"text":"` + r.text + `"`}
		members = slices.DeleteFunc(members, func(m string) bool { return strings.HasSuffix(m, ":") || strings.HasSuffix(m, `""`) })
		fmt.Fprintf(&text, "{%s}\n", strings.Join(members, ","))
	}
	path := filepath.Join(t.TempDir(), "in")
	if err := os.WriteFile(path, []byte(text.String()), 0o600); err != nil {
		t.Fatal(err)
	}
	if asJSON {
		return extractor.JSON(path)
	}
	return extractor.CSV(path)
}

func groupsOf(records []record, key func(record) string) (groups [][]record) {
	index := map[string]int{}
	for _, r := range records {
		k, ok := index[key(r)]
		if !ok {
			k, index[key(r)], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[k] = append(groups[k], r)
	}
	return groups
}

func valuesIn(group []record) (numbers []float64, texts []string) {
	for _, r := range group {
		if f, err := strconv.ParseFloat(r.v, 64); err == nil {
			numbers = append(numbers, f)
		}
		if r.text != "" {
			texts = append(texts, r.text)
		}
	}
	return numbers, texts
}

func unlessEmpty[T, R any](values []T, f func([]T) R) string {
	if len(values) == 0 {
		return ""
	}
	return fmt.Sprint(f(values))
}

func sum(numbers []float64) (total float64) {
	for _, f := range numbers {
		total += f
	}
	return total
}

func median(numbers []float64) float64 {
	slices.Sort(numbers)
	return (numbers[(len(numbers)-1)/2] + numbers[len(numbers)/2]) / 2
}

func byBoth(r record) string { return r.number + "," + r.word }

// An operation is a flow, and the line that it gives for each group.
type operation struct {
	flow func(flow.Flow) flow.Flow
	key  func(record) string
	line func(group []record) []string
}

var text = expr.Col("text")

func firstRow(g []record) []string { return []string{g[0].id, g[0].text} }

var operations = []operation{
	{func(f flow.Flow) flow.Flow {
		return f.GroupBy("number", "word").Aggregate(expr.Count(), v.Sum(), v.Max(), text.Min(), text.First(), text.Last(), expr.Col("id").Last())
	}, byBoth, func(g []record) []string {
		numbers, texts := valuesIn(g)
		return []string{
			byBoth(g[0]), strconv.Itoa(len(g)), unlessEmpty(numbers, sum), unlessEmpty(numbers, slices.Max), unlessEmpty(texts, slices.Min),
			unlessEmpty(texts, func(s []string) string { return s[0] }), unlessEmpty(texts, func(s []string) string { return s[len(s)-1] }), g[len(g)-1].id,
		}
	}},
	{func(f flow.Flow) flow.Flow {
		return f.GroupBy("number").Aggregate(text.CountDistinct(), v.Median(), text.StringJoin("+"))
	}, func(r record) string { return r.number }, func(g []record) []string {
		numbers, texts := valuesIn(g)
		return []string{g[0].number, strconv.Itoa(len(slices.Compact(slices.Sorted(slices.Values(texts))))), unlessEmpty(numbers, median), strings.Join(texts, "+")}
	}},
	{func(f flow.Flow) flow.Flow {
		return f.GroupBy("word").Aggregate(expr.Col("id").CountDistinct(), v.Median())
	}, func(r record) string { return r.word }, func(g []record) []string {
		numbers, _ := valuesIn(g)
		return []string{g[0].word, strconv.Itoa(len(g)), unlessEmpty(numbers, median)}
	}},
	{func(f flow.Flow) flow.Flow {
		return f.GroupBy("number").Pivot("word", expr.Count(), "é", nil)
	}, func(r record) string { return r.number }, func(g []record) []string {
		counts := map[string]int{}
		for _, r := range g {
			counts[r.word]++
		}
		return []string{g[0].number, strconv.Itoa(counts["é"]), strconv.Itoa(counts[""])}
	}},
	{func(f flow.Flow) flow.Flow { return f.Distinct("number", "word").Select("id", "text") }, byBoth, firstRow},
	{func(f flow.Flow) flow.Flow { return f.Unique("number", "word").Select("id", "text") }, byBoth, firstRow},
	{func(f flow.Flow) flow.Flow {
		return f.Drop("id", "v", "text").Distinct().Select("number", "word")
	}, byBoth, func(g []record) []string { return []string{byBoth(g[0])} }},
}

func (o operation) model(records []record) (lines []string) {
	for _, group := range groupsOf(records, o.key) {
		lines = append(lines, strings.Join(o.line(group), ","))
	}
	return lines
}

var errInjected = errors.New("injected")

// TestAgainstModel runs each operation under random settings, some as jobs that fail at a few calls and restart.
func TestAgainstModel(t *testing.T) {
	for seed := range uint64(6 * len(operations)) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			r := rand.New(rand.NewPCG(seed, 0))
			op, records := operations[int(seed)%len(operations)], randomRecords(r)
			spills, out := t.TempDir(), filepath.Join(t.TempDir(), "out.csv")
			f := op.flow(flow.Extract(writeRecords(t, records, r.IntN(2) == 0))).Load(loader.CSV(out))
			var callsLeft atomic.Int64
			hook := fault.Hook(func(point string) error {
				if callsLeft.Add(-1) == 0 && !strings.Contains(point, "discard") {
					return errInjected
				}
				return nil
			})
			options := []flow.Option{
				flow.Workers(1 + r.IntN(9)), flow.Partitions(1 + r.IntN(2)*r.IntN(4)), flow.ChunkSize(1 + len(records)/(1+r.IntN(8))),
				flow.MemoryLimit([]int64{1, 2 << 20, 1 << 30}[r.IntN(3)]), flow.SpillTo(hook.Store(storage.Local()), spills),
				flow.Skip(int64(len(records)), loader.NDJSON(out+".rejects")),
			}
			failures := 0
			if r.IntN(2) == 0 {
				failures, options = 3, append(options, flow.Job(batch.InMemory(), "group", nil))
			}
			var report flow.Report
			err := errInjected
			for ; errors.Is(err, errInjected); failures-- {
				if callsLeft.Store(0); failures > 0 {
					callsLeft.Store(1 + r.Int64N(10<<r.IntN(7)))
				}
				report, err = f.Run(t.Context(), options...)
			}
			if err != nil {
				t.Fatal(err)
			}
			want := op.model(records)
			got := strings.Split(strings.ReplaceAll(strings.ReplaceAll(read(t, out), ".0,", ","), ".0\n", "\n"), "\n")
			if diff := cmp.Diff(want, got[1:len(got)-1]); diff != "" {
				t.Errorf("-want +got:\n%.2000s", diff)
			}
			if c := report.Counts; c.Read != int64(len(records)) || c.Written != int64(len(want)) || c.Read != c.Written+c.Aggregated+c.Filtered+c.Skipped {
				t.Errorf("%d records gave %d lines, and the counts %+v", len(records), len(want), c)
			}
			wantNoFiles(t, spills)
		})
	}
}
