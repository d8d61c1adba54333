package parquet_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"io"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/rows"
)

// folder writes documents to files, given in turn by name and content.
func folder(t *testing.T, files ...string) string {
	dir := t.TempDir()
	for ; len(files) > 0; files = files[2:] {
		path := filepath.Join(dir, files[0])
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		writeTo(t, path, documents(files[1]))
	}
	return dir
}

func overwrite(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFilesAreUnitedByName(t *testing.T) {
	dir := folder(t, "1.parquet", `{"a":1,"b":"x","odd":1}`, "2.parquet", ``, "3.parquet", `{"c":true,"a":0.5,"odd":"1"}`)
	want := must(rows.Of(
		rows.NewRow(entry.Float("a", 1), entry.String("b", "x"), entry.Null("c")),
		rows.NewRow(entry.Float("a", 0.5), entry.Null("b"), entry.Bool("c", true)),
	))
	sameRows(t, fetch(t, read(dir).Drop("odd")), want)
	sameRows(t, fetch(t, read(filepath.Join(dir, "*.parquet")).Drop("odd"), flow.Partitions(5)), want)
	failsWith(t, read(dir), "3.parquet", `column "odd"`, "string", "int64")
	failsWith(t, read(folder(t, "1", `{"a":1}{"a":9007199254740993}`, "2", `{"a":0.5}`)), "1[2]", `column "a"`, "9007199254740993")
	failsWith(t, read(filepath.Join(dir, "absent")), "absent")
}

func TestKeyValueFolders(t *testing.T) {
	dir := folder(t,
		"year=2026/zip=01234/day=2026-12-31/city=a%2Fb/0.parquet", `{"id":1}`+"\n"+`{"id":2}`,
		"year=2027/zip=99/day=2027-01-01/city=__HIVE_DEFAULT_PARTITION__/0.parquet", `{"id":3}`,
		"year=2028/0.parquet", `{"id":4}`,
		"_temporary/year=1/0.parquet", `{"id":5}`)
	got := fetch(t, read(dir))
	if want := "{id: int64, year: int64, zip: string, day: date, city: string}"; got.Schema().String() != want {
		t.Fatalf("got %v, want %s", got.Schema(), want)
	}
	if zip, city := values(got, "zip"), values(got, "city"); spelled(got, "year") != "2026 2026 2027 2028" ||
		zip[0].Text() != "01234" || !zip[3].IsNull() || city[1].Text() != "a/b" || !city[2].IsNull() {
		t.Errorf("got %v", got)
	}
	if got := fetch(t, read(filepath.Join(dir, "year=*", "*.parquet")).Select("year")); spelled(got, "year") != "2028" {
		t.Errorf("a glob gave %v", got)
	}
	if got := fetch(t, read(filepath.Join(dir, "year=2028", "0.parquet"))); got.Schema().Len() != 1 {
		t.Errorf("a file's own path gave %v", got.Schema())
	}
}

func TestReadFromAPipe(t *testing.T) {
	data := must(os.ReadFile(write(t, documents(`{"id":1}{"id":2}`))))
	pipe := struct{ io.Reader }{bytes.NewReader(data)}
	got := fetch(t, flow.Extract(parquet.ReadFrom(pipe).FileColumn("from")), flow.Partitions(2))
	if spelled(got, "id") != "1 2" || spelled(got, "from") != "<reader> <reader>" {
		t.Errorf("got %v", got)
	}
}

func TestTruncatedFileIsRefused(t *testing.T) {
	path := write(t, documents(unevenDocuments))
	data := must(os.ReadFile(path))
	for size := 0; size < len(data); size += 7 {
		overwrite(t, path, data[:size])
		failsWith(t, read(path), path+":", "cut short")
	}
}

func TestDamagedPagesNeverChangeAValue(t *testing.T) {
	want := randomRows(rand.New(rand.NewPCG(2, 0)), 300, []entry.Type{entry.Int64Type, entry.StringType, entry.DurationType, entry.ListType(entry.Int8Type)})
	path := write(t, from(want))
	data := must(os.ReadFile(path))
	footer := len(data) - 8 - int(binary.LittleEndian.Uint32(data[len(data)-8:]))
	damage(t, path, func(at int, got rows.Rows) {
		if at < footer {
			sameRows(t, got, want)
		}
	})
}

func TestOnlyWhatIsNeededIsDecoded(t *testing.T) {
	dir := folder(t, "1", `{"id":1,"note":"fine"}`, "2", `{"id":2,"note":"spoilt"}`)
	path := filepath.Join(dir, "2")
	overwrite(t, path, bytes.Replace(must(os.ReadFile(path)), []byte("spoilt"), []byte("SPOILT"), 1))
	failsWith(t, read(dir), path, `column "note"`, "checksum")
	if got := spelled(fetch(t, read(dir).Select("id")), "id"); got != "1 2" {
		t.Errorf("got %s", got)
	}
	source := must(parquet.Read(dir).Open(t.Context(), nil))
	cutter := must(source.Scan(t.Context(), extractor.Scan{Limit: 1}))
	must(cutter.Cut(t.Context(), extractor.Memory{}))
	if _, err := cutter.Cut(t.Context(), extractor.Memory{}); !errors.Is(err, io.EOF) || cutter.Close() != nil {
		t.Errorf("past the limit: %v", err)
	}
}

func TestWideDecimalIsRefusedByName(t *testing.T) {
	wide := rows.NewRow(entry.Int("id", 1), entry.Decimal("wide", entry.Dec{Scale: 2}))
	path := write(t, from(must(rows.Of(wide))))
	const precision38, precision42 = "\x15\x04\x15\x4c", "\x15\x04\x15\x54" // after a scale of 2, in Thrift
	overwrite(t, path, bytes.ReplaceAll(must(os.ReadFile(path)), []byte(precision38), []byte(precision42)))
	failsWith(t, read(path), path, `column "wide"`, "decimal(42,2)")
	if got := spelled(fetch(t, read(path).Drop("wide")), "id"); got != "1" {
		t.Errorf("got %s", got)
	}
}

func TestChangedFileIsRefused(t *testing.T) {
	path := write(t, documents(`{"id":1}`))
	source := must(parquet.Read(path).Open(t.Context(), nil))
	state := must(source.(extractor.Resumable).State())
	writeTo(t, path, documents(unevenDocuments))
	if _, err := parquet.Read(path).Open(t.Context(), state); !errors.Is(err, extractor.ErrChanged) {
		t.Errorf("a restart gave %v", err)
	}
	if _, err := must(source.Scan(t.Context(), extractor.Scan{})).Cut(t.Context(), extractor.Memory{}); !errors.Is(err, extractor.ErrChanged) {
		t.Errorf("a scan gave %v", err)
	}
}
