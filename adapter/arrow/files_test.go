package arrow_test

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/rowmill/rowmill/adapter/arrow"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testrows"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func documents(text string) flow.Flow {
	return flow.Extract(extractor.JSONFrom(strings.NewReader(text)))
}

func run(t *testing.T, f flow.Flow, options ...flow.Option) flow.Report {
	t.Helper()
	report, err := f.Run(t.Context(), options...)
	expect.Is(t, err, nil)
	return report
}

func fetch(t *testing.T, source extractor.Extractor, options ...flow.Option) rows.Rows {
	t.Helper()
	got, err := flow.Extract(source).Fetch(t.Context(), options...)
	expect.Is(t, err, nil)
	return got
}

func gives(t *testing.T, f flow.Flow, want string) {
	t.Helper()
	var out strings.Builder
	run(t, f.Load(loader.NDJSONTo(&out)))
	expect.Equal(t, strings.ReplaceAll(strings.TrimSpace(out.String()), "\n", " "), want)
}

// writeRandom writes every scalar type and some nested ones, in one of all the ways.
func writeRandom(t *testing.T, seed uint64) (string, rows.Rows) {
	t.Helper()
	r := rand.New(rand.NewPCG(seed, 0))
	types := append([]entry.Type{}, testrows.Scalars...)
	for range 10 {
		types = append(types, testrows.RandomType(r, 0))
	}
	want, path := testrows.Random(r, testrows.Pick(r, 0, 1, 70, 300), types), filepath.Join(t.TempDir(), "t.arrow")
	target := arrow.Write(path)
	if seed%2 == 1 {
		path += "s"
		target = arrow.Write(path).Stream()
	}
	target = target.Compression([]arrow.Codec{arrow.Uncompressed, arrow.LZ4, arrow.Zstd}[seed%3])
	run(t, flow.Extract(extractor.Chunks(want)).Load(target), flow.ChunkSize(20+r.IntN(200)), flow.Partitions(1+r.IntN(3)))
	return path, want
}

func TestEveryTypeComesBack(t *testing.T) {
	for seed := range uint64(24) {
		path, want := writeRandom(t, seed)
		testrows.Same(t, fetch(t, arrow.Read(path), flow.Partitions(1+int(seed%4))), want)
		data, err := os.ReadFile(path)
		expect.Is(t, err, nil)
		testrows.Same(t, fetch(t, arrow.ReadFrom(io.MultiReader(bytes.NewReader(data)))), want)
	}
}

func TestDocumentsGetEveryColumn(t *testing.T) {
	for size := 1; size <= 3; size++ {
		path := filepath.Join(t.TempDir(), "t.arrow")
		run(t, documents(`{"a":1,"n":null} {"a":2.5,"b":"x"} {"b":[1],"c":true}`).Load(arrow.Write(path)), flow.ChunkSize(size))
		gives(t, flow.Extract(arrow.Read(path)).Drop("a"), `{"n":null,"b":null,"c":null} {"n":null,"b":"x","c":null} {"n":null,"b":[1],"c":true}`)
		gives(t, flow.Extract(arrow.Read(path)).Filter(expr.Col("a").In(1, 2.5)).Select("b"), `{"b":null} {"b":"x"}`)
	}
}

func TestFilesAreUnitedByName(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"a": `{"n":9007199254740993,"x":1}`, "b": ``, "c": `{"s":"c","n":1e300,"x":true}`} {
		run(t, documents(text).Load(arrow.Write(filepath.Join(dir, name+".arrow"))))
	}
	f := flow.Extract(arrow.Read(filepath.Join(dir, "*.arrow")))
	gives(t, f.Select("s"), `{"s":null} {"s":"c"}`)
	_, err := f.Fetch(t.Context())
	expect.Says(t, err, `c.arrow: column "x" is bool here, and int64 in the files before`)
	_, err = f.Select("n").Fetch(t.Context())
	expect.Says(t, err, "1 of batch 1")
	counts := run(t, f.Select("n").Load(&loader.Memory{}), flow.Skip(1, &loader.Memory{})).Counts
	expect.Equal(t, [2]int64{counts.Written, counts.Skipped}, [2]int64{1, 1})
}

func TestFoldersAreWrittenAndPruned(t *testing.T) {
	dir := t.TempDir()
	run(t, documents(`{"k":"a","n":1} {"k":"b","n":2} {"k":"c","n":3} {"k":"b","n":4}`).Load(arrow.Write(dir).PartitionBy("k").MaxRows(1)))
	f := flow.Extract(arrow.Read(dir)).Filter(expr.Col("k").Eq("b"))
	gives(t, f, `{"n":2,"k":"b"} {"n":4,"k":"b"}`)
	expect.Equal(t, run(t, f).Counts.Read, 2)
}

func TestAFailedJobGoesOnFromItsCheckpoint(t *testing.T) {
	var text strings.Builder
	for id := range 100 {
		fmt.Fprintf(&text, `{"id":%d,"word":"w%[1]d"}`, id)
	}
	in, out := filepath.Join(t.TempDir(), "in.arrow"), filepath.Join(t.TempDir(), "out.arrow")
	run(t, documents(text.String()).Load(arrow.Write(in)), flow.ChunkSize(30))
	for _, partitions := range []int{1, 2} {
		for _, loose := range []bool{false, true} {
			f, failAt, calls := flow.Extract(arrow.Read(in)), int64(0), make([]int, 100)
			if loose {
				f = f.Map(func(r rows.Row) (rows.Row, error) { return r, nil })
			}
			f = f.Load(arrow.Write(out)).Map(func(r rows.Row) (rows.Row, error) {
				id, err := rows.Value[int64](r, "id")
				if calls[id]++; id == failAt {
					err = errors.New("boom")
				}
				return r, err
			})
			options := []flow.Option{flow.Job(batch.InMemory(), "job", nil), flow.ChunkSize(7), flow.Partitions(partitions)}
			for _, failAt = range []int64{45, 46, 55} {
				_, err := f.Run(t.Context(), options...)
				expect.Says(t, err, "boom")
			}
			failAt = -1
			run(t, f, options...)
			testrows.Same(t, fetch(t, arrow.Read(out)), fetch(t, arrow.Read(in)))
			expect.Equal(t, calls[35], 1)
		}
	}
}

func TestDamageIsNeverACrash(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for seed := range uint64(6) {
		path, _ := writeRandom(t, seed)
		whole, err := os.ReadFile(path)
		expect.Is(t, err, nil)
		read := func(data []byte) error {
			_, err := flow.Extract(arrow.ReadFrom(bytes.NewReader(data))).Fetch(t.Context())
			if err != nil && strings.Contains(err.Error(), "panic") {
				t.Errorf("seed %d: %.2000v", seed, err)
			}
			return err
		}
		expect.Says(t, read(whole[:len(whole)-11]), "cut short")
		for range 60 {
			data := bytes.Clone(whole)
			data[r.IntN(len(data))] ^= 1 << r.IntN(8)
			_ = read(data) // the format has no checksum, so a changed value may well be read
		}
	}
	_, err := flow.Extract(arrow.ReadFrom(strings.NewReader("id,word\n1,a\n"))).Fetch(t.Context())
	expect.Says(t, err, "neither an Arrow IPC file nor a stream")
}
