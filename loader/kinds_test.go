package loader_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/adapter/arrow"
	"github.com/rowmill/rowmill/adapter/avro"
	"github.com/rowmill/rowmill/adapter/excel"
	"github.com/rowmill/rowmill/adapter/parquet"
	"github.com/rowmill/rowmill/adapter/xml"
	"github.com/rowmill/rowmill/expr"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow"
	"github.com/rowmill/rowmill/flow/flowtest"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

// A streamFormat reads back what it wrote. One whose files lack some types is told the schema.
type streamFormat struct {
	write func(io.Writer) loader.Loader
	read  func(io.Reader, rows.Schema) extractor.Extractor
}

func declaring[E interface {
	Schema(rows.Schema) E
	extractor.Extractor
}, L loader.Loader](to func(io.Writer) L, from func(io.Reader) E) streamFormat {
	return streamFormat{
		func(w io.Writer) loader.Loader { return to(w) },
		func(r io.Reader, s rows.Schema) extractor.Extractor { return from(r).Schema(s) },
	}
}

func typed[E extractor.Extractor, L loader.Loader](to func(io.Writer) L, from func(io.Reader) E) streamFormat {
	return streamFormat{
		func(w io.Writer) loader.Loader { return to(w) },
		func(r io.Reader, _ rows.Schema) extractor.Extractor { return from(r) },
	}
}

var streamFormats = map[string]streamFormat{
	"csv": declaring(loader.CSVTo, extractor.CSVFrom), "ndjson": declaring(loader.NDJSONTo, extractor.JSONFrom),
	"xml": declaring(xml.WriteTo, xml.ReadFrom), "excel": declaring(excel.WriteTo, excel.ReadFrom),
	"avro": typed(avro.WriteTo, avro.ReadFrom), "arrow": typed(arrow.WriteTo, arrow.ReadFrom), "parquet": typed(parquet.WriteTo, parquet.ReadFrom),
}

// These are the values that data tools most often alter.
func TestFragileValuesSurviveEveryFormat(t *testing.T) {
	for kind, c := range map[string]struct{ table, except string }{
		"line breaks":     {table: `v \n "top\n\nend" \n "a\r\nb" \n "\r"`},
		"codes":           {table: `v \n "0042" \n "0910" \n "7300"`},
		"multi-byte text": {table: `v \n żółć \n 東京 \n 😀`},
		"empty and null":  {table: `v \n "" \n null \n "NULL" \n "\\N" \n " "`},
		"long text":       {"v \n " + strings.Repeat("x", 5_000_000), "excel"},
		"64-bit integers": {table: `v \n 9007199254740993 \n -9223372036854775808 \n 9223372036854775807 \n 1`},
		"far-off times":   {table: `v: datetime(us) \n 9999-12-31T00:00:00 \n 1500-06-01T12:00:00 \n 2031-02-03T04:05:06.789`},
		"far-off dates":   {table: `v \n 9999-12-31 \n 1500-06-01 \n 1900-02-28 \n 1900-03-01`},
		"decimals":        {table: `v: decimal(9,2) \n -0.03 \n -7654321.09 \n 0.00 \n 12.50`},
		"wide decimals":   {table: `v: decimal(38,2) \n -0.03 \n -123456789012345678901234567890123456.09 \n 0.00`},
		"lists":           {`v: list<string> \n ["a"] \n null \n [] \n [null,"b"] \n ["c","d"]`, "csv excel"},
	} {
		want := sure(flow.Extract(flowtest.Extractor(t, strings.ReplaceAll(c.table, ` \n `, "\n"))).Fetch(t.Context()))
		for name, f := range streamFormats {
			if strings.Contains(c.except, name) {
				continue
			}
			t.Run(kind+" in "+name, func(t *testing.T) {
				var file bytes.Buffer
				_, err := flow.Extract(extractor.Chunks(want)).Load(f.write(&file)).Run(t.Context(), flow.ChunkSize(2))
				expect.Is(t, err, nil)
				flowtest.EqualRows(t, flow.Extract(f.read(&file, want.Schema())), want)
			})
		}
	}
}

func TestLateKeyReachesEveryFormat(t *testing.T) {
	text := strings.Repeat(`{"id":1}`+"\n", 30_000) + `{"id":2,"coupon":"K9"}`
	for name, f := range streamFormats {
		t.Run(name, func(t *testing.T) {
			var file bytes.Buffer
			_, err := flow.Extract(extractor.JSONFrom(strings.NewReader(text))).Load(f.write(&file)).Run(t.Context())
			expect.Is(t, err, nil)
			coupons := flow.Extract(f.read(&file, rows.NewSchema())).GroupBy("coupon").Aggregate(expr.Count().As("n"))
			flowtest.Equal(t, coupons, "coupon | n \n null | 30000 \n K9 | 1")
		})
	}
}

func TestFailedRunCopiesNothingToItsStream(t *testing.T) {
	temporary := t.TempDir()
	t.Setenv("TMPDIR", temporary)
	var file bytes.Buffer
	_, err := numbered(0, 9, 2).Load(avro.WriteTo(&file)).Load(loader.Each(func(context.Context, rows.Row) error { return errInjected })).Run(t.Context())
	if left := sure(filepath.Glob(temporary + "/*")); !errors.Is(err, errInjected) || file.Len() > 0 || len(left) > 0 {
		t.Errorf("got %v, with %d bytes written and %q left", err, file.Len(), left)
	}
}

func TestOddNamesCostNoRowOrValue(t *testing.T) {
	for _, c := range []struct{ format, lines string }{
		{"csv", `{"a":""," b":" x"}` + "\n" + `{"a":" "," b":" "}`},
		{"csv", `{"sep=;":"x"}` + "\n" + `{"sep=;":"y"}`},
		{"excel", `{"sep=;":"x"}` + "\n" + `{"sep=;":"y"}`},
	} {
		var file bytes.Buffer
		f := streamFormats[c.format]
		_, err := testformat.Documents(c.lines).Load(f.write(&file)).Run(t.Context())
		expect.Is(t, err, nil)
		testformat.Reads(t, f.read(&file, rows.NewSchema()), c.lines)
	}
}

func TestBlankFixedWidthLineGetsNoAdviceForCSV(t *testing.T) {
	e := extractor.FixedWidthFrom(strings.NewReader("1 a\n   \n")).Column("n", 2).Column("s", 1)
	expect.Equal(t, testformat.Reads(t, e, `{"n":1,"s":"a"}`, `{"n":null,"s":null}`), "")
}
