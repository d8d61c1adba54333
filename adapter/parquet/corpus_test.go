package parquet_test

import (
	"encoding/csv"
	"fmt"
	"math"
	"math/big"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/internal/testservice"
	"github.com/rowmill/rowmill/rows"
)

func corpus(t *testing.T, name string) string {
	t.Helper()
	return testservice.Corpus(t, "parquet/"+name)
}

// measure works out one of the figures that are published with the corpus.
func measure(what string, list []entry.Value) string {
	exact, float, counts := new(big.Rat), 0.0, map[string]int{}
	var ticks []string
	for _, v := range list {
		counts[v.String()]++
		counts["bytes"] += len(v.Text())
		if ticks = append(ticks, strconv.FormatInt(v.Int(), 10)); v.Kind().IsFloat() && !math.IsNaN(v.Float()) {
			float += v.Float()
		} else if n, ok := new(big.Rat).SetString(v.String()); ok {
			exact.Add(exact, n)
		}
	}
	switch what {
	case "sum":
		return exact.RatString()
	case "float":
		return fmt.Sprintf("%.10g", float)
	case "first":
		return list[0].String()
	case "ticks":
		return strings.Join(ticks, ",")
	}
	return strconv.Itoa(counts[what])
}

var corpusFigures = []struct {
	name          string
	rows, columns int
	figures       string // what, column and value, in turn
}{
	{"alltypes_dictionary", 2, 11, "sum id 1 sum tinyint_col 1"},
	{"alltypes_plain", 8, 11, "sum id 28 sum tinyint_col 4"},
	{"alltypes_tiny_pages", 7300, 13, "sum id 26641350 sum tinyint_col 32850"},
	{"binary", 12, 1, "bytes foo 12 null foo 0"},
	{"byte_array_decimal", 24, 1, "sum value 300 first value 1.00"},
	{"byte_stream_split.zstd", 300, 2, "float f32 8.25887292 float f64 -41.22919023"},
	{"column_chunk_key_value_metadata", 0, 2, ""},
	{"data_index_bloom_encoding_stats", 14, 1, "bytes String 76 null String 0"},
	{"datapage_v1-uncompressed-checksum", 5120, 2, "sum a 43118090240 sum b 129016125440"},
	{"datapage_v2.snappy", 5, 5, "sum b 15 float c 16"},
	{"delta_binary_packed", 200, 66, "sum bitwidth0 1274925708146590282400"},
	{"delta_encoding_required_column", 100, 17, "sum c_customer_sk: 5408"},
	{"delta_length_byte_array", 1000, 1, "bytes FRUIT 23537 null FRUIT 0"},
	{"fixed_length_decimal", 24, 1, "sum value 300"},
	{"float16_nonzeros_and_nans", 8, 1, "float x 0 null x 1 NaN x 1"},
	{"hadoop_lz4_compressed", 4, 3, "sum c0 6374419202 float v11 99.525"},
	{"int32_decimal", 24, 1, "sum value 300"},
	{"int96_from_spark", 6, 1, "null a 1 ticks a 1704141296123456,1704070800000000,253402225200000000,1735599600000000,0,9089380393200000000"},
	{"list_columns", 3, 2, "first int64_list [1,2,3]"},
	{"lz4_raw_compressed", 4, 3, "sum c0 6374419202 float v11 99.525"},
	{"nan_in_stats", 2, 1, "float x 1 NaN x 1"},
	{"nested_lists.snappy", 3, 2, "sum b 3"},
	{"nested_structs.rust", 1, 36, `first roll_num {"min":190406409000602,"max":190407175004000,"mean":190406671229999,"count":495,"sum":94251302258849568,"variance":0}`},
	{"nullable.impala", 7, 6, "sum id 28"},
	{"nulls.snappy", 8, 1, `first b_struct {"b_c_int":null}`},
	{"page_v2_empty_compressed", 10, 1, "null integer_column 10"},
	{"plain-dict-uncompressed-checksum", 1000, 2, "sum long_field 0"},
	{"repeated_no_annotation", 6, 2, "sum id 21"},
	{"rle_boolean_encoding", 68, 1, "true datatype_boolean 36 false datatype_boolean 26 null datatype_boolean 6"},
}

func TestCorpus(t *testing.T) {
	if files := must(filepath.Glob(corpus(t, "*.parquet"))); len(files) != len(corpusFigures) {
		t.Errorf("there are figures for %d of %d files", len(corpusFigures), len(files))
	}
	for _, c := range corpusFigures {
		t.Run(c.name, func(t *testing.T) {
			f := read(corpus(t, c.name+".parquet"))
			got := fetch(t, f)
			if got.Len() != c.rows || got.Schema().Len() != c.columns {
				t.Fatalf("got %d rows of %v", got.Len(), got.Schema())
			}
			for w := strings.Fields(c.figures); len(w) > 0; w = w[3:] {
				must(got.Schema().Type(w[1]))
				if figure := strings.ReplaceAll(measure(w[0], values(got, w[1])), " ", ""); figure != w[2] {
					t.Errorf("%s of %s: got %s, want %s", w[0], w[1], figure, w[2])
				}
			}
			sameRows(t, fetch(t, f, flow.Partitions(3)), got)
			sameRows(t, fetch(t, read(write(t, f))), got)
		})
	}
}

func TestCorpusEqualsItsExpectedRows(t *testing.T) {
	for _, name := range []string{"delta_binary_packed", "delta_encoding_required_column"} {
		got := fetch(t, read(corpus(t, name+".parquet")))
		text := string(must(os.ReadFile(corpus(t, name+"_expect.csv"))))
		for i, record := range must(csv.NewReader(strings.NewReader(text)).ReadAll())[1:] {
			for k, want := range record {
				if v := got.Column(k).Value(i); v.Text() != want && v.String() != want {
					t.Fatalf("%s: row %d, column %d: got %v, want %s", name, i, k, v, want)
				}
			}
		}
	}
}

func TestInt96NeverWraps(t *testing.T) {
	failsWith(t, flow.Extract(parquet.Read(corpus(t, "int96_from_spark.parquet")).Int96Nanos()), "int96_from_spark", `"a"`, "does not fit")
	path := corpus(t, "alltypes_plain.parquet")
	micros, nanos := fetch(t, read(path)), fetch(t, flow.Extract(parquet.Read(path).Int96Nanos()))
	for i, v := range values(nanos, "timestamp_col") {
		if want := 1000 * values(micros, "timestamp_col")[i].Int(); v.Int() != want {
			t.Errorf("row %d: got %d, want %d", i, v.Int(), want)
		}
	}
}

// damage reads a file with each of many bytes changed in turn, and gives check what was read without an error.
func damage(t *testing.T, original string, check func(at int, got rows.Rows)) {
	data, path := must(os.ReadFile(original)), tempFile(t)
	for at := 0; at < len(data); at += 1 + len(data)/300 {
		flip := byte(1 << (at % 8))
		data[at] ^= flip
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := read(path).Fetch(t.Context()); err == nil {
			check(at, got)
		} else if !strings.Contains(err.Error(), path+":") {
			t.Fatalf("%s, byte %d: the error does not name the file: %v", original, at, err)
		}
		data[at] ^= flip
	}
}

func TestDamagedCorpusKeepsItsRowsOrFails(t *testing.T) {
	for _, name := range []string{"nullable.impala", "datapage_v2.snappy", "hadoop_lz4_compressed", "delta_length_byte_array", "list_columns"} {
		path := corpus(t, name+".parquet")
		want := fetch(t, read(path)).Len()
		damage(t, path, func(at int, got rows.Rows) {
			if got.Len() != want {
				t.Errorf("%s, byte %d: got %d rows, want %d", name, at, got.Len(), want)
			}
		})
	}
}
