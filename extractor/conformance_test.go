package extractor_test

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/rowmill/rowmill/entry"
	"github.com/rowmill/rowmill/extractor"
	"github.com/rowmill/rowmill/flow/flowtest/extractortest"
	"github.com/rowmill/rowmill/internal/expect"
	"github.com/rowmill/rowmill/internal/testformat"
	"github.com/rowmill/rowmill/loader"
	"github.com/rowmill/rowmill/rows"
)

func TestConformanceInMemory(t *testing.T) {
	type sample struct {
		ID     int64    `rowmill:"id"`
		Name   *string  `rowmill:"name"`
		Amount *float64 `rowmill:"amount"`
	}
	for name, put := range map[string]extractortest.Put{
		"Rows": func(r rows.Rows) extractor.Extractor { return extractor.Rows(slices.Collect(r.All())...) },
		"Chunks": func(r rows.Rows) extractor.Extractor {
			return extractor.Chunks(r.Slice(0, r.Len()/3), r.Slice(r.Len()/3, r.Len()))
		},
		"Structs": func(r rows.Rows) extractor.Extractor {
			items, err := rows.ToStructs[sample](r)
			expect.Is(t, err, nil)
			return extractor.Structs(items)
		},
		"Seq": func(r rows.Rows) extractor.Extractor {
			return extractor.Seq(func(yield func(rows.Row, error) bool) {
				r.All()(func(row rows.Row) bool { return yield(row, nil) })
			})
		},
	} {
		t.Run(name, extractortest.Suite{New: func(*testing.T) extractortest.Put { return put }}.Run)
	}
}

func TestConformanceOfFiles(t *testing.T) {
	line := func(i int) rows.Row { return rows.NewRow(entry.String("text", fmt.Sprint("line ", i))) }
	// A few of these fill a block, so that a scan has several pieces.
	long := func(i int) rows.Row {
		return rows.NewRow(entry.Int("id", i), entry.String("text", strings.Repeat("a\n", 30_000)))
	}
	csv, json := testformat.New("in.csv", extractor.CSV, loader.CSV), testformat.New("in.json", extractor.JSON, loader.JSON)
	for name, suite := range map[string]extractortest.Suite{
		"CSV":         csv.Extractors(extractortest.Suite{}),
		"CSV blocks":  csv.Extractors(extractortest.Suite{Row: long, Records: 12}),
		"CSV gzip":    testformat.New("in.csv.gz", extractor.CSV, loader.CSV).Extractors(extractortest.Suite{}),
		"NDJSON":      testformat.New("in.ndjson", extractor.JSON, loader.NDJSON).Extractors(extractortest.Suite{}),
		"JSON":        json.Extractors(extractortest.Suite{}),
		"JSON blocks": json.Extractors(extractortest.Suite{Row: long, Records: 12}),
		"Text":        testformat.New("in.txt", extractor.Text, loader.Text).Extractors(extractortest.Suite{Row: line}),
		"FixedWidth": testformat.New("in.txt", func(path string) extractor.Extractor {
			return extractor.FixedWidth(path).Column("id", 4).Column("name", 20).Column("amount", 8)
		}, func(path string) loader.Loader {
			return loader.FixedWidth(path).Column("id", 4).Column("name", 20).Column("amount", 8)
		}).Extractors(extractortest.Suite{}),
		"CSV folder": testformat.New("in", func(path string) extractor.Extractor { return extractor.CSV(path + "/*.csv") },
			func(path string) loader.Loader { return loader.CSV(path).MaxRows(9) }).Extractors(extractortest.Suite{}),
	} {
		t.Run(name, suite.Run)
	}
}

func TestConformanceOfStreams(t *testing.T) {
	stream := func(read func(*bytes.Buffer) extractor.Extractor, write func(*bytes.Buffer) loader.Loader) extractortest.Suite {
		return extractortest.Suite{Once: true, New: func(t *testing.T) extractortest.Put {
			return func(chunk rows.Rows) extractor.Extractor {
				var text bytes.Buffer
				testformat.Load(t, chunk, write(&text))
				return read(&text)
			}
		}}
	}
	t.Run("CSV", stream(
		func(b *bytes.Buffer) extractor.Extractor { return extractor.CSVFrom(b) },
		func(b *bytes.Buffer) loader.Loader { return loader.CSVTo(b) }).Run)
	t.Run("JSON", stream(
		func(b *bytes.Buffer) extractor.Extractor { return extractor.JSONFrom(b) },
		func(b *bytes.Buffer) loader.Loader { return loader.NDJSONTo(b) }).Run)
}
