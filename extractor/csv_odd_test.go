package extractor

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/internal/csvread"
	"github.com/rowmill/rowmill/rows"
)

func checkNotes(t *testing.T, e CSVExtractor, want ...string) {
	t.Helper()
	for _, e.input.blockSize = range []int{1, 7, 0} {
		if got := readCSV(t, e, Scan{}).notes; !slices.EqualFunc(got, want, strings.Contains) {
			t.Errorf("blocks of %d: got notes %q, want %q", e.input.blockSize, got, want)
		}
	}
}

func TestCSVShortRecords(t *testing.T) {
	e := csvText("id,name,city\n1,a,x\n2,b\n3,c\n\n4\n5,e,y")
	checkCSV(t, e, `{id: int64, name: string, city: string} | 1 "a" "x" | 2 "b" null | 3 "c" null | 4 null null | 5 "e" "y"`)
	checkNotes(t, e, "<reader>:3: the record is short")
	checkCSV(t, csvText("a,b,c\r\nx,y\r\nx,y,z\r\nx,y\r\n"), `{a: string, b: string, c: string} | "x" "y" null | "x" "y" "z" | "x" "y" null`)

	const words, numbers = `{a: string, b: string, c: string} | "x" "y" "z"`, `{a: int64, b: string, c: int64} | 1 "y" 2`
	checkCSV(t, csvText("a,b,c\nx,y,z\nx,y"), words, `:3: column "c": "x,y": wrong number of fields: found 2, want 3; the file may be cut off`)
	checkCSV(t, csvText("a,b,c\nx,y,z\nx,y").Ragged(), words+` | "x" "y" null`)
	checkCSV(t, csvText("a,b,c\nx,y,z\nend\n"), words, "a line break without quotes")
	checkCSV(t, csvText("a,b,c\nx,y,z\nx,top\r\n\r\n \nend,z\n"), words+` | "x" "top" null`, `:6: column "c": "end,z"`)
	checkCSV(t, csvText("a,b,c\n1,y,2\ny,2\n"), numbers, "a field may be missing before the end")
	checkCSV(t, csvText("Sales,Q1,final,draft\nid,n,m\n1,2,3\n"), "{Sales: null, Q1: null, final: null, draft: null}", "may be a title", "may be a title")
}

func TestCSVShortRecordsOfAWideTableComeInSmallChunks(t *testing.T) {
	const width, records = 20_000, 1000
	source, err := csvText(strings.Repeat("c,", width-1)+"c\n"+strings.Repeat("1\n\n\n\n", records)).Open(t.Context(), nil)
	if err != nil {
		t.Fatal(err)
	}
	cutter, err := source.Scan(t.Context(), Scan{Columns: rows.Only("c")})
	if err != nil {
		t.Fatal(err)
	}
	total := 0
	for piece, err := cutter.Cut(t.Context(), Memory{}); err == nil; piece, err = cutter.Cut(t.Context(), Memory{}) {
		decoded, err := piece.Decode()
		if total += decoded.Len(); err != nil || decoded.Failures != nil || decoded.Len() > records/5 {
			t.Fatalf("%d records at once, %v", decoded.Len(), err)
		}
	}
	if err := source.Close(t.Context()); err != nil || total != records {
		t.Errorf("%d records, %v", total, err)
	}
}

func TestCSVLinesOfOnlySeparators(t *testing.T) {
	const table, schema = "a,b\r\n1,x\r\n,\r\n2,y\r\n,\r\n", "{a: int64, b: string}"
	const kept, dropped = schema + ` | 1 "x" | null null | 2 "y" | null null`, schema + ` | 1 "x" | 2 "y"`
	checkCSV(t, csvText(table), kept)
	checkNotes(t, csvText(table), ":3: a line of only separators is read as a row of nulls; to pass over such lines, use SkipEmptyRows(true)")
	checkCSV(t, csvText(table).SkipEmptyRows(true), dropped)
	for _, above := range []string{"Stock,\n", ",\n", "sep=,\n", "\uFEFF"} {
		checkCSV(t, csvText(above+table), dropped)
		checkCSV(t, csvText(above+table).SkipEmptyRows(false), kept)
	}
	checkNotes(t, csvText(",\n"+table), ":4: lines of only separators are passed over")
	checkCSV(t, csvText("a\n1\n\n2\n").SkipEmptyRows(true), "{a: int64} | 1 | 2")
	checkCSV(t, csvText("a\n1\n \t\n2\n").SkipEmptyRows(true), "{a: int64} | 1 | 2")
	checkNotes(t, csvText("a\r\n1\r\n2\r\n\r\n"), ":4: a blank line is read as a null")
}

func TestCSVTitles(t *testing.T) {
	const want = `{country: string, 2019: int64, 2020: int64} | "NO" 1 2 | "SE" 3 4`
	for _, above := range []string{"Output\n\n", "Output,,\n,,\n", "Source,WDI\n\nUpdated,2021-01-01\n\n"} {
		checkCSV(t, csvText(above+"country,2019,2020\nNO,1,2\nSE,3,4\n"), want)
	}
	checkNotes(t, csvText("country,2020,2019\nNO,1,2\n"))
	checkCSV(t, csvText("name,,\n\nAda,1990,1990\nBo,1,2\n"), `{name: string, column_2: int64, column_3: int64} | "Ada" 1990 1990 | "Bo" 1 2`)
	checkNotes(t, csvText("People,\nname,city\nx,y\n"), "if it is a title", "column_2")
	checkCSV(t, csvText("id\n1\nx,y\n2,3\n4,5\n"), "{id: int64} | 1", "found 2", "found 2", "found 2")
}

func TestCSVTellsOfARepeatedHeader(t *testing.T) {
	checkNotes(t, csvText("id,n\n1,2\nid,nn\nid,n\n3,4\n"), ":4: the record repeats the header", `"nn" at <reader>:3`)
	checkNotes(t, csvText("\uFEFFid,n\r\n1,2\r\n\uFEFFid,n\r\n3,4\r\n"), ":3: the record repeats the header")
}

func TestCSVDatesWithPointsAreNotGuessed(t *testing.T) {
	e := csvText("d\n01.02.2024\n")
	checkCSV(t, e, `{d: string} | "01.02.2024"`)
	checkNotes(t, e, "use DayFirst or MonthFirst")
	checkCSV(t, e.DayFirst().DecimalPoint(), `{d: date} | 2024-02-01`)
	checkCSV(t, e.MonthFirst(), `{d: date} | 2024-01-02`)
	checkCSV(t, csvText("d,e\n1.2.2024,1.2.2024\n31.1.2024,1.31.2024\n"), `{d: date, e: date} | 2024-02-01 2024-01-02 | 2024-01-31 2024-01-31`)
}

func TestCSVRefusesJSON(t *testing.T) {
	for _, text := range []string{`{"a":1,"b":2}` + "\n" + `{"a":3,"b":4}`, "[\n  {\n    \"a\": 1\n  }\n]"} {
		checkCSV(t, csvText(text), "{}", ":1: this is JSON")
	}
}

func TestCSVLinesAroundTheData(t *testing.T) {
	const header, body, want = "item,kg,n\n", "x,1.5,2\ny,2.5,3\n", `{item: string, kg: float64, n: int64} | "x" 1.5 2 | "y" 2.5 3`
	total := csvText(header + body + "\"Total\",4,5\n")
	checkNotes(t, total, ":4: the record looks like a total")
	checkCSV(t, total.SkipPrefix("Total"), want)
	units := csvText(header + ",(kg),pieces\n" + body)
	checkNotes(t, units, `",(kg),pieces" looks like units`)
	checkCSV(t, units.SkipBelowHeader(1), want)
	checkCSV(t, csvText("What,,How much,\nitem,kind,kg,n\nx,a,1.5,2\n"), `{item: string, kind: string, kg: float64, n: int64} | "x" "a" 1.5 2`)
	checkNotes(t, csvText("Who,,\nname,city,team\nx,y,z\nx,y,z\n"), "further down, use Skip", "column_2", "column_3")
	checkCSV(t, csvText("# from: here\na,b\nx,y\n"), `{a: string, b: string} | "x" "y"`)
	checkCSV(t, csvText("# a, b\n"+header+"# more\n"+body+"# end").SkipPrefix("#"), want)
	checkNotes(t, csvText(header+body))
}

func TestCSVWithEveryFieldInQuotes(t *testing.T) {
	e := csvText(`"a","b","c"` + "\n" + `"1","",""` + "\n" + `"","x",""` + "\n")
	checkCSV(t, e, `{a: int64, b: string, c: string} | 1 "" "" | null "x" ""`)
	checkNotes(t, e, "to read it as null, use QuotedNulls")
	checkCSV(t, e.QuotedNulls(), `{a: int64, b: string, c: null} | 1 null null | null "x" null`)
	checkNotes(t, e.QuotedNulls())
	checkCSV(t, csvText("a,b\n\"\",\"x\"\n"), `{a: string, b: string} | "" "x"`)
	checkCSV(t, csvText("a,b\n\"\",\"x\"\n").QuotedNulls(), `{a: null, b: string} | null "x"`)
}

func TestCSVPointAmongDecimalCommasIsInDoubt(t *testing.T) {
	e := csvText("price;qty\n7,25;12.000\n")
	checkCSV(t, e, `{price: float64, qty: string} | 7.25 "12.000"`)
	checkNotes(t, e, "separator", `column "qty" stays text`)
	checkCSV(t, e.DecimalComma(), `{price: float64, qty: int64} | 7.25 12000`)
	checkNotes(t, csvText("id;qty\n7;12.000\n"), "separator", `column "qty" is read as fractions`)
}

func TestCSVFilesUniteDespiteLetterCase(t *testing.T) {
	dir := t.TempDir()
	for name, text := range map[string]string{"1.csv": "id,n\n1,2\n", "2.csv": "N,ID,id\n3,4,5\n"} {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	checkCSV(t, CSV(dir), "{id: int64, n: int64, ID: int64} | 1 2 null | 5 3 4")
	checkNotes(t, CSV(dir), `2.csv: column "N" is read as "n"`)
}

func TestCSVRefusesTooManyColumns(t *testing.T) {
	checkCSV(t, csvText(strings.Repeat("c,", csvread.MaxColumns)+"c\n"), "{}", ":1: there are more than 100000 columns")
}

// endless repeats a line for ever, and counts the bytes that were taken.
type endless struct{ taken int }

func (e *endless) Read(p []byte) (int, error) {
	const line = "3,pin\n"
	for i := range p {
		p[i] = line[(e.taken+i)%len(line)]
	}
	e.taken += len(p)
	return len(p), nil
}

func TestCSVStopsEarlyAtAnUnclosedQuote(t *testing.T) {
	rest := &endless{}
	got := readCSV(t, CSVFrom(io.MultiReader(strings.NewReader("id,item\n1,bolt\n2,\"nut\n"), rest)).MaxRecordSize(2<<20), Scan{})
	if len(got.rows) != 1 || len(got.faults) != 1 || !strings.Contains(got.faults[0], ":3: a quote opens here") || rest.taken > 8<<20 {
		t.Errorf("got %d rows and %q after %d bytes", len(got.rows), got.faults, rest.taken)
	}
}

func TestCSVNullWords(t *testing.T) {
	const table = "n,word,-\r\n1,n/a,-999\r\n n/a ,\"-\",2\r\n\"n/a\",N/a,NA\r\n4,\"\",-\r\n"
	const values = ` | 1 null null | null null 2 | null "N/a" null | 4 "" null`
	e := csvText(table).NullWords("n/a", "-", "-999")
	checkCSV(t, e, "{n: int64, word: string, -: int64}"+values)
	declared := rows.NewSchema().With("n", entry.Int8Type).With("word", entry.StringType).With("-", entry.Int16Type)
	checkCSV(t, e.Schema(declared), "{n: int8, word: string, -: int16}"+values)
}

func TestCSVSaysHowToReadWhatIsNoNumber(t *testing.T) {
	e := csvText("id;n\n1;n/a\n2;1.234,50 €\n3;5%\n").DecimalComma().Schema(rows.NewSchema().With("n", entry.Float64Type))
	checkCSV(t, e, "{id: int64, n: float64}", "use NullWords", "use ParseNumber", "use ParseNumber")
}
