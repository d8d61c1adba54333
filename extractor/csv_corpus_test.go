package extractor

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/internal/testservice"
)

func TestCSVSpectrum(t *testing.T) {
	paths, err := filepath.Glob(testservice.Corpus(t, "csv-spectrum/csvs/*.csv"))
	if len(paths) != 11 {
		t.Fatalf("%d files: %v", len(paths), err)
	}
	for _, path := range paths {
		var got, want []map[string]string
		text, err := os.ReadFile(testservice.Corpus(t, "csv-spectrum/json/"+strings.TrimSuffix(filepath.Base(path), "csv")+"json"))
		if err != nil || json.Unmarshal(text, &want) != nil {
			t.Fatalf("%s has no expected result: %v", path, err)
		}
		for _, row := range readCSV(t, CSV(path).AllText(), Scan{}).rows {
			values := map[string]string{}
			for _, e := range row.Entries() {
				values[e.Name] = e.Text()
			}
			got = append(got, values)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", path, diff)
		}
	}
}

func TestCSVCorpusFigures(t *testing.T) {
	kit := func(name string) CSVExtractor { return CSV(testservice.Corpus(t, "csvkit/"+name)) }
	vega := func(name string) CSVExtractor { return CSV(testservice.Corpus(t, "vega/"+name)) }
	type sums = map[string]float64
	for _, c := range []struct {
		e                     CSVExtractor
		rows, columns, faults int
		sums                  sums
		holds                 string
	}{
		{kit("bad.csv"), 2, 3, 1, nil, `null "I'm too short!" null`},
		{kit("blanks.csv"), 1, 6, 0, nil, `null "NA" "N/A" "NONE" "NULL" "."`},
		{kit("determination.csv"), 1555, 21, 0, sums{"POP": 487694835, "VAPOP": 356060845}, ""},
		{kit("dummy.csv"), 1, 3, 0, nil, "1 2 3"},
		{kit("dummy.csv.gz"), 1, 3, 0, nil, "1 2 3"},
		{kit("dummy.tsv"), 1, 3, 0, nil, "1 2 3"},
		{kit("empty.csv"), 0, 0, 0, nil, ""},
		{kit("FY09_EDU_Recipients_by_State.csv").DecimalPoint(), 53, 9, 0, sums{"TOTAL": 506914}, ""},
		{kit("FY09_EDU_Recipients_by_State.csv").Ragged(), 53, 10, 0, nil, `"12,426"`},
		{kit("iris.csv"), 150, 5, 0, sums{"sepal_length": 876.5, "petal_width": 179.9}, ""},
		{kit("irismeta.csv"), 3, 3, 0, nil, ""},
		{kit("join_a.csv"), 3, 3, 0, nil, ""},
		{kit("join_b.csv"), 3, 3, 0, nil, ""},
		{kit("ks_1033_data.csv"), 1575, 14, 0, sums{"quantity": 1988, "total_cost": 4126824.62}, ""},
		{kit("no_header_row.csv").NoHeader(), 1, 3, 0, nil, "1 2 3"},
		{kit("optional_quote_characters.csv"), 1, 3, 0, nil, "1 2 3"},
		{kit("sniff_limit.csv"), 1, 3, 0, nil, "1 2 3"},
		{kit("test_date_format.csv"), 2, 1, 0, nil, "2014-01-02 | 2012-12-31"},
		{kit("test_empty_columns.csv"), 3, 3, 0, nil, ""},
		{kit("test_empty_columns.csv").Ragged(), 3, 5, 0, nil, ""},
		{kit("test_empty_columns_long_row.csv"), 1, 3, 0, nil, ""},
		{kit("test_latin1.csv"), 1, 3, 1, nil, ""},
		{kit("test_latin1.csv").Encoding("latin1"), 2, 3, 0, nil, `"©"`},
		{kit("test_no_leading_zeroes.csv"), 1, 3, 0, nil, `"01" "00.11" 0.1`},
		{kit("test_skip_lines.csv").Skip(3), 1, 3, 0, nil, "1 2 3"},
		{kit("test_utf16_little.csv"), 2, 3, 0, nil, `"ʤ"`},
		{kit("test_utf8_bom.csv"), 2, 3, 0, nil, "{foo: int64"},
		{kit("test_utf8_bom.csv"), 2, 3, 0, nil, `"ʤ"`},
		{kit("testjson_converted.csv"), 5, 7, 0, nil, ""},
		{kit("testxlsx_converted.csv"), 5, 8, 0, sums{"integer": 267}, ""},
		{vega("airports.csv"), 3376, 7, 0, sums{"latitude": 135077.84146143, "longitude": -331490.87876155}, `| "0E8" `},
		{vega("flights-airport.csv"), 5366, 3, 0, sums{"count": 7009728}, ""},
		{vega("seattle-weather.csv"), 1461, 6, 0, sums{"precipitation": 4426, "temp_max": 24017.5}, "date: date"},
	} {
		got := readCSV(t, c.e, Scan{})
		if len(got.rows) != c.rows || got.schema.Len() != c.columns || len(got.faults) != c.faults || !strings.Contains(got.String(), c.holds) {
			t.Errorf("%s: %d rows, faults %q: %.300s", c.e, len(got.rows), got.faults, &got)
		}
		for _, row := range got.rows {
			for _, e := range row.Entries() {
				if _, summed := c.sums[e.Name]; summed && e.Kind().IsNumber() {
					f, _ := strconv.ParseFloat(e.Value.String(), 64)
					c.sums[e.Name] -= f
				}
			}
		}
		for name, off := range c.sums {
			if math.Abs(off) > 1e-5 {
				t.Errorf("%s: the sum of %s is off by %v", c.e, name, off)
			}
		}
	}
}
