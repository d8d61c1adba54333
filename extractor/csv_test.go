package extractor

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/rows"
)

// A csvRead is all that reading some CSV gave.
type csvRead struct {
	schema rows.Schema
	rows   []rows.Row
	places []rows.Place
	faults []string // the failures, and the error that ended it
	notes  []string
}

func csvText(text string) CSVExtractor { return CSVFrom(strings.NewReader(text)) }

// readCSV reads as a flow does: on the guess, and again after a survey if that was wrong.
func readCSV(t testing.TB, e CSVExtractor, scan Scan) (read csvRead) {
	t.Helper()
	source, err := e.Open(t.Context(), nil)
	if err != nil {
		return csvRead{faults: []string{err.Error()}}
	}
	defer func() {
		if err := source.Close(t.Context()); err != nil {
			t.Error(err)
		}
	}()
	if err = read.scan(t, source, scan); errors.Is(err, ErrMisfit) {
		if err := source.(Guesser).Survey(t.Context(), scan, 3); err != nil {
			t.Fatal(err)
		}
		read = csvRead{}
		if err = read.scan(t, source, scan); errors.Is(err, ErrMisfit) {
			t.Fatalf("after the survey: %v", err)
		}
	}
	if err != nil {
		read.faults = append(read.faults, err.Error())
	}
	return read
}

func (r *csvRead) scan(t testing.TB, source Source, scan Scan) error {
	r.schema = source.Schema()
	defer func() {
		r.notes = nil
		for _, note := range source.(Noter).Notes() {
			r.notes = append(r.notes, note.Text)
		}
	}()
	cutter, err := source.Scan(t.Context(), scan)
	if err != nil {
		return err
	}
	for err == nil {
		var piece Piece
		if piece, err = cutter.Cut(t.Context(), Memory{}); errors.Is(err, io.EOF) {
			return cutter.Close()
		} else if err != nil {
			break
		}
		var decoded Decoded
		decoded, err = piece.Decode()
		for _, chunk := range decoded.Chunks {
			for i := range chunk.Len() {
				r.rows, r.places = append(r.rows, chunk.Row(i)), append(r.places, chunk.Place(i))
			}
		}
		for _, failure := range decoded.Failures {
			r.faults = append(r.faults, failure.Err.Error())
		}
	}
	return errors.Join(err, cutter.Close())
}

// String gives the schema and the rows, with text in quotes.
func (r *csvRead) String() string {
	lines := []string{r.schema.String()}
	for _, row := range r.rows {
		var values []string
		for _, e := range row.Entries() {
			switch e.Kind() {
			case entry.KindNull:
				values = append(values, "null")
			case entry.KindString:
				values = append(values, strconv.Quote(e.Text()))
			default:
				values = append(values, e.Value.String())
			}
		}
		lines = append(lines, strings.Join(values, " "))
	}
	return strings.Join(lines, " | ")
}

func declare(name string, t entry.Type) rows.Schema {
	return rows.NewSchema(entry.Field{Name: name, Type: t})
}

func checkCSV(t *testing.T, e CSVExtractor, want string, faults ...string) {
	t.Helper()
	for _, e.input.blockSize = range []int{1, 7, 0} {
		got := readCSV(t, e, Scan{})
		if got.String() != want || !slices.EqualFunc(got.faults, faults, strings.Contains) {
			t.Errorf("blocks of %d:\n got %s %q\nwant %s %q", e.input.blockSize, &got, got.faults, want, faults)
			return
		}
	}
}

func TestCSVTypes(t *testing.T) {
	for values, want := range map[string]string{
		`1;-20;NA;; 3`:                          `int64} | 1 | -20 | null | null | 3`,
		`0042;7300`:                             `string} | "0042" | "7300"`,
		`+1;2`:                                  `string} | "+1" | "2"`,
		`1;2.5;1e3;NaN`:                         `float64} | 1.0 | 2.5 | 1000.0 | NaN`,
		`0E8;1`:                                 `string} | "0E8" | "1"`,
		`9223372036854775808;1`:                 `decimal(38,0)} | 9223372036854775808 | 1`,
		`9007199254740993;0.5`:                  `decimal(38,1)} | 9007199254740993.0 | 0.5`,
		`1e300;0.10000000000000001`:             `string} | "1e300" | "0.10000000000000001"`,
		`TRUE;false`:                            `bool} | true | false`,
		`"1";"";"NA"`:                           `int64} | 1 | null | null`,
		`1;""`:                                  `string} | "1" | ""`,
		`NA;;NULL`:                              `string} | "NA" | null | "NULL"`,
		`;`:                                     `null} | null | null`,
		`2024-02-29;2024/3/1;4 Mar 2024`:        `date} | 2024-02-29 | 2024-03-01 | 2024-03-04`,
		`01/02/2024;13/02/2024`:                 `date} | 2024-02-01 | 2024-02-13`,
		`01/02/2024;03/02/2024`:                 `string} | "01/02/2024" | "03/02/2024"`,
		`1/13/2024 12:05 AM`:                    `datetime(us)} | 2024-01-13T00:05:00`,
		`2024-01-01 00:00:00.000000001`:         `datetime(ns)} | 2024-01-01T00:00:00.000000001`,
		`2024-01-01T09:00:00+02:00`:             `timestamp(us,+02:00)} | 2024-01-01T09:00:00+02:00`,
		`2024-01-01T09:00+02;2024-01-01T09:00Z`: `string} | "2024-01-01T09:00+02" | "2024-01-01T09:00Z"`,
		`09:30:00`:                              `time} | 09:30:00`,
		`1,5;1.234,25;7`:                        `float64} | 1.5 | 1234.25 | 7.0`,
		`1,234;1,234,567`:                       `int64} | 1234 | 1234567`,
		"\u22125;\u22120.5":                     `float64} | -5.0 | -0.5`,
		`1,234;12`:                              `string} | "1,234" | "12"`,
		`192.168.100.200`:                       `string} | "192.168.100.200"`,
	} {
		checkCSV(t, csvText("v\n"+strings.ReplaceAll(values, ";", "\n")+"\n").Separator(';'), "{v: "+want)
	}
}

func TestCSVAsPeopleSaveIt(t *testing.T) {
	for _, text := range []string{
		"id,name\n1,a b\n2,c", "id;name\r\n1;a b\r\n2;c\r\n", "id\tname\r1\ta b\r2\tc\r", "id|name\n1|a b\n2|c\n",
		"sep=:\nid:name\n1:a b\n2:c\n", "\uFEFFid,name\n\n1,a b\n \n2,c\n\n", "Stock\n\nid,name\n1,a b\n2,c\n",
		"Stock,\n,\nid,name\n1,a b\n2,c\n", "id,name,\n1,a b,\n2,c,\n", "id,name\n1,a b,\n2,c,\n",
		" id ,name \n 1 ,\"a b\" \n2,c\n", "id, name\n1, \"a b\"\n2, c\n", "\"id\",\"name\"\n\"1\",\"a b\"\r\n\"2\",\"c\"",
	} {
		checkCSV(t, csvText(text), `{id: int64, name: string} | 1 "a b" | 2 "c"`)
	}
	checkCSV(t, csvText("\"sep=;\"\na;b\nx;y\n"), `{a: string, b: string} | "x" "y"`)
	checkCSV(t, csvText("\xFE\xFF\x00a\x00\n\x00\xE9"), `{a: string} | "é"`)
	checkCSV(t, csvText("a,,a\n5\" nail,\"Big\" deal,\"x\"\"\n\ny\"\n"), `{a: string, column_2: string, a_2: string} | "5\" nail" "\"Big\" deal" "x\"\n\ny"`)
	checkCSV(t, csvText("tags\na;b\nc;d\n"), `{tags: string} | "a;b" | "c;d"`)
	checkCSV(t, csvText("\n"), `{}`)
	notes := readCSV(t, csvText("Stock\n\nday;n\n01/02/2024;1\n"), Scan{}).notes
	if !slices.EqualFunc(notes, []string{`separator is ';'`, `title "Stock"`, "DayFirst"}, strings.Contains) {
		t.Errorf("got notes %q", notes)
	}
}

func TestCSVOptions(t *testing.T) {
	const unclosed = "id,item\n1,bolt\n2,\"nut\n3,washer\n"
	checkCSV(t, csvText(unclosed).NoQuotes(), `{id: int64, item: string} | 1 "bolt" | 2 "\"nut" | 3 "washer"`)
	checkCSV(t, csvText("x,y\n1,2\n").Skip(1).NoHeader().AllText(), `{column_1: string, column_2: string} | "1" "2"`)
	checkCSV(t, csvText("007\n").NoHeader().Schema(declare("n", entry.Int16Type)), `{n: int16} | 7`)
	checkCSV(t, csvText("a,b\n1\n2,3,\n").Ragged(), `{a: int64, b: int64} | 1 null | 2 3`)
	checkCSV(t, csvText("a;b\n1.234;01/02/2024\n").DecimalComma().DayFirst(), `{a: int64, b: date} | 1234 2024-02-01`)
	checkCSV(t, csvText("a;b\n1,234;01/02/2024\n").DecimalPoint().MonthFirst(), `{a: int64, b: date} | 1234 2024-01-02`)
	checkCSV(t, csvText("a, b\nx, y\n").Trim(false), `{a: string, b: string} | "x" " y"`)
	checkCSV(t, csvText("a\n\xA9\n").Encoding("latin1"), `{a: string} | "©"`)
}

func TestCSVFaults(t *testing.T) {
	const items = `{id: int64, item: string} | 1 "bolt"`
	checkCSV(t, csvText("id,item\n1,bolt\n2,\"nut\n3,washer\n"), items, "<reader>:3: a quote opens here")
	checkCSV(t, csvText("id,item\n1,bolt\n2,\"nut\n3,\"washer\"\n"), items, `<reader>:3: column "item": "\"nut": a quote opens here`)
	checkCSV(t, csvText("id,item\n1,bolt\n2,\"nut\n"+strings.Repeat("3,pin\n", 99)).MaxRecordSize(100), items, "<reader>:3: a quote opens here")
	checkCSV(t, csvText("id,item\nnut\n1,bolt\n3,a,b\n4,\"a \"b\"\"\n5,\xFF\n"), items,
		`:2: column "item": "nut": wrong number of fields: found 1, want 2`, `:4: "3,a,b": wrong number`, ":5: column", "Encoding")
	checkCSV(t, csvText("id,item\n2.5,\"a\nb\"\n1,bolt\nx,c\n").Schema(declare("id", entry.Int64Type)), items,
		`:2: column "id": "2.5": not a valid int64`, `:5: column "id": "x"`)
	checkCSV(t, csvText("d\n01/02/2024\n").Schema(declare("d", entry.DateType)), "{d: date}", "DayFirst")
	checkCSV(t, csvText("id\n1\n").Schema(declare("di", entry.DateType)), "{}", `no column "di"`)
	checkCSV(t, csvText("a,b;c\n1,2;3\n"), "{}", "name it with Separator")
	checkCSV(t, csvText("\"id,item\n1,2\n"), "{}", ":1: a quote opens here")
	checkCSV(t, csvText("\"id,item\n"+strings.Repeat("1,2\n", 1<<19)).MaxRecordSize(100), "{}", ":1: the header has no end")
}

func TestCSVTypesFitTheWholeInput(t *testing.T) {
	pad := "," + strings.Repeat("x", 4000) + "\n"
	const early = csvSampleSize/4000 + 1
	values := []string{"", "NA", "1", `"1"`, `""`, "1.234", `"1.234,5"`, "0E8", "007",
		"9223372036854775808", "0.10000000000000001", "01/02/2024", "13/02/2024", "2024-01-01T00:00:00Z", "2024-01-01T00:00:00+01:00"}
	for _, first := range values {
		for _, late := range values {
			want := readCSV(t, csvText("v,pad\n"+first+",x\n"+late+",x\n"), Scan{Columns: rows.Only("v")})
			got := readCSV(t, csvText("v,pad\n"+strings.Repeat(first+pad, early)+late+",x\n"), Scan{Columns: rows.Only("v")})
			if got.rows = got.rows[early-1:]; got.String() != want.String() {
				t.Errorf("%s and, past the sample, %s:\n got %s\nwant %s", first, late, &got, &want)
			}
		}
	}
}

func TestCSVSurveysOnlyUpToTheLimit(t *testing.T) {
	const ints = csvSampleSize/16 + 10
	e := csvText("v\n" + strings.Repeat("100000000000000\n", ints) + "2.5\n")
	for limit, want := range map[int64]string{ints: "{v: int64}", ints + 1: "{v: float64}"} {
		source, err := e.Open(t.Context(), nil)
		if err == nil {
			err = source.(Guesser).Survey(t.Context(), Scan{Limit: limit}, 2)
		}
		if err != nil || source.Schema().String() != want || source.(Guesser).Guessing() {
			t.Errorf("limit %d: got %v, %v", limit, source.Schema(), err)
		}
	}
}

func TestCSVUnitesSplitsAndResumes(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"1.csv": "a,b\n" + strings.Repeat("1,\"x\ny\"\n", 50), "2.csv": "c;a\ntrue;2,5\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	e := CSV(filepath.Join(dir, "*.csv"))
	want := "{a: float64, b: string, c: bool}" + strings.Repeat(` | 1.0 "x\ny" null`, 50) + " | 2.5 null true"
	checkCSV(t, e, want)

	first, err := e.Open(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	state, stateErr := first.(Resumable).State()
	parts, splitErr := first.(Splitter).Split(t.Context(), 4)
	again, err := e.Open(t.Context(), state)
	var got csvRead
	for _, part := range parts {
		err = errors.Join(err, got.scan(t, again, Scan{Part: part}))
	}
	if err = errors.Join(err, stateErr, splitErr); err != nil || len(parts) != 4 || got.String() != want {
		t.Fatalf("got %s in %d parts, %v", &got, len(parts), err)
	}
	place := rows.Place{Source: filepath.Join(dir, "1.csv"), Line: 100, Key: fmt.Sprint(4 + 49*8), Raw: "1,\"x\ny\""}
	if diff := cmp.Diff(place, got.places[49]); diff != "" {
		t.Error(diff)
	}
}

func TestCSVLineBreaksInQuotesStraddleBlocks(t *testing.T) {
	got := readCSV(t, csvText("id,note\n"+strings.Repeat("1,\"top\n\nend\"\n2,plain\n", 50_000)), Scan{})
	if got.String() != "{id: int64, note: string}"+strings.Repeat(` | 1 "top\n\nend" | 2 "plain"`, 50_000) || got.faults != nil {
		t.Errorf("got %d rows, %q", len(got.rows), got.faults)
	}
}

func TestCSVWidensAStreamUnlessDeclared(t *testing.T) {
	text := "id,qty\n" + strings.Repeat(strings.Repeat("x", 40)+",1\n", 30_000) + "x,2.5\n"
	got := readCSV(t, CSVFrom(io.MultiReader(strings.NewReader(text))), Scan{Columns: rows.Only("qty")})
	if got.String() != "{id: string, qty: float64}"+strings.Repeat(" | 1.0", 30_000)+" | 2.5" {
		t.Errorf("got %d rows of %s, %q", len(got.rows), got.schema, got.faults)
	}
	got = readCSV(t, csvText(text).Schema(declare("qty", entry.Int64Type)), Scan{})
	if want := []string{`<reader>:30002: column "qty": "2.5": not a valid int64`}; !slices.Equal(got.faults, want) {
		t.Errorf("got %q", got.faults)
	}
}

func TestCSVReadsDeclaredTypesAsTheyAreWritten(t *testing.T) {
	schema := declare("j", entry.JSONType).With("b", entry.BytesType).With("d", entry.DurationType)
	checkCSV(t, csvText("j,b,d\n,NULL,NA\n\"{\"\"a\"\": 1}\",,1m0s\n").Schema(schema),
		`{j: json, b: bytes, d: duration} | null `+entry.Bytes("", []byte{0x35, 0x42, 0xCB}).Value.String()+` null | {"a":1} null 1m0s`)
}
