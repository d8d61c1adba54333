package excel_test

import (
	"math"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/xuri/excelize/v2"

	"github.com/rowmill/rowmill/adapter/excel"
	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/rows"
)

func TestValuesAreCellsOrExactText(t *testing.T) {
	decimal := func(text string) entry.Entry {
		d, _ := entry.ParseDec(text)
		return entry.Decimal("v", d)
	}
	day := time.Date(2024, 2, 29, 0, 0, 0, 0, time.UTC)
	cases := []struct {
		entry.Entry
		stored string
		text   bool
	}{
		{entry.String("v", "=1+1"), "=1+1", true},
		{entry.String("v", " a\r\n\x00_x000D_<é\uffff"), " a\r\n\x00_x000D_<é\uffff", true},
		{entry.Int("v", 999_999_999_999_999), "999999999999999", false},
		{entry.Int("v", 1_000_000_000_000_001), "1000000000000001", true},
		{entry.Float("v", 0.30000000000000004), "0.30000000000000004", false},
		{entry.Float("v", math.NaN()), "NaN", true},
		{decimal("-1.50000000000000000"), "-1.50000000000000000", false},
		{decimal("0.1234567890123456"), "0.1234567890123456", true},
		{entry.Date("v", day), "45351", false},
		{entry.Date("v", day.AddDate(-200, 0, 0)), "1824-02-29", true},
		{entry.DateTime("v", day.Add(6*time.Hour)), "45351.25", false},
		{entry.DateTime("v", day.Add(time.Microsecond)), "2024-02-29T00:00:00.000001", true},
		{entry.Timestamp("v", day), "2024-02-29T00:00:00Z", true},
		{entry.Duration("v", 36*time.Hour), "1.5", false},
		{entry.JSON("v", `{"a":1}`), `{"a":1}`, true},
	}
	var list []rows.Row
	for _, c := range cases {
		list = append(list, rows.NewRow(c.Entry))
	}
	path, err := testformat.Write(t, flow.Extract(extractor.Rows(list...)), func(path string) excel.Loader { return excel.Write(path).Sheet("A & B").NoHeader() })
	expect.Is(t, err, nil)
	book, err := excelize.OpenFile(path)
	expect.Is(t, err, nil)
	defer func() { expect.Is(t, book.Close(), nil) }()
	for i, c := range cases {
		name, _ := excelize.CoordinatesToCellName(1, i+1)
		stored, err := book.GetCellValue("A & B", name, excelize.Options{RawCellValue: true})
		kind, _ := book.GetCellType("A & B", name)
		if err != nil || stored != c.stored || (kind == excelize.CellTypeInlineString) != c.text {
			t.Errorf("%v is stored as %q, of type %v: %v", c.Entry, stored, kind, err)
		}
	}
}

func TestRandomRowsReadBackTheSame(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := []string{" ", "_x", "000D", "_", "\r", "\n", "\x01", "😀", "<", "a", "_x005F_"}
	var list []rows.Row
	for i := range 2000 {
		text := ""
		for range random.IntN(6) {
			text += words[random.IntN(len(words))]
		}
		moment := time.UnixMilli(random.Int64N(250e12) - 2e12).UTC()
		row := rows.NewRow(
			entry.String("text", text), entry.Int("int", random.Int64N(1e15)), entry.Float("float", random.NormFloat64()),
			entry.Bool("bool", i%3 == 0), entry.Date("date", moment.Truncate(24*time.Hour)), entry.DateTime("datetime", moment),
			entry.Time("time", time.Duration(random.Int64N(864e5))*time.Millisecond), entry.Duration("duration", time.Duration(random.Int64N(1e12))*time.Millisecond),
		)
		for _, e := range row.Entries() {
			if i%100 == 0 || random.IntN(8) == 0 {
				row = row.With(entry.Null(e.Name))
			}
		}
		list = append(list, row)
	}
	want, err := rows.Of(list...)
	expect.Is(t, err, nil)
	path, err := testformat.Write(t, flow.Extract(extractor.Chunks(want)), excel.Write, flow.ChunkSize(300))
	expect.Is(t, err, nil)
	flowtest.EqualRows(t, flow.Extract(excel.Read(path)), want)
}

func TestWhatASheetCannotHoldIsRefused(t *testing.T) {
	_, err := testformat.Write(t, testformat.Documents(`{"v":"`+strings.Repeat("😀", 16_384)+`"}`), excel.Write)
	expect.Says(t, err, "has 32768 characters, and a cell holds 32767")
	_, err = testformat.Write(t, flow.Extract(extractor.CSVFrom(strings.NewReader("v\n"+strings.Repeat("\n", 1<<20-1)+"1\n"))), excel.Write)
	expect.Says(t, err, "more than the 1048575 rows")
	_, err = testformat.Write(t, testformat.Documents(`{"v":1}`), func(path string) excel.Loader { return excel.Write(path).Sheet("a/b") })
	expect.Says(t, err, `the Sheet "a/b"`)
}
