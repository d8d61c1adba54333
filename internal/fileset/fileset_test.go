package fileset_test

import (
	"archive/zip"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/fileset"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/storage"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// holding returns a store of files, given in turn by name and content.
func holding(files ...string) storage.Store {
	fsys := fstest.MapFS{}
	for ; len(files) > 0; files = files[2:] {
		fsys[files[0]] = &fstest.MapFile{Data: []byte(files[1])}
	}
	return storage.FS(fsys)
}

// gives checks a flow's rows, as JSON with no quotes around keys and spaces between rows, and how many were read.
func gives(t *testing.T, f flow.Flow, read int64, want string) {
	t.Helper()
	for _, partitions := range []int{1, 3} {
		var out strings.Builder
		report, err := f.Load(loader.NDJSONTo(&out)).Run(t.Context(), flow.Partitions(partitions))
		got := strings.NewReplacer(`{"`, "{", `,"`, ",", `":`, ":", "\n", " ").Replace(strings.TrimSpace(out.String()))
		if err != nil || got != want || report.Counts.Read != read {
			t.Errorf("in %d partitions: %v; read %d, want %d\n got %s\nwant %s", partitions, err, report.Counts.Read, read, got, want)
		}
	}
}

func TestFoldersAndGlobs(t *testing.T) {
	store := holding("d/a.csv", "", "d/b.txt", "", "d/_SUCCESS", "", "d/.crc", "", "d/sub/c.csv", "", "d/k=1/j=2/e.csv", "",
		"d/_id=1/f.csv", "", "d/_tmp/g.csv", "", "d/.rowmill-job-1/h.csv", "", "d/x=y.csv", "", "odd[1]/i.csv", "")
	for pattern, want := range map[string]string{
		"d":          "d/_id=1/f.csv d/a.csv d/b.txt d/k=1/j=2/e.csv d/x=y.csv",
		"./d/*.csv":  "d/a.csv d/x=y.csv",
		"d/*/*.csv":  "d/_id=1/f.csv d/sub/c.csv",
		"d/**/?.csv": "d/_id=1/f.csv d/a.csv d/k=1/j=2/e.csv d/sub/c.csv",
		"d/k=1/**":   "d/k=1/j=2/e.csv",
		"d/_*":       "d/_SUCCESS",
		"*/a.csv":    "d/a.csv",
		"odd[1]":     "odd[1]/i.csv",
		"d/.*/*":     "",
		"absent/*":   "",
	} {
		files, err := store.List(t.Context(), pattern)
		var names []string
		for _, f := range files {
			names = append(names, f.Name)
		}
		if got := strings.Join(names, " "); got != want || errors.Is(err, fs.ErrNotExist) != (want == "") {
			t.Errorf("%s gave %q, %v; want %q", pattern, got, err, want)
		}
	}
}

func TestColumnsFromPaths(t *testing.T) {
	store := holding(
		"csv/y=1/c=a%2Fb/0.csv", "id\n1\n2\n", "csv/y=2/c=__HIVE_DEFAULT_PARTITION__/0.csv", "id\n3\n", "csv/y=3/0.csv", "id\n4\n",
		"own/y=1/0.csv", "id,y\n1,7\n2,\n", "own/y=2/0.csv", "id\n3\n",
		"json/y=1/0", `{"id":1}{"y":"own","id":2}`, "json/y=2/0", `{"id":3}`, "json/z", `{"id":4}`)
	csv := flow.Extract(extractor.CSV("csv").Store(store))
	gives(t, csv, 4, `{id:1,y:1,c:"a/b"} {id:2,y:1,c:"a/b"} {id:3,y:2,c:null} {id:4,y:3,c:null}`)
	gives(t, csv.Select("y"), 4, `{y:1} {y:1} {y:2} {y:3}`)
	gives(t, csv.Filter(expr.Col("y").Add(expr.Col("id")).Eq(5)).Select("id"), 4, `{id:3}`)
	gives(t, flow.Extract(extractor.CSV("csv/y=1").Store(store).FileColumn("from")).Drop("id"), 2,
		`{c:"a/b",from:"csv/y=1/c=a%2Fb/0.csv"} {c:"a/b",from:"csv/y=1/c=a%2Fb/0.csv"}`)
	gives(t, flow.Extract(extractor.CSV("own").Store(store)), 3, `{id:1,y:7} {id:2,y:1} {id:3,y:2}`)
	gives(t, flow.Extract(extractor.CSV("own").Store(store)).Filter(expr.Col("y").Eq(7)), 3, `{id:1,y:7}`)
	gives(t, flow.Extract(extractor.JSON("json").Store(store)), 4, `{id:1,y:1} {y:"own",id:2} {id:3,y:2} {id:4}`)
	for _, e := range []extractor.Extractor{extractor.CSV("csv").Store(store).FileColumn("id"), extractor.JSON("json").Store(store).FileColumn("id")} {
		if _, err := flow.Extract(e).Fetch(t.Context()); err == nil || !strings.Contains(err.Error(), "give FileColumn another name") {
			t.Errorf("%v gave %v", e, err)
		}
	}
}

func TestFiltersSkipFolders(t *testing.T) {
	store := holding("y=1/0.csv", "id\n1\n", "y=2/0.csv", "id\n2\n", "y=3/0.csv", "id\n3\n", "y=__HIVE_DEFAULT_PARTITION__/0.csv", "id\n4\n",
		"y=1/0.json", `{"id":1}{"id":5,"y":2}`, "y=2/0.json", `{"id":2}`)
	csv := flow.Extract(extractor.CSV("*/*.csv").Store(store).FileColumn("from"))
	gives(t, csv.Filter(expr.Col("y").Gt(1)).Select("id"), 2, `{id:2} {id:3}`)
	gives(t, csv.Filter(expr.Col("y").IsNull()).Select("id"), 1, `{id:4}`)
	gives(t, csv.Filter(expr.Col("y").Eq(9)), 0, ``)
	gives(t, csv.Filter(expr.Col("from").Eq("y=3/0.csv")).Select("id"), 1, `{id:3}`)
	gives(t, flow.Extract(extractor.JSON("*/*.json").Store(store)).Filter(expr.Col("y").Eq(2)), 3, `{id:5,y:2} {id:2,y:2}`)
}

func pipeOf(t *testing.T, text string) *os.File {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	go func() {
		_, _ = io.WriteString(w, text) // the reader notices what is missing
		_ = w.Close()
	}()
	t.Cleanup(func() { _ = r.Close() })
	return r
}

// lateMisfit is more text than a pipe's spool holds in memory, whose last row changes a column's type.
func lateMisfit() string {
	return "id,note\n" + strings.Repeat("1,"+strings.Repeat("x", 100)+"\n", 50_000) + "one,y\n"
}

func TestFromPipeToPipe(t *testing.T) {
	text := lateMisfit()
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	ended := make(chan error, 1)
	go func() {
		_, err := flow.Extract(extractor.CSVFrom(pipeOf(t, text))).Load(loader.NDJSONTo(w)).Run(t.Context())
		ended <- errors.Join(err, w.Close())
	}()
	var out strings.Builder
	_, err = flow.Extract(extractor.JSONFrom(r)).Load(loader.CSVTo(&out)).Run(t.Context(), flow.Partitions(2))
	if err := errors.Join(err, r.Close(), <-ended); err != nil || out.String() != text {
		t.Errorf("%v; %d bytes came back as %d", err, len(text), out.Len())
	}
}

func TestRanged(t *testing.T) {
	text := lateMisfit()
	var archive bytes.Buffer
	zipped := zip.NewWriter(&archive)
	must(io.WriteString(must(zipped.Create("f")), text))
	must(0, zipped.Close())
	inZip := fileset.Path("f")
	inZip.Store = storage.FS(must(zip.NewReader(bytes.NewReader(archive.Bytes()), int64(archive.Len()))))
	for name, in := range map[string]fileset.Input{"pipe": fileset.Reader(pipeOf(t, text)), "seeker": fileset.Reader(strings.NewReader(text)), "zip": inZip} {
		set := must(in.Open(t.Context(), nil))
		file := must(set.Ranged(t.Context(), 0))
		for _, at := range []int{len(text) - 10, 0, 4<<20 - 40_000, len(text) + 1} {
			got := make([]byte, 80_000)
			n, err := file.ReadAt(got, int64(at))
			want := text[min(at, len(text)):min(at+len(got), len(text))]
			if string(got[:n]) != want || errors.Is(err, io.EOF) != (n < len(got)) || file.Size != int64(len(text)) {
				t.Errorf("%s at %d: %d bytes of %d, %v", name, at, n, file.Size, err)
			}
		}
		if err := errors.Join(file.Close(), set.Close()); err != nil {
			t.Errorf("%s: %v", name, err)
		}
	}
}
