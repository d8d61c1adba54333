package loader_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/rowmill/rowmill/adapter/arrow"
	"github.com/rowmill/rowmill/adapter/avro"
	"github.com/rowmill/rowmill/adapter/excel"
	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/adapter/xml"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func sure[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fileLoader is the options that every file loader has.
type fileLoader[L any] interface {
	loader.Loader
	Store(storage.Store) L
	PartitionBy(...string) L
	MaxRows(int64) L
	MaxBytes(int64) L
	Append() L
	FailIfExists() L
	ReplaceKeys() L
}

// A place is the values of those options.
type place struct {
	Path              string
	Store             storage.Store
	PartitionBy       []string
	MaxRows, MaxBytes int64
	Mode              int
}

const appendRows, failIfExists, replaceKeys = 1, 2, 3

func configured[L fileLoader[L]](at func(string) L) func(place) loader.Loader {
	return func(f place) loader.Loader {
		l := at(f.Path).PartitionBy(f.PartitionBy...).MaxRows(f.MaxRows).MaxBytes(f.MaxBytes)
		if f.Store != nil {
			l = l.Store(f.Store)
		}
		return []L{l, l.Append(), l.FailIfExists(), l.ReplaceKeys()}[f.Mode]
	}
}

type fileFormat struct {
	write func(place) loader.Loader
	read  func(string) extractor.Extractor
}

func readJSON(path string) extractor.Extractor { return extractor.JSON(path) }

var fileFormats = map[string]fileFormat{
	"arrow":   {configured(arrow.Write), func(path string) extractor.Extractor { return arrow.Read(path) }},
	"csv":     {configured(loader.CSV), func(path string) extractor.Extractor { return extractor.CSV(path) }},
	"json":    {configured(loader.JSON), readJSON},
	"ndjson":  {configured(loader.NDJSON), readJSON},
	"parquet": {configured(parquet.Write), func(path string) extractor.Extractor { return parquet.Read(path) }},
}

// blockFormats are only put through crashes here: their packages test the rest.
var blockFormats = map[string]fileFormat{
	"avro":  {configured(avro.Write), func(path string) extractor.Extractor { return avro.Read(path) }},
	"excel": {configured(excel.Write), func(path string) extractor.Extractor { return excel.Read(path) }},
	"xml": {configured(xml.Write), func(path string) extractor.Extractor {
		return xml.Read(path).Schema(rows.NewSchema(entry.Field{Name: "id", Type: entry.Int64Type}, entry.Field{Name: "key", Type: entry.Int64Type}))
	}},
}

func eachFormat(t *testing.T, test func(t *testing.T, f fileFormat, path string)) {
	for name, f := range fileFormats {
		t.Run(name, func(t *testing.T) { test(t, f, filepath.Join(t.TempDir(), "out")) })
	}
}

// numbered gives the ids from up to to, each with a key and a note.
func numbered(from, to, keys int) flow.Flow {
	type item struct {
		ID   int64  `json:"id"`
		Key  int64  `json:"key"`
		Note string `json:"note"`
	}
	var items []item
	for id := from; id < to; id++ {
		items = append(items, item{int64(id), int64(id * 7919 % keys), fmt.Sprintf("note %x,\n", id*2654435761)})
	}
	return flow.Extract(extractor.Structs(items))
}

func (f fileFormat) load(t *testing.T, source flow.Flow, to place, options ...flow.Option) {
	t.Helper()
	if _, err := source.Load(f.write(to)).Run(t.Context(), options...); err != nil {
		t.Fatal(err)
	}
}

// lines spells each row, with its values' kinds and whatever the order of its columns.
func lines(ctx context.Context, f flow.Flow) (list []string, _ error) {
	got, err := f.Fetch(ctx)
	for row := range got.All() {
		var cells []string
		for _, e := range row.Entries() {
			cells = append(cells, fmt.Sprintf("%s=%v:%q", e.Name, e.Kind(), e.Value.String()))
		}
		slices.Sort(cells)
		list = append(list, strings.Join(cells, " "))
	}
	return list, err
}

func sortedLines(t *testing.T, f flow.Flow) []string {
	t.Helper()
	list, err := lines(t.Context(), f)
	if err != nil {
		t.Fatal(err)
	}
	slices.Sort(list)
	return list
}

func (f fileFormat) holds(t *testing.T, path string, source flow.Flow) {
	t.Helper()
	got, want := sortedLines(t, flow.Extract(f.read(path))), sortedLines(t, source)
	for i := range max(len(got), len(want)) {
		if i >= len(got) || i >= len(want) || got[i] != want[i] {
			t.Fatalf("%d rows, want %d; from row %d:\n got %q\nwant %q", len(got), len(want), i, got[i:min(i+2, len(got))], want[i:min(i+2, len(want))])
		}
	}
}

// tree returns all that is below a folder but folders with something in them, by name from it.
func tree(dir string) (names []string) {
	sure(0, fs.WalkDir(os.DirFS(dir), ".", func(name string, d fs.DirEntry, err error) error {
		if err == nil && (!d.IsDir() || name != "." && len(sure(os.ReadDir(filepath.Join(dir, name)))) == 0) {
			names = append(names, name)
		}
		return err
	}))
	return names
}

func failsSaying(t *testing.T, f flow.Flow, words ...string) error {
	t.Helper()
	_, err := f.Run(t.Context())
	for _, word := range words {
		if err == nil || !strings.Contains(err.Error(), word) {
			t.Errorf("got %v, want an error with %q", err, word)
		}
	}
	return err
}

func TestAppendToText(t *testing.T) {
	two := flow.Extract(extractor.CSVFrom(strings.NewReader("a,b\n1,\"x\ny\"\n")))
	one := flow.Extract(extractor.JSONFrom(strings.NewReader(`{"b":2}`)))
	none := flow.Extract(extractor.JSONFrom(strings.NewReader(``)))
	csv, lines, array := loader.CSV("f").Append(), loader.NDJSON("f").Append(), loader.JSON("f").Append()
	for _, c := range []struct {
		source             flow.Flow
		to                 loader.Loader
		old, want, refusal string
	}{
		{two, csv, "", "a,b\n1,\"x\ny\"\n", ""},
		{two, csv, "a,b\n0,z", "a,b\n0,z\n1,\"x\ny\"\n", ""},
		{two, csv, "a,b", "a,b\n1,\"x\ny\"\n", ""},
		{two, csv, "\ufeff\"b\",a\n", "\ufeff\"b\",a\n\"x\ny\",1\n", ""},
		{two, csv.CRLF().ForSpreadsheet(), "a,b\r\n0,z", "a,b\r\n0,z\r\n1,\"x\ny\"\r\n", ""},
		{two, csv.NoHeader(), "0,z\n", "0,z\n1,\"x\ny\"\n", ""},
		{one, csv, "a,b,c\n", "a,b,c\n,2,\n", ""},
		{none, csv, "a,b", "a,b", ""},
		{two, csv, "a,c\n", "", `header is ["a" "c"]`},
		{two, csv, "a,b,c\n", "", "header"},
		{two, csv, "a;b\n", "", "header"},
		{two, csv, "a,b\r\n", "", "CRLF"},
		{two, csv.NoHeader(), "1,2,3\n", "", "3 columns"},
		{one, lines, `{"a":1}`, "{\"a\":1}\n{\"b\":2}\n", ""},
		{one, lines, `[{"a":1}]`, "", "loader.JSON"},
		{one, array, `[{"a":[1]} ] `, "[{\"a\":[1]},\n{\"b\":2}\n]\n", ""},
		{one, array, `[[]]`, "[[],\n{\"b\":2}\n]\n", ""},
		{one, array, "[ ]", "[\n{\"b\":2}\n]\n", ""},
		{none, array, `[{"a":1}]`, "[{\"a\":1}\n]\n", ""},
		{one, array, `[{"a":1}`, "", "not closed"},
		{one, array, `{"a":1}`, "", "loader.NDJSON"},
	} {
		t.Chdir(t.TempDir())
		sure(0, os.WriteFile("f", []byte(c.old), 0o600))
		_, err := c.source.Load(c.to).Run(t.Context())
		if c.refusal != "" {
			c.want = c.old
		}
		got := string(sure(os.ReadFile("f")))
		if got != c.want || (err == nil) != (c.refusal == "") || err != nil && !strings.Contains(err.Error(), c.refusal) || len(tree(".")) != 1 {
			t.Errorf("%v after %q: got %q and %v among %q, want %q and %q", c.to, c.old, got, err, tree("."), c.want, c.refusal)
		}
	}
}

func TestConcurrentAppendersLoseNoRow(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fileFormat, path string) {
		for _, to := range []place{{Path: path}, {Path: path + "2", PartitionBy: []string{"key"}}} {
			to.Mode = appendRows
			var group sync.WaitGroup
			for i := range 6 {
				group.Go(func() {
					if _, err := numbered(i*100, i*100+100, 3).Load(f.write(to)).Run(t.Context()); err != nil {
						t.Error(err)
					}
				})
			}
			group.Wait()
			f.holds(t, to.Path, numbered(0, 600, 3))
		}
	})
}

func TestAppendToCompressedFile(t *testing.T) {
	f, to := fileFormats["csv"], place{Path: filepath.Join(t.TempDir(), "out.csv.gz"), Mode: appendRows}
	f.load(t, numbered(0, 10, 3), to)
	f.load(t, numbered(10, 20, 3), to)
	f.holds(t, to.Path, numbered(0, 20, 3))
}

// meddling is the local disk, where something happens just before each file is published.
type meddling struct {
	localStore
	before func()
}

type localStore = storage.Store

func (m meddling) Publish(ctx context.Context, staged, target string, how storage.Publishing) error {
	m.before()
	return m.localStore.Publish(ctx, staged, target, how)
}

func TestAppendKeepsAnotherProgramsRows(t *testing.T) {
	path := filepath.Join(t.TempDir(), "log")
	other := sure(os.Create(path))
	source := flow.Extract(extractor.JSONFrom(strings.NewReader(`{"by":"us"}`)))
	if runtime.GOOS == "linux" {
		if _, err := source.Load(loader.NDJSON(path).Append()).Run(t.Context()); !errors.Is(err, storage.ErrInUse) {
			t.Errorf("appending to an open file gave %v", err)
		}
	}
	store := meddling{storage.Local(), sync.OnceFunc(func() {
		sure(other.WriteString("{\"by\":\"them\"}\n"))
		sure(0, other.Close())
	})}
	sure(source.Load(loader.NDJSON(path).Store(store).Append()).Run(t.Context()))
	if got := string(sure(os.ReadFile(path))); got != "{\"by\":\"them\"}\n{\"by\":\"us\"}\n" {
		t.Errorf("got %q", got)
	}
}

func TestOnlyOneRunFindsNothingThere(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fileFormat, path string) {
		for _, to := range []place{{Path: path}, {Path: path + "2", MaxRows: 4}} {
			to.Mode = failIfExists
			var group sync.WaitGroup
			results := make([]error, 5)
			run := func(i int) { _, results[i] = numbered(i*10, i*10+10, 3).Load(f.write(to)).Run(t.Context()) }
			for i := range 4 {
				group.Go(func() { run(i) })
			}
			group.Wait()
			run(4)
			winner := slices.Index(results, nil)
			for i, err := range results {
				if i != winner && !errors.Is(err, fs.ErrExist) {
					t.Fatalf("%s: run %d gave %v, and run %d won", to.Path, i, err, winner)
				}
			}
			f.holds(t, to.Path, numbered(winner*10, winner*10+10, 3))
		}
	})
}

func TestFileOptionsAreChecked(t *testing.T) {
	t.Chdir(t.TempDir())
	source, documents := numbered(0, 3, 3), flow.Extract(extractor.JSONFrom(strings.NewReader(`{"key":1,"id":2}`)))
	sure(source.Load(loader.CSV("file")).Load(loader.CSV("by").PartitionBy("KEY")).Run(t.Context()))
	_ = failsSaying(t, source.Load(loader.CSV("a").PartitionBy("kye")), "PartitionBy", "kye")
	_ = failsSaying(t, documents.Load(loader.CSV("a").PartitionBy("kye")), "PartitionBy", "kye")
	_ = failsSaying(t, source.Load(loader.CSV("a").PartitionBy("key", "key")), "differ")
	_ = failsSaying(t, source.Load(loader.CSV("a").MaxRows(-1)), "negative")
	_ = failsSaying(t, source.Load(loader.CSVTo(new(strings.Builder)).Append()), "need a path")
	_ = failsSaying(t, source.Load(loader.CSV("file").MaxRows(1)), "file is a file")
	_ = failsSaying(t, source.Load(loader.CSV("by").PartitionBy("id").Append()), `by ["key"]`)
	_ = failsSaying(t, source.Load(loader.NDJSON("by").PartitionBy("key").Append()), ".csv files")
	_ = failsSaying(t, source.Load(loader.CSV("by/key=1/")), "a load to by/,")
	sure(source.Load(loader.CSV("by/key=9/")).Run(t.Context()))
	_ = failsSaying(t, source.Load(loader.CSV("./by").PartitionBy("key")), "a load to by/key=9/,")
	_ = failsSaying(t, source.Load(loader.CSV("a").MaxRows(1)).Load(loader.JSON("a/")), "could delete")
	_ = failsSaying(t, source.Load(loader.CSV("a").Store(storage.FS(os.DirFS(".")))), "cannot be written")
}

func TestRowsThatAFolderCannotTakeAreSkipped(t *testing.T) {
	row := func(key string, x float64) rows.Row {
		return rows.NewRow(entry.String("key", key), entry.Float("x", x))
	}
	source := flow.Extract(extractor.Rows(row("a", 0.5), row("b", math.NaN()), row(strings.Repeat("/", 90), 1), row("c", 1.5)))
	path := filepath.Join(t.TempDir(), "out")
	load := source.Load(loader.NDJSON(path).PartitionBy("key"))
	if _, located := errors.AsType[*rows.ValueError](failsSaying(t, load, `column "x"`)); !located || len(tree(path)) > 0 {
		t.Errorf("the failure has no row, or has left %q", tree(path))
	}
	var rejects strings.Builder
	report := sure(load.Run(t.Context(), flow.Skip(2, loader.NDJSONTo(&rejects))))
	if report.Counts.Skipped != 2 || report.Counts.Written != 2 || !strings.Contains(rejects.String(), "274 bytes") {
		t.Errorf("%+v, with the rejects %s", report.Counts, &rejects)
	}
	fileFormats["ndjson"].holds(t, path, flow.Extract(extractor.Rows(row("a", 0.5), row("c", 1.5))))
}
