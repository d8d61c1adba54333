package extractor_test

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/rows"
	"github.com/rowmill/rowmill/storage"
)

func TestTextHasARowForEachLine(t *testing.T) {
	read := func(text string) extractor.TextExtractor { return extractor.TextFrom(strings.NewReader(text)) }
	for size := 8; size < 30; size++ {
		testformat.Reads(t, read("\ufeff \"a,\r\n\r\n007\rNULL\n\né").MaxRecordSize(size),
			`{"text":" \"a,"}`, `{"text":""}`, `{"text":"007"}`, `{"text":"NULL"}`, `{"text":""}`, `{"text":"é"}`)
	}
	testformat.Reads(t, read(""))
	testformat.Refuses(t, read("a\n\xe9\n"), `:2: "\xe9": the text is not UTF-8`)
	testformat.Reads(t, read("\xe9\n").Encoding("latin1"), `{"text":"é"}`)
	testformat.Refuses(t, read("a\n0123456789\n").MaxRecordSize(8), ":2: the record is longer than the limit of 8 bytes")
}

func fixedWidth(text string) extractor.FixedWidthExtractor {
	return extractor.FixedWidthFrom(strings.NewReader(text)).Column("id", 3).Gap(1).Column("name", 5).Column("price", 5)
}

func TestFixedWidthCountsCharacters(t *testing.T) {
	const text = "title\r\n  1|Zoë😀  1.5\r\n\r\n 22|\"a\tb\"NA\n  \n              \n333|NA      -2   "
	testformat.Reads(t, fixedWidth(text).Skip(1), `{"id":1,"name":"Zoë😀","price":1.5}`, `{"id":22,"name":"\"a\tb\"","price":null}`,
		`{"id":null,"name":null,"price":null}`, `{"id":333,"name":"NA","price":-2.0}`)
	testformat.Reads(t, fixedWidth("007 a     1,5"), `{"id":"007","name":"a","price":1.5}`)
	testformat.Reads(t, fixedWidth("  1 -       -").NullWords("-"), `{"id":1,"name":null,"price":null}`)
	ints := rows.NewSchema(entry.Field{Name: "id", Type: entry.Int64Type})
	testformat.Reads(t, fixedWidth("007 a").Schema(ints).Ragged(), `{"id":7,"name":"a","price":null}`)
	testformat.Refuses(t, fixedWidth("\n\nabc a    1").Schema(ints), `:3: column "id": "abc"`)
	testformat.Refuses(t, fixedWidth("\n  1 a"), ":2: \"  1 a\": the line has 5 characters, and its last column starts after 9")
	testformat.Refuses(t, fixedWidth("  1 a    123456"), "the line has 15 characters, and the columns take 14")
	testformat.Refuses(t, fixedWidth("  1 \xe9    1"), `:1: column "name": "\xe9": the text is not UTF-8`)
	testformat.Refuses(t, fixedWidth("").Column("id", 1), `two columns named "id"`)
}

func TestFixedWidthOptions(t *testing.T) {
	one := func(text string) extractor.FixedWidthExtractor {
		return extractor.FixedWidthFrom(strings.NewReader(text)).Column("v", 10)
	}
	testformat.Reads(t, one("12").AllText(), `{"v":"12"}`)
	testformat.Reads(t, one("1,500").DecimalComma(), `{"v":1.5}`)
	testformat.Reads(t, one("1.500").DecimalPoint(), `{"v":1.5}`)
	testformat.Reads(t, one("01/02/2020").DayFirst(), `{"v":"2020-02-01"}`)
	testformat.Reads(t, one("01/02/2020").MonthFirst(), `{"v":"2020-01-02"}`)
	testformat.Reads(t, one("\xe9").Encoding("latin1"), `{"v":"é"}`)
	testformat.Refuses(t, one("a\n0123456789\n").MaxRecordSize(8), "longer than the limit of 8 bytes")

	store := storage.FS(fstest.MapFS{"in.txt": {Data: []byte(" 7\n")}})
	testformat.Reads(t, extractor.FixedWidth("in.txt").Column("v", 2).Store(store).FileColumn("file"), `{"v":7,"file":"in.txt"}`)
}

func TestFixedWidthTypesFitTheWholeInput(t *testing.T) {
	f := flow.Extract(fixedWidth(strings.Repeat("  1 a        1\n\n", 80_000) + "  1 a      0.5\n"))
	flowtest.Equal(t, f.Aggregate(expr.Col("price").Sum().As("sum")), "sum\n80000.5")
	flowtest.Equal(t, f.Select("price").Limit(1), "price\n1")
}

func FuzzFixedWidth(f *testing.F) {
	f.Add("  1 \"a\tb\"  1.5\r\n\n 2 é\r")
	f.Fuzz(func(t *testing.T, text string) {
		testformat.Survives(t, fixedWidth(text))
		got, err := flow.Extract(fixedWidth(text).Gap(len(text) + 1).Ragged()).Count(t.Context())
		filled := expr.Col("text").Replace(" ", "").Ne("").Or(expr.Col("text").ByteLen().Gt(8))
		lines, textErr := flow.Extract(extractor.TextFrom(strings.NewReader(text))).Filter(filled).Count(t.Context())
		if textErr == nil && (err != nil || got != lines) {
			t.Fatalf("%d lines gave %d rows: %v", lines, got, err)
		}
	})
}
