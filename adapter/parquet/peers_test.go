package parquet_test

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow/decimal128"
	"github.com/apache/arrow-go/v18/arrow/ipc"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/cast"
	"github.com/rowmill/rowmill/internal/testrows"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/rows"
)

func runPeer(t *testing.T, program string, args ...string) string {
	t.Helper()
	printed, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", program, err, printed)
	}
	return strings.TrimSpace(string(printed))
}

// inPython returns the rows that "pyarrow" or "polars" finds in each file.
func inPython(t *testing.T, reader string, paths ...string) (found []rows.Rows) {
	t.Helper()
	dir := t.TempDir()
	runPeer(t, testservice.Peers(t).Python, append([]string{"testdata/peers.py", reader, dir}, paths...)...)
	for i := range paths {
		stream := must(ipc.NewReader(bytes.NewReader(must(os.ReadFile(filepath.Join(dir, strconv.Itoa(i)))))))
		var chunks []rows.Rows
		for stream.Next() {
			chunks = append(chunks, must(rows.FromRecord(stream.RecordBatch())))
		}
		found = append(found, must(rows.Concat(chunks...)))
		if err := stream.Err(); err != nil {
			t.Fatal(err)
		}
	}
	return found
}

func duckDB(t *testing.T, sql string) string {
	t.Helper()
	return runPeer(t, testservice.Peers(t).DuckDB, "-bail", "-list", "-noheader", "-c", sql)
}

// copiedByDuckDB returns files with the rows that DuckDB finds in each.
func copiedByDuckDB(t *testing.T, options string, paths ...string) (copies []string) {
	t.Helper()
	var sql string
	for _, path := range paths {
		copies = append(copies, tempFile(t))
		sql += fmt.Sprintf("COPY (FROM read_parquet('%s')) TO '%s' (%s);", path, copies[len(copies)-1], options)
	}
	duckDB(t, sql)
	return copies
}

// asTypesOf undoes a peer's choice of types. A cast that would change a value fails.
func asTypesOf(t *testing.T, got, want rows.Rows) rows.Rows {
	t.Helper()
	for _, f := range want.Schema().Fields() {
		c := got.ColumnOrNull(f.Name)
		switch from, to := c.Type.Kind, f.Type.Kind; {
		case c.Valid != nil && c.Valid.Count(c.Len) == 0:
			c = rows.NullColumn(nil, f.Type, c.Len)
		case from == entry.KindInt64 && to == entry.KindDuration:
			c.Type = f.Type
		case from == entry.KindList && to == entry.KindMap:
			c.Type, c.Children = f.Type, c.Children[0].Children
		case from == entry.KindBytes && to == entry.KindUUID:
			ids := make([][16]byte, c.Len)
			for i := range ids {
				copy(ids[i][:], c.Bytes(i))
			}
			c = rows.FixedColumn(f.Type, ids, c.Valid)
		}
		got = got.With(f.Name, cast.Column(nil, &c, f.Type, func(_ int, err error) bool {
			t.Fatalf("%s, read as %v in place of %v: %v", f.Name, c.Type, f.Type, err)
			return false
		}))
	}
	return got
}

func TestCorpusReadsAsPyArrowReadsIt(t *testing.T) {
	paths := must(filepath.Glob(corpus(t, "*.parquet")))
	for i, want := range inPython(t, "pyarrow", paths...) {
		t.Run(filepath.Base(paths[i]), func(t *testing.T) {
			got := fetch(t, read(paths[i]))
			if strings.Contains(paths[i], "int96_from_spark") { // PyArrow wraps the last, in the year 290000
				got, want = got.Slice(0, 5), want.Slice(0, 5)
			}
			if got.Len() > 0 || want.Len() > 0 {
				sameRows(t, got, want)
			}
		})
	}
}

// everyType has each type many times, so that it meets each mix of nulls and repeats, and so each encoding.
func everyType(r *rand.Rand, n int, types []entry.Type) rows.Rows {
	point := entry.StructType(entry.Field{Name: "z", Type: entry.Float64Type}, entry.Field{Name: "a", Type: entry.ListType(entry.StringType)})
	types = append(slices.Clone(types), point, entry.ListType(point), entry.ListType(entry.ListType(entry.Int16Type)), entry.MapType(entry.StringType, entry.DateType))
	return randomRows(r, n, slices.Repeat(types, 2))
}

func TestPeersReadWhatIsWritten(t *testing.T) {
	readers := map[string]func(*testing.T, ...string) []rows.Rows{
		"PyArrow": func(t *testing.T, paths ...string) []rows.Rows { return inPython(t, "pyarrow", paths...) },
		"Polars":  func(t *testing.T, paths ...string) []rows.Rows { return inPython(t, "polars", paths...) },
		"DuckDB": func(t *testing.T, paths ...string) []rows.Rows {
			return inPython(t, "pyarrow", copiedByDuckDB(t, "DICTIONARY_SIZE_LIMIT 0", paths...)...) // its dictionaries take -0 for 0
		},
	}
	for name, readAll := range readers {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			types := slices.DeleteFunc(slices.Clone(testrows.Scalars), func(t entry.Type) bool { // DuckDB would copy only their microseconds
				return name == "DuckDB" && (t.Kind == entry.KindTime || t.Kind == entry.KindTimestamp && t.Scale == entry.Nanos)
			})
			r := rand.New(rand.NewPCG(4, 0))
			var paths []string
			var wanted []rows.Rows
			for _, codec := range []parquet.Codec{parquet.Snappy, parquet.Zstd, parquet.Gzip, parquet.Uncompressed} {
				paths, wanted = append(paths, tempFile(t)), append(wanted, everyType(r, 700, types))
				must(from(wanted[len(wanted)-1]).Load(parquet.Write(paths[len(paths)-1]).Compression(codec)).Run(t.Context(), flow.Partitions(2)))
			}
			for _, want := range []rows.Rows{manyRows(), changing()} {
				paths, wanted = append(paths, write(t, from(want), flow.ChunkSize(5000))), append(wanted, want)
			}
			for i, got := range readAll(t, paths...) {
				sameRows(t, asTypesOf(t, got, wanted[i]), wanted[i])
			}
		})
	}
}

func TestFilesOfDuckDBAreRead(t *testing.T) {
	want := manyRows().Keep(func(name string) bool { return name != "c2" }) // floats, whose -0 it may change
	path := write(t, from(want))
	for _, options := range []string{"PARQUET_VERSION V1", "PARQUET_VERSION V2, COMPRESSION ZSTD"} {
		sameRows(t, fetch(t, read(copiedByDuckDB(t, options, path)[0])), want)
	}
}

func column(name string, t entry.Type, list ...entry.Value) rows.Rows {
	c := cast.Column(nil, new(rows.ColumnOf(nil, list)), t, func(_ int, err error) bool { panic(err) })
	return rows.New(nil, len(list), []string{name}, []rows.Column{c})
}

func TestDuckDBReadsTimesInNanoseconds(t *testing.T) {
	for _, own := range []entry.Type{entry.TimeType, entry.TimestampType(entry.Nanos, "UTC")} {
		path := write(t, from(column("v", own, entry.Fixed(&own, 86_399_000_001_000, 0))))
		if got := duckDB(t, "SELECT epoch_us(v) FROM '"+path+"'"); got != "86399000001" {
			t.Errorf("%v: got %s", own, got)
		}
	}
}

func TestFarOffTimestampsKeepTheirInstant(t *testing.T) {
	micros := entry.DateTimeType(entry.Micros)
	var list []entry.Value
	for _, text := range []string{"9999-12-31 00:00:00", "1500-06-01 12:00:00", "2031-02-03 04:05:06.789"} {
		list = append(list, entry.Fixed(&micros, uint64(must(time.Parse(time.DateTime, text)).UnixMicro()), 0))
	}
	want := column("at", micros, list...)
	path, int96 := write(t, from(want)), tempFile(t)
	sameRows(t, fetch(t, read(path)), want)
	runPeer(t, testservice.Peers(t).Python, "testdata/rewrite.py", path, int96, `{"use_deprecated_int96_timestamps": true, "store_schema": false}`)
	if stored := duckDB(t, "SELECT type FROM parquet_metadata('"+int96+"')"); stored != "INT96" {
		t.Fatalf("PyArrow wrote %s", stored)
	}
	sameRows(t, fetch(t, read(int96)), want)
	failsWith(t, flow.Extract(parquet.Read(int96).Int96Nanos()), `"at"`, "does not fit")
}

func TestNegativeDecimalsOfEveryWidth(t *testing.T) {
	var list []entry.Value
	for _, cents := range []int64{-3, -765432109, 0, 1250} {
		list = append(list, entry.Decimal("", entry.Dec{Unscaled: decimal128.FromI64(cents), Scale: 2}).Value)
	}
	for _, precision := range []uint8{9, 18, 38} {
		want := column("d", entry.DecimalType(precision, 2), list...)
		path := write(t, from(want))
		sameRows(t, fetch(t, read(path)), want)
		if got := duckDB(t, "FROM '"+path+"'"); got != "-0.03\n-7654321.09\n0.00\n12.50" {
			t.Errorf("DuckDB reads decimal(%d,2) as %q", precision, got)
		}
	}
}

func TestNullAndEmptyListsStayDistinct(t *testing.T) {
	text := func(s string) entry.Value { return entry.String("", s).Value }
	list := func(items ...entry.Value) entry.Value { return entry.List("", items...).Value }
	all := column("l", entry.ListType(entry.StringType), list(text("a")), entry.Value{}, list(), list(entry.Value{}, text("b")), list(text("c"), text("d")))
	for skipped, want := range []string{`["a"] null [] [null,"b"] ["c","d"]`, `null [] [null,"b"] ["c","d"]`} {
		if got := spelled(fetch(t, read(write(t, from(all.Slice(skipped, all.Len()))))), "l"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

// The format asks for the older annotation on local timestamps too, although that stood for UTC.
func TestDateTimesHaveTheOlderAnnotation(t *testing.T) {
	for scale, want := range map[uint8]string{entry.Millis: "TIMESTAMP_MILLIS|TIMESTAMP", entry.Micros: "TIMESTAMP_MICROS|TIMESTAMP", entry.Nanos: "NULL|TIMESTAMP_NS"} {
		own := entry.DateTimeType(scale)
		values := column("v", own, entry.Fixed(&own, 1, 0))
		path := write(t, from(values))
		sameRows(t, fetch(t, read(path)), values)
		if got := duckDB(t, fmt.Sprintf("SELECT converted_type, typeof(v) FROM parquet_schema('%s'), '%[1]s' WHERE name = 'v'", path)); got != want {
			t.Errorf("%v: got %s, want %s", own, got, want)
		}
	}
}

func TestPeersReadMapsThatAreAllEmpty(t *testing.T) {
	path := write(t, from(must(rows.Of(rows.NewRow(entry.Map("m"), entry.List("l"))))))
	if got := duckDB(t, "FROM '"+path+"'"); got != "{}|[]" {
		t.Errorf("DuckDB reads %s", got)
	}
	for _, peer := range []string{"pyarrow", "polars"} {
		if got := inPython(t, peer, path)[0]; got.Len() != 1 || got.Column(0).IsNull(0) || spelled(got, "l") != "[]" {
			t.Errorf("%s reads %v", peer, got)
		}
	}
}
