package parquet_test

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/batch"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

const unevenDocuments = `{"id":1,"n":1,"mixed":1,"none":null}
{"id":2,"n":2,"mixed":2.5}
{"id":3,"n":2.5,"mixed":"1"}
{"id":4,"mixed":{"a":[1]}}
{"late":true,"id":5}
`

func checkUnevenDocuments(t *testing.T, path string) {
	t.Helper()
	got := fetch(t, read(path))
	if want := "{id: int64, n: float64, mixed: json, none: null, late: bool}"; got.Schema().String() != want {
		t.Fatalf("got %v, want %s", got.Schema(), want)
	}
	for name, want := range map[string]string{
		"id": "1 2 3 4 5", "mixed": `1 2.5 "1" {"a":[1]} null`, "late": "null null null null true",
	} {
		if spelled(got, name) != want {
			t.Errorf("%s: got %s, want %s", name, spelled(got, name), want)
		}
	}
	if n := values(got, "n"); n[0].Float() != 1 || n[2].Float() != 2.5 || !n[3].IsNull() {
		t.Errorf("n: got %v", n)
	}
}

func TestDocumentsEndUpWithEveryColumn(t *testing.T) {
	checkUnevenDocuments(t, write(t, documents(unevenDocuments)))
	for size := 1; size <= 3; size++ { // each checkpoint ends a row group
		checkUnevenDocuments(t, write(t, documents(unevenDocuments), flow.ChunkSize(size), flow.Partitions(size), flow.Job(batch.InMemory(), "job", nil)))
	}
}

func TestKeyThatAppearsAfterAWholeRowGroup(t *testing.T) {
	const n = 140_000
	got := fetch(t, read(write(t, documents(strings.Repeat(`{"id":1}`+"\n", n)+`{"id":2,"coupon":"K9"}`))))
	if c := got.ColumnOrNull("coupon"); got.Len() != n+1 || c.Valid.Count(c.Len) != 1 || c.Text(n) != "K9" {
		t.Errorf("got %d rows of %v", got.Len(), got.Schema())
	}
}

func TestNestedValuesOfManyTypes(t *testing.T) {
	one, half, text := entry.Int("a", 1), entry.Float("a", 0.5), entry.String("b", "1")
	got := fetch(t, read(write(t, from(must(rows.Of(
		rows.NewRow(entry.List("numbers", one.Value, half.Value), entry.List("mixed", one.Value, text.Value), entry.Struct("object", one), entry.Struct("empty")),
		rows.NewRow(entry.List("numbers"), entry.Struct("object", text)),
	))))))
	if want := "{numbers: list<float64>, mixed: json, object: struct<a: int64, b: string>, empty: json}"; got.Schema().String() != want {
		t.Errorf("got %v, want %s", got.Schema(), want)
	}
	if all := spelled(got, "mixed") + " " + spelled(got, "empty"); all != `[1,"1"] null {} null` {
		t.Errorf("got %s", all)
	}
}

func TestWhatCannotBeWrittenLeavesTheOldFile(t *testing.T) {
	path := write(t, documents(`{"old":1}`))
	to := parquet.Write(path)
	failsWith(t, documents(`{"n":9007199254740993}`+"\n"+`{"n":0.5}`).Load(to), `column "n"`, "9007199254740993")
	failsWith(t, documents(`{}`).Load(to), "no columns")
	nullKey := entry.Entry{Name: "m", Value: entry.Nested(entry.KindMap, nil, []entry.Value{{}, entry.Int("", 1).Value})}
	failsWith(t, from(must(rows.Of(rows.NewRow(nullKey)))).Load(to), `column "m"`, "null key")
	failsWith(t, documents(`{"a":1}`).Load(to.Compression("lzo")), `no codec "lzo"`)
	failsWith(t, documents(`{"a":1}`).Load(parquet.Write(path+".gz")), "Compression")
	if got := spelled(fetch(t, read(path)), "old"); got != "1" || len(must(os.ReadDir(filepath.Dir(path)))) != 1 {
		t.Errorf("got %s, beside %v", got, must(os.ReadDir(filepath.Dir(path))))
	}
}

func TestRowThatCannotBeWrittenIsSkippedOnRequest(t *testing.T) {
	row := func(id int, key entry.Value) rows.Row {
		return rows.NewRow(entry.Int("id", id), entry.Entry{Name: "m", Value: entry.Nested(entry.KindMap, nil, []entry.Value{key, key})})
	}
	key, rejects := entry.Int("", 1).Value, tempFile(t)
	path := write(t, from(must(rows.Of(row(1, key), row(2, entry.Value{}), row(3, key)))), flow.Skip(1, parquet.Write(rejects)))
	if got, skipped := spelled(fetch(t, read(path)), "id"), fetch(t, read(rejects)); got != "1 3" || skipped.Len() != 1 {
		t.Errorf("wrote %s and skipped %v", got, skipped)
	}
}

// TestRestartAfterEveryFault fails each call to the store or the repository in turn, and runs the job again.
func TestRestartAfterEveryFault(t *testing.T) {
	want := randomRows(rand.New(rand.NewPCG(3, 0)), 12, []entry.Type{entry.Int64Type, entry.ListType(entry.StringType)})
	input := write(t, from(want))
	for _, partitions := range []int{1, 2} {
		t.Run(fmt.Sprint(partitions), func(t *testing.T) {
			for n := int64(1); ; n++ {
				var calls atomic.Int64
				hook := fault.Hook(func(string) error {
					if calls.Add(1) == n {
						return errors.New("injected")
					}
					return nil
				})
				path, store := tempFile(t), hook.Store(storage.Local())
				f := flow.Extract(parquet.Read(input).Store(store)).Load(parquet.Write(path).Store(store))
				options := []flow.Option{flow.Job(hook.Repository(batch.InMemory()), "job", nil), flow.ChunkSize(4), flow.Partitions(partitions)}
				if _, err := f.Run(t.Context(), options...); err != nil {
					if _, err := f.Run(t.Context(), options...); err != nil && !errors.Is(err, batch.ErrAlreadyComplete) {
						t.Fatalf("after fault %d: %v", n, err)
					}
				}
				if sameRows(t, fetch(t, read(path)), want); calls.Load() < n {
					return
				}
			}
		})
	}
}

func TestRestartGoesOnFromTheCheckpoint(t *testing.T) {
	source, path := filepath.Join(t.TempDir(), "in.ndjson"), tempFile(t)
	if err := os.WriteFile(source, []byte(unevenDocuments), 0o600); err != nil {
		t.Fatal(err)
	}
	var seen []int64
	f := flow.Extract(extractor.JSON(source)).Map(func(row rows.Row) (rows.Row, error) {
		if seen = append(seen, must(rows.Value[int64](row, "id"))); len(seen) == 4 {
			return row, errors.New("injected")
		}
		return row, nil
	}).Load(parquet.Write(path))
	options := []flow.Option{flow.Job(batch.InMemory(), "job", nil), flow.ChunkSize(2)}
	if _, err := f.Run(t.Context(), options...); err == nil {
		t.Fatal("the first run did not fail")
	}
	if report, err := f.Run(t.Context(), options...); err != nil || report.Counts.Written != 5 || fmt.Sprint(seen) != "[1 2 3 4 3 4 5]" {
		t.Fatalf("saw %v: %+v, %v", seen, report.Counts, err)
	}
	checkUnevenDocuments(t, path)
}

func TestRowGroupsShrinkToFitTheMemoryLimit(t *testing.T) {
	want, groups := manyRows(), map[int64]int{}
	for _, limit := range []int64{1 << 30, 8 << 20} {
		path := write(t, from(want), flow.MemoryLimit(limit), flow.Workers(1), flow.ChunkSize(1000))
		sameRows(t, fetch(t, read(path)), want)
		groups[limit] = must(strconv.Atoi(duckDB(t, "SELECT num_row_groups FROM parquet_file_metadata('"+path+"')")))
	}
	if groups[1<<30] != 2 || groups[8<<20] < want.Size()/(1<<20) {
		t.Errorf("got these numbers of row groups by limit: %v", groups)
	}
}
