package extractor

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A jsonRead is all that one scan gave.
type jsonRead struct {
	rows      []rows.Row
	records   []string // each row, and each failure's message, in order
	positions map[int][]byte
	omitted   []string
	err       error
}

func scanJSON(t *testing.T, e JSONExtractor, scan Scan) (read jsonRead) {
	t.Helper()
	source, err := e.Open(t.Context(), nil)
	if err != nil {
		return jsonRead{err: err}
	}
	cutter, err := source.Scan(t.Context(), scan)
	if err != nil {
		t.Fatal(err)
	}
	read.positions = map[int][]byte{}
	for read.err == nil {
		var piece Piece
		if piece, read.err = cutter.Cut(t.Context(), Memory{}); read.err == nil {
			read.positions[len(read.records)] = piece.Position()
			read.add(piece.Decode())
		}
	}
	if err := errors.Join(cutter.Close(), source.Close(t.Context())); err != nil {
		t.Fatal(err)
	}
	if read.err == io.EOF { //nolint:errorlint // as Cutter has it
		read.err = nil
	}
	return read
}

func (r *jsonRead) add(d Decoded, err error) {
	byRecord := map[int]string{}
	for _, failure := range d.Failures {
		byRecord[failure.Record] = failure.Err.Error()
	}
	for _, chunk := range d.Chunks {
		for i := range chunk.Len() {
			var parts []string
			for _, e := range chunk.Row(i).Entries() {
				parts = append(parts, fmt.Sprintf("%s:%s=%v", e.Name, e.Kind(), e.Value))
			}
			r.rows, byRecord[chunk.Record(i)] = append(r.rows, chunk.Row(i)), strings.Join(parts, " ")
		}
	}
	for i := range len(byRecord) {
		r.records = append(r.records, byRecord[i])
	}
	r.omitted, r.err = append(r.omitted, d.Omitted...), err
}

func jsonText(text string) JSONExtractor { return JSONFrom(strings.NewReader(text)) }

func TestJSON(t *testing.T) {
	two := []string{"a:int64=1", "a:int64=2"}
	declared := rows.NewSchema(
		entry.Field{Name: "day", Type: entry.DateType}, entry.Field{Name: "n", Type: entry.DecimalType(5, 2)},
		entry.Field{Name: "ids", Type: entry.ListType(entry.Int8Type)}, entry.Field{Name: "raw", Type: entry.JSONType})
	for _, c := range []struct {
		name, text, pointer string
		schema              rows.Schema
		want                []string
		err                 string
	}{
		{name: "empty"},
		{name: "blank", text: " \r\n\n"},
		{name: "empty array", text: "[ ]\n"},
		{name: "lines", text: "\xEF\xBB\xBF\n{\"a\":1}\r\n\r\n {\"a\":2}", want: two},
		{name: "array", text: "[\n {\"a\": 1},\n {\"a\": 2}\n]", want: two},
		{name: "concatenated", text: `{"a":1}{"a":2}`, want: two},
		{name: "pretty", text: "{\n \"a\": 1\n}\n{\n \"a\": 2\n}\n", want: two},
		{name: "one object", text: "{\n \"a\": [\n{\"b\": \" \"}\n]\n}", want: []string{`a:json=[{"b":" "}]`}},
		{name: "pages", text: `{"data":[{"a":1}],"n":2}` + "\n" + `{"data":{"a":2}}`, pointer: "/data", want: two},
		{
			name: "own keys and types",
			text: `{"a":1,"b":null}` + "\n" + `{"b":"007","a":2.50}` + "\n{}\n" + `{"a":9007199254740993,"b":0.10000000000000001,"c":1e999,"d":9223372036854775808}`,
			want: []string{
				"a:int64=1 b:null=null", `b:string=007 a:float64=2.5`, "",
				"a:int64=9007199254740993 b:decimal=0.10000000000000001 c:json=1e999 d:decimal=9223372036854775808",
			},
		},
		{
			name: "bad lines",
			text: strings.Join([]string{
				`{"a":`, `{"a":1}`, `{"a":tru}`, `{"a":"x`, `{"a":1,"a":2}`, `[1]`, `{"a":1} x`, `{"a":"\ud800","b":1}`,
				"{\"b\":1,\"a\":\"caf\xe9\"}", `{"a":1,5}`, `{"a":NaN}`, `{"a":2}`,
			}, "\n"),
			want: []string{
				`<reader>:1: column "a": the line ends too early: expected a value`,
				"a:int64=1",
				`<reader>:3: column "a": "tru}": invalid JSON: expected the rest of true, found '}'`,
				`<reader>:4: column "a": "\"x": the line ends too early: expected a closing quote`,
				`<reader>:5: column "a": "2": the record has this key twice`,
				`<reader>:6: "[1]": the record is an array, not an object`,
				`<reader>:7: "{\"a\":1} x": invalid JSON: expected the end of the line, found 'x'`,
				`<reader>:8: column "a": "\"\\ud800\"": a \u escape is half of a surrogate pair, which is no character`,
				`<reader>:9: column "a": "\"caf\xe9\"": the text is not UTF-8`,
				`<reader>:10: "{\"a\":1,5}": invalid JSON: expected a key in double quotes, found '5'`,
				`<reader>:11: column "a": "NaN}": invalid JSON: it has no NaN or Infinity; write null or a string`,
				"a:int64=2",
			},
		},
		{
			name: "too deep", text: `{"a":` + strings.Repeat("[", 1000) + strings.Repeat("]", 1000) + "}",
			want: []string{`<reader>:1: column "a": "` + strings.Repeat("[", 61) + strings.Repeat("]", 29) + `": arrays and objects nest deeper than the limit of 1000`},
		},
		{name: "bad items", text: "[{\"a\":1},\nnull,{\"a\":2}]", want: []string{two[0], `<reader>:2: "null": the record is null, not an object`, two[1]}},
		{name: "truncated", text: "[{\"a\":1},\n{\"a\":2}", want: two, err: "the JSON ends too early: expected ',' or ']'"},
		{name: "trailing comma", text: "[{\"a\":1},{\"a\":2},\n]", want: two, err: `<reader>:2: "]": invalid JSON: expected a value, found ']'`},
		{name: "garbage", text: "[{\"a\":1},{\"a\":2}]\n<", want: two, err: `<reader>:2: "<": invalid JSON: expected a value, found '<'`},
		{name: "bad pretty", text: "{\n\"a\":1,\n\"b\":x\n}", err: `<reader>:3: column "b": "x": invalid JSON: expected a value, found 'x'`},
		{name: "no target", text: `{"error":"denied"}`, pointer: "/data", err: `the JSON pointer "/data" leads nowhere: there is no "data"`},
		{name: "null target", text: `{"data":null}`, pointer: "/data", err: `leads to null, not to an array or an object`},
		{name: "two targets", text: `{"data":[],"data":[]}`, pointer: "/data", err: `has the key "data" twice`},
		{name: "bad pointer", pointer: "data", err: `must start with a slash, as in "/data"`},
		{
			name: "declared", schema: declared,
			text: `{"x":1,"n":3,"day":"2027-01-02"}` + "\n" + `{"n":1.005,"day":"soon"}` + "\n" + `{"ids":[1,2],"raw":"12"}` + "\n" + `{"ids":[300]}`,
			want: []string{
				"x:int64=1 n:decimal=3.00 day:date=2027-01-02", `<reader>:2: column "day": "soon": not a valid date`,
				`ids:list=[1,2] raw:json="12"`, `<reader>:4: column "ids": "[300]": item: does not fit in int8`,
			},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			for _, size := range []int{1, 5, 16, 0} {
				e := JSONFrom(iotest.HalfReader(strings.NewReader(c.text))).Pointer(c.pointer).Schema(c.schema)
				e.input.blockSize = size
				got := scanJSON(t, e, Scan{})
				if diff := cmp.Diff(c.want, got.records); diff != "" {
					t.Fatalf("blocks of %d (-want +got):\n%s", size, diff)
				}
				if (got.err == nil) != (c.err == "") || !strings.Contains(fmt.Sprint(got.err), c.err) {
					t.Fatalf("blocks of %d: got error %v, want %q", size, got.err, c.err)
				}
			}
		})
	}
}

func TestJSONChecksWhatItOmits(t *testing.T) {
	got := scanJSON(t, jsonText("{\"a\":1,\"b\":2}\n{\"a\":2,\"b\":[1,]}"), Scan{Columns: rows.Only("a")})
	want := []string{"a:int64=1", `<reader>:2: column "b": "[1,]}": invalid JSON: expected a value, found ']'`}
	if !slices.Equal(got.records, want) || !slices.Equal(got.omitted, []string{"b"}) {
		t.Errorf("got %q, omitting %q", got.records, got.omitted)
	}
}

func TestJSONResumesAndSplits(t *testing.T) {
	var items []string
	for i := range 300 {
		items = append(items, fmt.Sprintf(`{"id":%d,"s":"}\n"}`, i))
	}
	items[200] = `{"id":1,"id":2}`
	for pointer, text := range map[string]string{
		"":     strings.Join(items, "\n"),
		"/1/d": `[0,{"d":[` + strings.Join(items, ",\n") + `]}]`,
	} {
		path := filepath.Join(t.TempDir(), "in.json")
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		e := JSON(path).Pointer(pointer)
		e.input.blockSize = 500
		whole := scanJSON(t, e, Scan{})
		if len(whole.records) != 300 || len(whole.positions) < 10 || !strings.Contains(whole.records[200], "in.json:201:") {
			t.Fatalf("%d records in %d pieces: %v", len(whole.records), len(whole.positions), whole.err)
		}
		for done, position := range whole.positions {
			if rest := scanJSON(t, e, Scan{From: position}); rest.err != nil || !slices.Equal(rest.records, whole.records[done:]) {
				t.Fatalf("from record %d: %q, %v", done, rest.records, rest.err)
			}
		}
		source, err := e.Open(t.Context(), nil)
		if err != nil {
			t.Fatal(err)
		}
		parts, err := source.(Splitter).Split(t.Context(), 4)
		var joined []string
		for _, part := range parts {
			joined = append(joined, scanJSON(t, e, Scan{Part: part}).records...)
		}
		if err != nil || len(parts) != 4 || !slices.Equal(joined, whole.records) {
			t.Fatalf("%d parts gave %d records: %v", len(parts), len(joined), err)
		}
	}
}

func TestJSONKeepsALateKey(t *testing.T) {
	got := scanJSON(t, jsonText(strings.Repeat("{\"id\":1}\n", 30_000)+`{"id":30001,"coupon":"K9"}`), Scan{})
	if want := []string{"id:int64=1", `id:int64=30001 coupon:string=K9`}; len(got.rows) != 30_001 || !slices.Equal(slices.Compact(got.records), want) {
		t.Errorf("%d rows: %v", len(got.rows), got.err)
	}
}

func TestJSONLimitsRecordSize(t *testing.T) {
	long := strings.Repeat("x", 5_000_000)
	e := jsonText("{\"s\":\"a\"}\n{\"s\":\"" + long + "\"}\n{\"s\":\"b\"}\n")
	if got := scanJSON(t, e, Scan{}); len(got.records) != 3 || got.records[1] != "s:string="+long {
		t.Errorf("%d records: %v", len(got.records), got.err)
	}
	for _, limit := range []int{100, 1_000_000, 4_500_000} {
		want := fmt.Sprintf("<reader>:2: the record is longer than the limit of %d bytes", limit)
		if got := scanJSON(t, e.MaxRecordSize(limit), Scan{}); !strings.HasPrefix(fmt.Sprint(got.err), want) {
			t.Errorf("got %v, want %s", got.err, want)
		}
	}
}

func TestJSONStopsEarlyAtAnUnclosedQuote(t *testing.T) {
	in := bytes.NewBufferString("[{\"a\":\"open},\n" + strings.Repeat("{\"a\":1},\n", 500_000))
	size := in.Len()
	if got := scanJSON(t, JSONFrom(in), Scan{}); !strings.HasPrefix(fmt.Sprint(got.err), "<reader>:1: ") || size-in.Len() > 1<<20 {
		t.Errorf("read %d bytes: %v", size-in.Len(), got.err)
	}
}
