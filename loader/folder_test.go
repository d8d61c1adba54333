package loader_test

import (
	"encoding/json"
	"fmt"
	"io"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/fault"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

var awkwardKeys = []string{
	"", " ", "a b", "a+b", "a/b", `a\b`, "a=b", "%41", "%", ".", "..", "a.", "*?[", "NULL", "null", "__HIVE_DEFAULT_PARTITION__",
	"007", "7", "2031-02-03", "_x", "żółć 日本", "a\nb", `"'<>|:`,
}

// keyed gives a row for each value and one for null, with an id and the value as its key.
func keyed(values ...entry.Entry) flow.Flow {
	var list []rows.Row
	for id, v := range append(values, entry.Null("")) {
		list = append(list, rows.NewRow(entry.Int("id", id), entry.Entry{Name: "key", Value: v.Value}))
	}
	return flow.Extract(extractor.Rows(list...))
}

func texts(list ...string) (values []entry.Entry) {
	for _, text := range list {
		values = append(values, entry.String("", text))
	}
	return values
}

func TestKeysReadBackWithTheirTypes(t *testing.T) {
	moment := time.Date(2031, 2, 3, 4, 5, 6, 780_000_000, time.UTC)
	eachFormat(t, func(t *testing.T, f fileFormat, path string) {
		for _, values := range [][]entry.Entry{
			texts(awkwardKeys...), texts("1", "2"), {},
			{entry.Int("", int8(-1)), entry.Int("", int8(1))}, {entry.Uint("", uint64(math.MaxUint64))},
			{entry.Bool("", true), entry.Bool("", false)}, {entry.Float("", 2), entry.Float("", 1e21), entry.Float("", math.Copysign(0, -1))},
			{entry.Decimal("", sure(entry.ParseDec("12.50")))}, {entry.UUID("", [16]byte{1})},
			{entry.Date("", moment)}, {entry.Timestamp("", moment)}, {entry.DateTime("", moment)}, {entry.Duration("", time.Hour)},
		} {
			f.load(t, keyed(values...), place{Path: path, PartitionBy: []string{"key"}})
			f.holds(t, path, keyed(values...))
		}
	})
}

func TestKeysThatNoFolderCanHoldStayInTheFiles(t *testing.T) {
	for _, c := range []struct {
		format string
		source flow.Flow
	}{
		{"ndjson", keyed(entry.Int("", 1), entry.String("", "1"), entry.Bool("", true))},
		{"parquet", keyed(entry.Bytes("", []byte{0xff}), entry.Bytes("", nil))},
		{"parquet", keyed(entry.List("", entry.Int("", 1).Value))},
		{"csv", keyed(texts("a", "b")...).Select("key")},
	} {
		f, path := fileFormats[c.format], filepath.Join(t.TempDir(), "out")
		f.load(t, c.source, place{Path: path, PartitionBy: []string{"key"}})
		f.holds(t, path, c.source)
	}
}

func TestDuckDBReadsTheKeys(t *testing.T) {
	duckdb := testservice.Peers(t).DuckDB
	for format, reader := range map[string]string{"csv": "read_csv", "ndjson": "read_json", "parquet": "read_parquet"} {
		path := filepath.Join(t.TempDir(), "out")
		source := keyed(texts(awkwardKeys...)...).With("n", expr.Col("id").Mul(2)).With("day", expr.Lit("2031-02-03").Cast(entry.DateType))
		fileFormats[format].load(t, source, place{Path: path, PartitionBy: []string{"day", "key", "n"}})
		query := fmt.Sprintf("select key, n, typeof(day) || typeof(n) as types from %s('%s/**/*.%s') order by id", reader, path, format)
		out, err := exec.CommandContext(t.Context(), duckdb, "-json", "-c", "set autoinstall_known_extensions=false; "+query).CombinedOutput()
		var got []struct {
			Key   *string
			N     int
			Types string
		}
		if err != nil || json.Unmarshal(out, &got) != nil || len(got) != len(awkwardKeys)+1 {
			t.Fatalf("%s: %v: %s", format, err, out)
		}
		for i, row := range got {
			if isNull := i == len(awkwardKeys); isNull != (row.Key == nil) || !isNull && *row.Key != awkwardKeys[i] || row.N != 2*i || row.Types != "DATEBIGINT" {
				t.Errorf("%s: row %d of %s", format, i, out)
			}
		}
	}
}

func TestDocumentsGiveEveryFileTheSameColumns(t *testing.T) {
	documents := func(text string) flow.Flow { return flow.Extract(extractor.JSONFrom(strings.NewReader(text))) }
	source := documents(`{"k":1,"a":1}{"k":2,"b":"x","a":0.5}{"a":null,"k":1}`)
	to := place{Path: filepath.Join(t.TempDir(), "out"), PartitionBy: []string{"k"}}
	fileFormats["ndjson"].load(t, source, to, flow.ChunkSize(1))
	fileFormats["ndjson"].holds(t, to.Path, source)
	fileFormats["csv"].load(t, source, to, flow.ChunkSize(1))
	if got := string(sure(os.ReadFile(sure(filepath.Glob(to.Path + "/k=1/*"))[0]))); got != "a,b\n1,\n,\n" {
		t.Errorf("got %q", got)
	}
	f := fileFormats["parquet"]
	f.load(t, source, to)
	f.holds(t, to.Path+"/k=1", documents(`{"a":1.0,"b":null}{"a":null,"b":null}`))
	f.load(t, documents(`{"k":1,"a":9007199254740993}{"k":2,"a":0.5}`), to)
	f.holds(t, to.Path+"/k=1", documents(`{"a":9007199254740993}`))
}

func TestDocumentsOfAnyShape(t *testing.T) {
	var text strings.Builder
	text.WriteString(`{}{}{"k":1}{"n":{"a":[1]},"k":1}{"k":2,"n":"x"}`)
	for i := range 1200 {
		fmt.Fprintf(&text, `{"key%d":%d,"k":%d}`, i, i, i%3)
	}
	f, source := fileFormats["ndjson"], flow.Extract(extractor.JSONFrom(strings.NewReader(text.String())))
	to := place{Path: filepath.Join(t.TempDir(), "out"), MaxRows: 1000}
	for _, part := range []flow.Flow{source, source.Limit(2)} {
		f.load(t, part, to)
		f.holds(t, to.Path, part)
	}
	to.PartitionBy, source = []string{"k"}, source.Filter(expr.Col("k").Gt(0))
	f.load(t, source, to)
	f.holds(t, to.Path, source)
}

func TestFilterSkipsWrittenFolders(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fileFormat, path string) {
		f.load(t, numbered(0, 30, 3), place{Path: path, PartitionBy: []string{"key"}})
		for _, partitions := range []int{1, 7} {
			if report := sure(flow.Extract(f.read(path)).Filter(expr.Col("key").Eq(1)).Load(loader.CSVTo(io.Discard)).
				Run(t.Context(), flow.Partitions(partitions))); report.Counts.Read != 10 || report.Counts.Written != 10 {
				t.Errorf("in %d partitions: %+v", partitions, report.Counts)
			}
		}
	})
}

func TestManyKeysKeepFewFilesOpen(t *testing.T) {
	const keys = 1000
	var open, most atomic.Int64
	store := fault.Hook(func(point string) error {
		if n := open.Add(map[string]int64{"open": 1, "create": 1, "close input": -1, "close output": -1}[point]); n > most.Load() {
			most.Store(n)
		}
		return nil
	}).Store(storage.Local())
	f, source := fileFormats["ndjson"], numbered(0, 3*keys, keys)
	to := place{Path: filepath.Join(t.TempDir(), "out"), Store: store, PartitionBy: []string{"key"}}
	f.load(t, source, to, append(asJob(nil), flow.ChunkSize(keys/40), flow.Partitions(2))...) // a run for each chunk
	f.holds(t, to.Path, source)
	if files := len(tree(to.Path)) - 1; files != keys || most.Load() > 64 || open.Load() != 0 {
		t.Errorf("%d files, of which %d were open at once and %d still are", files, most.Load(), open.Load())
	}
	one := flow.Extract(f.read(to.Path + "/key=0"))
	if got, want := sure(lines(t.Context(), one)), sure(lines(t.Context(), source.Filter(expr.Col("key").Eq(0)).Drop("key"))); !slices.Equal(got, want) {
		t.Errorf("a folder has %q, want %q", got, want)
	}
}

func TestRotation(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fileFormat, path string) {
		source := numbered(0, 10_000, 3)
		want := sure(lines(t.Context(), source))
		for _, to := range []place{{Path: path, MaxRows: 2500}, {Path: path, MaxBytes: 40_000}} {
			f.load(t, source, to, flow.Partitions(3), flow.ChunkSize(700))
			if got := sure(lines(t.Context(), flow.Extract(f.read(path)))); !slices.Equal(got, want) {
				t.Errorf("%+v changed the rows or their order", to)
			}
			files := sure(storage.Local().List(t.Context(), path))
			for i, file := range files {
				if n := len(sortedLines(t, flow.Extract(f.read(file.Name)))); to.MaxRows > 0 && n != 2500 ||
					to.MaxBytes > 0 && (file.Size > 41_000 || file.Size < 35_000 && i < len(files)-1) {
					t.Errorf("%+v: file %d has %d rows in %d bytes", to, i, n, file.Size)
				}
			}
		}
		f.load(t, numbered(0, 5, 3), place{Path: path, MaxBytes: 1})
		if f.holds(t, path, numbered(0, 5, 3)); len(tree(path)) != 6 {
			t.Errorf("rows above the limit gave %q", tree(path))
		}
	})
}

func TestCompressedFolder(t *testing.T) {
	f, path := fileFormats["csv"], filepath.Join(t.TempDir(), "out[1].zst")
	for range 2 {
		f.load(t, numbered(0, 10, 2), place{Path: path, PartitionBy: []string{"key"}, MaxRows: 3})
	}
	if f.holds(t, path, numbered(0, 10, 2)); len(tree(path)) != 5 || !strings.HasSuffix(tree(path)[1], ".csv.zst") {
		t.Errorf("got %q", tree(path))
	}
}

func TestRerunReplacesOnlyWhatRowmillWrote(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fileFormat, path string) {
		to := place{Path: path, PartitionBy: []string{"key"}}
		f.load(t, numbered(0, 50, 5), to)
		f.load(t, numbered(50, 60, 5), place{Path: path, PartitionBy: to.PartitionBy, Mode: appendRows})
		f.holds(t, path, numbered(0, 60, 5))
		theirs := []string{"_SUCCESS", "key=4/part-00000", "key=4/part-000001-00000-0123456789abcdef.x"}
		for _, name := range theirs {
			f.load(t, numbered(0, 1, 1).Limit(0).Drop("key"), place{Path: filepath.Join(path, name)})
		}
		for _, n := range []int{20, 0} {
			f.load(t, numbered(0, n, 2), to)
			f.holds(t, path, numbered(0, n, 2))
			left := tree(path)
			if ours := slices.DeleteFunc(slices.Clone(left), func(name string) bool { return slices.Contains(theirs, name) }); len(ours) != 2+n/20 || len(left) != len(ours)+3 {
				t.Errorf("%d rows left %q", n, left)
			}
		}
	})
}

func TestReplaceKeysLeavesTheOtherFolders(t *testing.T) {
	eachFormat(t, func(t *testing.T, f fileFormat, path string) {
		isOne := expr.Col("key").Eq(1)
		to := place{Path: path, PartitionBy: []string{"key"}}
		f.load(t, numbered(0, 30, 3), to)
		to.Mode = replaceKeys
		for _, from := range []int{100, 200, 300} {
			day := numbered(from, from+9, 3).Filter(isOne)
			f.load(t, day, to)
			f.load(t, day.Limit(0), to)
			f.holds(t, path, numbered(0, 30, 3).Filter(isOne.Not()).Union(day))
		}
		if left := tree(path); len(left) != 3+2 {
			t.Errorf("three files and two entries should be left, not %q", left)
		}
		_, err := numbered(0, 3, 3).With("key", expr.Col("key").Cast(entry.Float64Type)).Load(f.write(to)).Run(t.Context())
		expect.Says(t, err, `column "key" is float64, and int64 in the files`)
		_, err = numbered(0, 3, 3).Load(f.write(place{Path: path + "/key=1/"})).Run(t.Context())
		expect.Says(t, err, "ReplaceKeys")
	})
}

func TestTypesThatDriftBetweenAppends(t *testing.T) {
	night := func(text string) flow.Flow {
		return flow.Extract(extractor.CSVFrom(strings.NewReader("key,v\n" + text)))
	}
	for _, name := range []string{"parquet", "arrow"} {
		f, to := fileFormats[name], place{Path: filepath.Join(t.TempDir(), "out"), PartitionBy: []string{"key"}, Mode: appendRows}
		f.load(t, night("9007199254740993,1"), to)
		f.load(t, night("1.5,0.5"), to)
		_, err := night("1,x").Load(f.write(to)).Run(t.Context())
		expect.Says(t, err, `column "v" is string, and int64 in the files`)
		expect.Equal(t, fmt.Sprint(sortedLines(t, flow.Extract(f.read(to.Path)))), `[key=string:"1.5" v=float64:"0.5" key=string:"9007199254740993" v=float64:"1.0"]`)
	}
}

func TestConcurrentRunsNeverShowAMixture(t *testing.T) {
	f, to := fileFormats["csv"], place{Path: filepath.Join(t.TempDir(), "out"), PartitionBy: []string{"key"}}
	var versions [][]string
	for i := range 2 {
		versions = append(versions, sortedLines(t, numbered(i*100, i*100+100, 10)))
	}
	f.load(t, numbered(0, 100, 10), to)
	var writers sync.WaitGroup
	var running atomic.Int64
	for i := range versions {
		running.Add(1)
		writers.Go(func() {
			defer running.Add(-1)
			for range 15 {
				_, _ = numbered(i*100, i*100+100, 10).Load(f.write(to)).Run(t.Context()) // the other may remove its files
			}
		})
	}
	for last := false; !last; {
		last = running.Load() == 0
		got, err := lines(t.Context(), flow.Extract(f.read(to.Path)))
		if slices.Sort(got); (err == nil || last) && !slices.Equal(got, versions[0]) && !slices.Equal(got, versions[1]) {
			t.Errorf("read %d rows that no run wrote: %v", len(got), err)
		}
	}
	writers.Wait()
}
