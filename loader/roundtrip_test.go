package loader_test

import (
	"context"
	"errors"
	"fmt"
	"log"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// awkwardRows returns rows of the types that both CSV and JSON keep.
func awkwardRows(r *rand.Rand, n int) []rows.Row {
	texts := []string{"", "NA", "N/A", "NULL", `\N`, "007", `"`, ",", "\n", "\r\n", "\r", " ", "\x00", "\ufeff", "żółć 東京"}
	list := make([]rows.Row, n)
	for i := range list {
		entries := []entry.Entry{
			entry.String("text,\n", texts[r.IntN(len(texts))]+texts[r.IntN(len(texts))*r.IntN(2)]),
			entry.Int("int", int64(r.Uint64())>>r.IntN(64)),
			entry.Float("price", float64(r.IntN(1000))/100*float64(r.IntN(5))),
			entry.Float("float", math.Ldexp(r.NormFloat64(), r.IntN(200)-100)),
			entry.Bool("NA", r.IntN(2) == 0),
		}
		if i == 0 {
			entries[0] = entry.String(entries[0].Name, "surely text")
		} else if k := r.IntN(2 * len(entries)); k < len(entries) {
			entries[k] = entry.Null(entries[k].Name)
		}
		list[i] = rows.NewRow(entries...)
	}
	return list
}

func checkReadsBack(t *testing.T, source flow.Flow, target loader.Loader, back extractor.Extractor, seed uint64) {
	t.Helper()
	want, err := source.Load(target).Fetch(t.Context(), flow.ChunkSize(1+int(seed*seed)), flow.Workers(1+int(seed%4)))
	if err != nil {
		t.Fatal(err)
	}
	got, err := flow.Extract(back).Fetch(t.Context())
	if err != nil || got.Len() != want.Len() {
		t.Fatalf("seed %d, %v: %d rows of %d: %v", seed, target, got.Len(), want.Len(), err)
	}
	for i := range want.Len() {
		if !got.Row(i).Equal(want.Row(i)) {
			t.Fatalf("seed %d, %v, row %d:\n got %q\nwant %q", seed, target, i, got.Row(i).Entries(), want.Row(i).Entries())
		}
	}
}

func TestJSONReadsBackTheSame(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	for seed := range uint64(12) {
		r := rand.New(rand.NewPCG(seed, 0))
		list := awkwardRows(r, 200)
		for i, row := range list {
			entries := append(row.Entries(), entry.JSON("raw", `{"a":[1.50,null]}`))
			r.Shuffle(len(entries), func(i, j int) { entries[i], entries[j] = entries[j], entries[i] })
			list[i] = rows.NewRow(entries[:r.IntN(len(entries)+1)]...)
		}
		source := flow.Extract(extractor.Rows(list...))
		checkReadsBack(t, source, loader.NDJSON(path), extractor.JSON(path), seed)
		checkReadsBack(t, source, loader.JSON(path+".gz"), extractor.JSON(path+".gz"), seed)
	}
}

func TestCSVReadsBackTheSame(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	for seed := range uint64(12) {
		source := flow.Extract(extractor.Rows(awkwardRows(rand.New(rand.NewPCG(seed, 0)), 200)...))
		checkReadsBack(t, source, loader.CSV(path), extractor.CSV(path), seed)
		checkReadsBack(t, source, loader.CSV(path+".zst").Separator(';').CRLF(), extractor.CSV(path+".zst").Separator(';'), seed)
		for _, name := range []string{"text,\n", "int"} { // a null is an empty line
			checkReadsBack(t, source.Select(name), loader.CSV(path), extractor.CSV(path), seed)
		}
	}
}

func TestLateKeyReachesCSVThroughPartitionsAndARestart(t *testing.T) {
	const n = 30000
	var documents, want strings.Builder
	want.WriteString("id,note,coupon\n")
	for id := range n {
		fmt.Fprintf(&documents, "{\"id\":%d,\"note\":\"東京\\n\"}\n", id)
		fmt.Fprintf(&want, "%d,\"東京\n\",\n", id)
	}
	fmt.Fprintf(&documents, `{"coupon":"K9","id":%d}`, n)
	fmt.Fprintf(&want, "%d,,K9\n", n)
	for _, partitions := range []int{1, 3} {
		dir := t.TempDir()
		in, out := filepath.Join(dir, "in.ndjson"), filepath.Join(dir, "out.csv")
		if err := errors.Join(os.WriteFile(in, []byte(documents.String()), 0o600), os.WriteFile(out, []byte("old"), 0o600)); err != nil {
			t.Fatal(err)
		}
		options := []flow.Option{flow.Job(batch.InMemory(), "copy", nil), flow.ChunkSize(1000), flow.Partitions(partitions)}
		for _, run := range []struct {
			err  error
			file string
		}{{errors.New("injected"), "old"}, {nil, want.String()}} {
			_, err := flow.Extract(extractor.JSON(in)).Map(func(r rows.Row) (rows.Row, error) {
				if id, _ := r.Get("id"); id.Int() == n-2500 {
					return r, run.err
				}
				return r, nil
			}).Load(loader.CSV(out)).Run(t.Context(), options...)
			if got, _ := os.ReadFile(out); !errors.Is(err, run.err) || string(got) != run.file {
				t.Fatalf("%d partitions: got %v and %d bytes, want %v and %d", partitions, err, len(got), run.err, len(run.file))
			}
		}
		if left, _ := filepath.Glob(filepath.Join(dir, "*")); !slices.Equal(left, []string{in, out}) {
			t.Errorf("the run left %q", left)
		}
	}
}

func ExampleCSVTo() {
	documents := strings.NewReader(`{"id":1,"note":""} {"id":2,"note":null} {"id":3,"coupon":"K9, half"}`)
	if _, err := flow.Extract(extractor.JSONFrom(documents)).Load(loader.CSVTo(os.Stdout)).Run(context.Background()); err != nil {
		log.Fatal(err)
	}
	// Output:
	// id,note,coupon
	// 1,"",
	// 2,,
	// 3,,"K9, half"
}
